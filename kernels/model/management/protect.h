/* Hosts on which no propagule establishes for some steps after a treatment. */
#pragma once

#include "kernels/model/management/intervention.h"

/* The maps of one treatment that may cover a part of a cell, one after another. A cell's free hosts
 * that it protects are counted, and so are those with an occupant. Where recruits take no host,
 * the first count is the share that is covered, as the bits of a float. */
typedef enum { KZ_PART_UNTIL, KZ_PART_FREE, KZ_PART_OCCUPIED, KZ_PART_MAPS } kz_part_map;

KZ_RULE kz_plane kz_part_plane(const kz_population_state *population, uint32_t *maps,
                               kz_part_map map) {
    kz_plane plane = {maps + map * kz_padded_cells(&population->shape), KZ_UINT32};
    return plane;
}

/* The living hosts without an occupant, and those with one. Outside cells have neither. */
KZ_LARGE_RULE void kz_load_occupancy(const kz_population_state *population, size_t cell,
                                     uint32_t room[KZ_LANES], uint32_t residents[KZ_LANES]) {
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES] = {0};
    KZ_EACH_LANE (lane)
        residents[lane] = 0;
    for (int stage = 0; stage < population->stage_count; stage++) {
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        KZ_EACH_LANE (lane)
            residents[lane] += population->stages[stage].holds_host ? counts[lane] : 0;
    }
    kz_load_living_hosts(&population->habitat, cell, room);
    KZ_EACH_LANE (lane)
        room[lane] = (room[lane] - kz_least(room[lane], residents[lane])) & ~outside[lane];
}

/* What an update reads in place of the habitat's own maps. */
typedef struct {
    float *establishment;
    uint32_t *unavailable; /* hosts that are killed or protected; NULL if no part is protected */
    kz_plane whole;        /* the last update in which each cell is protected as a whole */
    uint32_t *part;        /* NULL in the first pass, and then each treatment's maps in turn */
    kz_field first_survival;
} kz_protection;

KZ_LARGE_RULE void kz_protect_whole_cells(const kz_population_state *population,
                                          const kz_protection *protection, size_t cell) {
    uint32_t values[KZ_LANES];
    float chances[KZ_LANES];
    kz_load_counts(protection->whole, cell, values);
    kz_load_field(population->habitat.establishment, cell, chances);
    KZ_EACH_LANE (lane) {
        chances[lane] = population->random.step <= values[lane] ? 0.0F : chances[lane];
        values[lane] = 0;
    }
    kz_store_floats(protection->establishment, cell, chances);
    if (protection->unavailable && population->habitat.hosts_killed.cells)
        kz_load_counts(population->habitat.hosts_killed, cell, values);
    if (protection->unavailable)
        KZ_WRITE_LANES(kz_lanes32, protection->unavailable + cell, values[lane]);
}

/* Which occupants die is not followed, so a protected host is freed with the mean chance that an
 * occupant of the cell dies in this step and spares it. */
KZ_RULE void kz_load_chances_to_stay(const kz_population_state *population,
                                     const kz_protection *protection, size_t cell,
                                     const uint32_t residents[KZ_LANES], kz_chances *chances) {
    float staying[KZ_LANES] = {0};
    float survival[KZ_LANES];
    for (int index = 0; index < population->stage_count; index++) {
        const kz_stage_state *stage = &population->stages[index];
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        if (!stage->holds_host)
            continue;
        kz_load_living(stage->counts, cell, counts, outside);
        kz_load_field(stage->rates.survival, cell, survival);
        KZ_EACH_LANE (lane)
            staying[lane] += (float)counts[lane] * (stage->kills_host ? 1.0F : survival[lane]);
    }
    kz_load_field(protection->first_survival, cell, survival);
    KZ_EACH_LANE (lane) {
        chances->yes[lane] =
            residents[lane] ? staying[lane] / (float)residents[lane] * survival[lane] : 1.0F;
        chances->no[lane] = 1.0F - chances->yes[lane];
    }
}

/* Treatments cover their parts of a cell independently of each other. */
KZ_LARGE_RULE void kz_protect_parts(const kz_population_state *population,
                                    const kz_protection *protection, size_t cell) {
    const uint32_t inside[KZ_LANES] = {0};
    uint32_t lasts[KZ_LANES];
    uint32_t vacant[KZ_LANES];
    kz_load_counts(kz_part_plane(population, protection->part, KZ_PART_UNTIL), cell, lasts);
    KZ_EACH_LANE (lane)
        lasts[lane] = population->random.step <= lasts[lane] ? UINT32_MAX : 0;
    if (!kz_any(lasts))
        return;
    kz_plane vacant_map = kz_part_plane(population, protection->part, KZ_PART_FREE);
    kz_load_counts(vacant_map, cell, vacant);
    if (!protection->unavailable) {
        KZ_EACH_LANE_WITH (lane, lasts)
            protection->establishment[cell + lane] *= 1.0F - kz_float_of_bits(vacant[lane]);
        return;
    }
    kz_plane occupied_map = kz_part_plane(population, protection->part, KZ_PART_OCCUPIED);
    uint32_t occupied[KZ_LANES], staying[KZ_LANES], room[KZ_LANES], residents[KZ_LANES];
    kz_chances chances;
    kz_load_counts(occupied_map, cell, occupied);
    kz_load_occupancy(population, cell, room, residents);
    kz_load_chances_to_stay(population, protection, cell, residents, &chances);
    KZ_EACH_LANE (lane)
        occupied[lane] &= lasts[lane];
    kz_binomials(&population->random, cell, kz_purpose_of_action(KZ_ACTION_FREE, 0), occupied,
                 &chances, staying);
    KZ_EACH_LANE_WITH (lane, lasts) {
        const kz_plane killed = population->habitat.hosts_killed;
        uint32_t dead = killed.cells ? kz_count_at(killed, cell + lane) : 0;
        uint32_t kept = kz_least(staying[lane], residents[lane]);
        vacant[lane] += occupied[lane] - (dead ? staying[lane] : kept);
        staying[lane] = kept;
        uint32_t *unavailable = protection->unavailable + cell + lane;
        double shared = room[lane] ? fmin((double)(*unavailable - dead) / room[lane], 1.0) : 0.0;
        *unavailable += (uint32_t)fmin(vacant[lane] * (1.0 - shared) + 0.5, (double)~*unavailable);
    }
    kz_store_living(vacant_map, cell, vacant, inside);
    kz_store_living(occupied_map, cell, staying, inside);
}
