/* Introductions: individuals brought in from elsewhere. */
#pragma once

#include "kernels/model/population/population_state.h"

/* The weight by which a treatment is charged for a whole cell, where its cover has a map. Without
 * one, every cell weighs 1. A release is charged as a cover whose weights are its numbers. */
#define KZ_WHOLE_CELL 0x1p24F

typedef struct {
    int row, col;
    uint32_t count;
} kz_release_site;

typedef struct {
    const kz_release_site *sites; /* NULL: every cell, by `amount` */
    size_t site_count;
    kz_field amount;
    bool amount_is_chance;
    uint32_t count;
    kz_field rate;
    bool at_rate; /* Poisson(rate x the number), instead of the number */
    int stage, entry;
    const uint8_t *skipped; /* optional: a padded plane, not 0 where nobody comes */
    float *wanted; /* if given, gets each cell's number over KZ_WHOLE_CELL, and nobody comes yet */
} kz_release;

KZ_RARE void kz_release_at(const kz_population_state *population, const kz_release *release,
                           int row, int col, double number) {
    size_t cell = kz_cell(&population->shape, row, col);
    if (release->skipped && release->skipped[cell])
        return;
    uint32_t newcomers = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
    if (release->at_rate) {
        kz_stream stream =
            kz_stream_of(&population->random, cell, kz_purpose(KZ_DRAW_ARRIVE, release->entry));
        newcomers = kz_poisson(&stream, number * kz_field_at(release->rate, cell));
    }
    if (release->wanted) {
        if ((float)newcomers > KZ_WHOLE_CELL)
            kz_set_flag(&population->alarms->overflow);
        release->wanted[cell] = fminf((float)newcomers / KZ_WHOLE_CELL, 1.0F);
        return;
    }
    if (kz_needs_room(population, release->stage))
        newcomers = kz_least(newcomers, kz_room_at(population, cell));
    if (newcomers == 0)
        return;
    kz_join_stage(population, release->stage, cell, newcomers);
    kz_flag_tile_of(population->live, &population->shape, row, col);
}

/* Here the lanes are entries of the list, and not cells. */
KZ_RULE void kz_release_at_sites(const kz_population_state *population, const kz_release *release,
                                 size_t first) {
    for (size_t index = first; index < first + KZ_LANES && index < release->site_count; index++) {
        kz_release_site site = release->sites[index];
        kz_release_at(population, release, site.row, site.col, site.count);
    }
}

KZ_RULE void kz_release_everywhere(const kz_population_state *population, const kz_release *release,
                                   int row, int col) {
    size_t cell = kz_cell(&population->shape, row, col);
    uint32_t wanted[KZ_LANES];
    uint32_t outside[KZ_LANES];
    float amounts[KZ_LANES];
    kz_load_living(population->stages[0].counts, cell, wanted, outside);
    kz_load_field(release->amount, cell, amounts);
    KZ_EACH_LANE (lane)
        wanted[lane] = ~outside[lane];
    if (release->amount_is_chance) {
        kz_chances chances;
        kz_load_chances(release->amount, cell, &chances);
        kz_all_or_none(&population->random, cell, kz_purpose(KZ_DRAW_INTRODUCE, release->entry),
                       &chances, wanted);
    }
    KZ_EACH_LANE (lane)
        wanted[lane] = release->amount_is_chance || amounts[lane] > 0.0F ? wanted[lane] : 0;
    KZ_EACH_LANE_WITH (lane, wanted) {
        double amount = release->amount_is_chance ? 1.0 : amounts[lane];
        if (!release->at_rate)
            amount = floor(amount + 0.5);
        if (amount > 0.0)
            kz_release_at(population, release, row, col + (int)lane, amount * release->count);
    }
}
