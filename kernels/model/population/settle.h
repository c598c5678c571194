/* Movers join their stage in the cell that they have reached, as far as there is room. */
#pragma once

#include "kernels/model/population/population_state.h"

KZ_RARE void kz_settle_cell(const kz_population_state *population, size_t cell,
                            kz_event_counts *events) {
    uint32_t seeking[KZ_STAGE_SLOTS] = {0};
    uint64_t refused = 0;
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t *incoming = population->stages[stage].incoming;
        if (!incoming)
            continue;
        if (kz_needs_room(population, stage))
            seeking[stage] = incoming[cell];
        else
            kz_join_stage(population, stage, cell, incoming[cell]);
        refused += seeking[stage];
        incoming[cell] = 0;
    }
    kz_stream stream = kz_stream_of(&population->random, cell, kz_purpose(KZ_DRAW_SETTLE, 0));
    kz_share_room(&stream, seeking, population->stage_count, kz_room_at(population, cell));
    for (int stage = 0; stage < population->stage_count; stage++) {
        kz_join_stage(population, stage, cell, seeking[stage]);
        refused -= seeking[stage];
    }
    events->lost += refused;
    events->lost_crowding += refused;
}

KZ_RULE void kz_settle(const kz_population_state *population, size_t cell,
                       kz_event_counts *events) {
    uint32_t waiting[KZ_LANES] = {0};
    for (int stage = 0; stage < population->stage_count; stage++) {
        const uint32_t *incoming = population->stages[stage].incoming;
        if (incoming)
            KZ_EACH_LANE (lane)
                waiting[lane] |= incoming[cell + lane];
    }
    KZ_EACH_LANE_WITH (lane, waiting)
        kz_settle_cell(population, cell + lane, events);
}
