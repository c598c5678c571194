/* The counts of all stages in a set of cells, while a pass applies its rules to them. */
#pragma once

#include "kernels/model/population/population_state.h"
#include "kernels/model/random/share_room.h"

typedef struct {
    kz_lanes32 of[KZ_STAGE_SLOTS];
    int stages; /* the first so many are loaded */
} kz_stage_counts;

/* Says whether anyone lives there. */
KZ_RULE bool kz_load_stages(const kz_population_state *population, size_t cell, int stages,
                            kz_stage_counts *counts, uint32_t outside[KZ_LANES]) {
    uint32_t present[KZ_LANES] = {0};
    counts->stages = stages;
    int stage = 0;
    do {
        kz_load_living(population->stages[stage].counts, cell, counts->of[stage].at, outside);
        KZ_EACH_LANE (lane)
            present[lane] |= counts->of[stage].at[lane];
    } while (++stage < stages);
    return kz_any(present);
}

KZ_RULE void kz_store_stages(const kz_population_state *population, size_t cell,
                             const kz_stage_counts *counts, const uint32_t outside[KZ_LANES]) {
    for (int stage = 0; stage < counts->stages; stage++)
        kz_store_living(population->stages[stage].counts, cell, counts->of[stage].at, outside);
}

/* Those of all stages that hold a host. */
KZ_RULE void kz_count_residents(const kz_population_state *population,
                                const kz_stage_counts *counts, uint32_t residents[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        residents[lane] = 0;
    for (int stage = 0; stage < population->stage_count; stage++)
        if (population->stages[stage].holds_host)
            KZ_EACH_LANE (lane)
                residents[lane] += counts->of[stage].at[lane];
}

KZ_RULE kz_lanes32 kz_free_hosts(const kz_population_state *population, size_t cell,
                                 const kz_stage_counts *counts) {
    kz_lanes32 room;
    uint32_t residents[KZ_LANES];
    kz_load_living_hosts(&population->habitat, cell, room.at);
    kz_count_residents(population, counts, residents);
    KZ_EACH_LANE (lane)
        room.at[lane] -= kz_least(room.at[lane], residents[lane]);
    return room;
}

KZ_RULE void kz_join(const kz_population_state *population, int stage,
                     const uint32_t newcomers[KZ_LANES], kz_stage_counts *counts) {
    kz_add_saturating(counts->of[stage].at, newcomers, population->stages[stage].counts.type,
                      population->alarms);
}

/* Where capacity has fallen, the excess dies, whatever its stage. */
KZ_LARGE_RULE void kz_thin(const kz_population_state *population, size_t cell) {
    kz_groups residents;
    residents.members = 0;
    uint32_t outside[KZ_LANES];
    for (int stage = 0; stage < population->stage_count; stage++) {
        if (!population->stages[stage].holds_host)
            continue;
        kz_load_living(population->stages[stage].counts, cell, residents.counts[stage].at, outside);
        residents.members |= 1U << stage;
    }
    kz_lanes32 hosts;
    kz_load_living_hosts(&population->habitat, cell, hosts.at);
    kz_share_room(&population->random, cell, kz_purpose(KZ_DRAW_THIN, 0), hosts, &residents);
    KZ_EACH_MEMBER(stage, &residents)
    kz_store_living(population->stages[stage].counts, cell, residents.counts[stage].at, outside);
}
