/* Movers join their stage in the cell that they have reached, as far as there is room. */
#pragma once

#include "kernels/model/population/stage_counts.h"

/* Says whether any arrived. */
KZ_RULE bool kz_settle(const kz_population_state *population, size_t cell, kz_stage_counts *counts,
                       kz_event_counts *events) {
    kz_groups seeking;
    seeking.members = 0;
    bool arrived = false;
    uint64_t refused = 0;
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t *incoming = population->stages[stage].incoming;
        uint32_t *movers = seeking.counts[stage].at;
        if (!incoming || !kz_load_landed(incoming, cell, movers))
            continue;
        kz_clear_landed(incoming, cell);
        arrived = true;
        if (!kz_needs_room(population, stage)) {
            kz_join(population, stage, movers, counts);
            continue;
        }
        seeking.members |= 1U << stage;
        KZ_EACH_LANE (lane)
            refused += movers[lane];
    }
    if (!seeking.members)
        return arrived;
    kz_share_room(&population->random, cell, kz_purpose(KZ_DRAW_SETTLE, 0),
                  kz_free_hosts(population, cell, counts), &seeking);
    KZ_EACH_MEMBER(stage, &seeking) {
        kz_join(population, stage, seeking.counts[stage].at, counts);
        KZ_EACH_LANE (lane)
            refused -= seeking.counts[stage].at[lane];
    }
    events->lost += refused;
    events->lost_crowding += refused;
    return true;
}
