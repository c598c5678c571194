/* All stages of a population in the back end's memory: what the local and scatter passes work on.
 */
#pragma once

#include "kernels/model/population/recruit.h"

enum { KZ_STAGE_SLOTS = 16 };

typedef struct {
    kz_plane counts;
    uint32_t *incoming; /* movers who wait to settle; NULL if the stage does not move */
    kz_vital_rates rates;
    kz_field advance;
    bool holds_host, kills_host, analysed;
} kz_stage_state;

typedef struct {
    kz_shape shape;
    kz_random random;
    kz_habitat habitat;
    kz_competition_rule competition;
    uint8_t *live; /* the tiles where there may be anyone */
    kz_alarms *alarms;
    uint8_t *abort_flag;      /* stays raised after too many jumps, as the run is lost */
    const uint8_t *interrupt; /* the back end's */
    int stage_count;
    kz_stage_state stages[KZ_STAGE_SLOTS];
} kz_population_state;

/* The events that a pass counts: nothing but 64-bit counts, which the back ends sum as an array.
 * One that is listed in src/engine/series.c is a series. */
typedef struct {
    uint64_t lost, lost_crowding, hosts_killed;
    uint64_t sent; /* propagules, rounded up in each cell; only steers how they travel */
} kz_event_counts;

enum { KZ_EVENT_KINDS = sizeof(kz_event_counts) / sizeof(uint64_t) };

KZ_RULE bool kz_has_events(const kz_event_counts *events) {
    uint64_t any = 0;
    KZ_UNROLL
    for (int i = 0; i < KZ_EVENT_KINDS; i++)
        any |= ((const uint64_t *)events)[i];
    return any != 0;
}

KZ_RULE void kz_add_events(kz_event_counts *sums, const kz_event_counts *events) {
    if (!sums)
        return;
    KZ_UNROLL
    for (int i = 0; i < KZ_EVENT_KINDS; i++)
        kz_add64((uint64_t *)sums + i, ((const uint64_t *)events)[i]);
}

KZ_SHARED bool kz_is_breeding(const kz_population_state *population) {
    for (int index = 0; index < population->stage_count; index++)
        if (population->stages[index].rates.fecundity.number > 0)
            return true;
    return false;
}

/* Whether capacity can refuse a member of the stage. */
KZ_RULE bool kz_needs_room(const kz_population_state *population, int stage) {
    return population->competition == KZ_FOR_SITES && population->stages[stage].holds_host;
}

/* The free hosts of an inside cell. */
KZ_RULE uint32_t kz_room_at(const kz_population_state *population, size_t cell) {
    uint32_t room = kz_hosts_at(&population->habitat, cell);
    for (int stage = 0; stage < population->stage_count; stage++)
        if (population->stages[stage].holds_host)
            room -= kz_least(room, kz_count_at(population->stages[stage].counts, cell));
    return room;
}

KZ_RULE void kz_join_stage(const kz_population_state *population, int stage, size_t cell,
                           uint64_t newcomers) {
    kz_plane counts = population->stages[stage].counts;
    uint64_t count = kz_count_at(counts, cell) + newcomers;
    kz_set_count(counts, cell, kz_saturated(count, counts.type, population->alarms));
}
