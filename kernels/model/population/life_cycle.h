/* The local rules of a population that the fused update cannot hold: several stages, movement or
 * host death. Each works in place. */
#pragma once

#include "kernels/model/population/population_state.h"
#include "kernels/model/population/update.h"

/* Maps that carry a step from its start to recruitment, and are empty between steps. */
typedef struct {
    float *output, *pressure;
    uint32_t *landed; /* optional */
    uint32_t *start;  /* the starting counts, for Beverton-Holt and Ricker competition alone */
    float allee;
} kz_propagule_buffers;

KZ_RULE void kz_produce(const kz_population_state *population, const kz_propagule_buffers *buffers,
                        size_t cell) {
    float output[KZ_LANES] = {0};
    float residents[KZ_LANES] = {0};
    for (int index = 0; index < population->stage_count; index++) {
        const kz_stage_state *stage = &population->stages[index];
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        float fecundity[KZ_LANES];
        kz_load_living(stage->counts, cell, counts, outside);
        kz_load_field(stage->rates.fecundity, cell, fecundity);
        KZ_EACH_LANE (lane) {
            output[lane] = fmaf((float)counts[lane], fecundity[lane], output[lane]);
            residents[lane] += stage->holds_host ? (float)counts[lane] : 0.0F;
        }
        if (buffers->start)
            KZ_EACH_LANE (lane)
                buffers->start[cell + lane] = counts[lane];
    }
    if (buffers->allee > 0.0F)
        KZ_EACH_LANE (lane)
            output[lane] *= kz_allee_factor(residents[lane], buffers->allee);
    kz_store_floats(buffers->output, cell, output);
}

KZ_RULE void kz_kill_hosts(const kz_habitat *habitat, size_t cell, uint32_t deaths,
                           kz_event_counts *events) {
    uint32_t killed = kz_least(deaths, kz_hosts_at(habitat, cell));
    kz_set_count(habitat->hosts_killed, cell, kz_count_at(habitat->hosts_killed, cell) + killed);
    events->hosts_killed += killed;
}

KZ_RULE void kz_survive_stages(const kz_population_state *population, size_t cell,
                               kz_event_counts *events) {
    for (int index = 0; index < population->stage_count; index++) {
        const kz_stage_state *stage = &population->stages[index];
        uint32_t before[KZ_LANES];
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_load_living(stage->counts, cell, before, outside);
        if (!kz_any(before))
            continue;
        KZ_EACH_LANE (lane)
            counts[lane] = before[lane];
        kz_survive(&population->random, cell, index, stage->rates.survival, counts);
        kz_store_living(stage->counts, cell, counts, outside);
        if (stage->kills_host)
            KZ_EACH_LANE (lane)
                if (counts[lane] < before[lane])
                    kz_kill_hosts(&population->habitat, cell + lane, before[lane] - counts[lane],
                                  events);
    }
}

/* Those who need a host for the next stage share what is free once all others have advanced. */
KZ_RARE void kz_advance_cell(const kz_population_state *population, size_t cell) {
    kz_stream stream = kz_stream_of(&population->random, cell, kz_purpose(KZ_DRAW_ADVANCE, 0));
    uint32_t seeking[KZ_STAGE_SLOTS] = {0};
    int last = population->stage_count - 1;
    /* From the oldest down, so that no one advances twice. */
    for (int index = last - 1; index >= 0; index--) {
        const kz_stage_state *stage = &population->stages[index];
        kz_chance chance = kz_chance_at(stage->advance, cell);
        uint32_t ready =
            kz_binomial(&stream, kz_count_at(stage->counts, cell), chance.yes, chance.no);
        if (!stage->holds_host && kz_needs_room(population, index + 1)) {
            seeking[index] = ready;
        } else {
            kz_leave_stage(population, index, cell, ready);
            kz_join_stage(population, index + 1, cell, ready);
        }
    }
    kz_share_room(&stream, seeking, last, kz_room_at(population, cell));
    for (int index = 0; index < last; index++) {
        kz_leave_stage(population, index, cell, seeking[index]);
        kz_join_stage(population, index + 1, cell, seeking[index]);
    }
}

KZ_RULE void kz_develop(const kz_population_state *population, size_t cell,
                        kz_event_counts *events) {
    kz_survive_stages(population, cell, events);
    uint32_t present[KZ_LANES];
    if (population->stage_count > 1 && kz_load_presence(population, cell, present))
        KZ_EACH_LANE_WITH (lane, present)
            kz_advance_cell(population, cell + lane);
}

KZ_RULE void kz_recruit_first_stage(const kz_population_state *population,
                                    const kz_propagule_buffers *buffers, size_t cell) {
    const kz_stage_state *first = &population->stages[0];
    const float none[KZ_LANES] = {0};
    float pressure[KZ_LANES];
    kz_load_floats(buffers->pressure, cell, pressure);
    kz_store_floats(buffers->pressure, cell, none);
    kz_store_floats(buffers->output, cell, none);
    uint32_t landed[KZ_LANES];
    if (kz_load_landed(buffers->landed, cell, landed))
        kz_clear_landed(buffers->landed, cell);
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    uint32_t others[KZ_LANES] = {0};
    if (kz_needs_room(population, 0)) {
        for (int index = 0; index < population->stage_count; index++) {
            kz_load_living(population->stages[index].counts, cell, counts, outside);
            if (population->stages[index].holds_host)
                KZ_EACH_LANE (lane)
                    others[lane] += counts[lane];
        }
        uint32_t recruits[KZ_LANES];
        kz_load_living(first->counts, cell, counts, outside);
        kz_recruit_to_sites(&population->habitat, &population->random, cell, others, outside,
                            pressure, landed, recruits);
        KZ_EACH_LANE (lane)
            counts[lane] += recruits[lane];
    } else {
        if (buffers->start)
            KZ_EACH_LANE (lane) {
                others[lane] = buffers->start[cell + lane];
                buffers->start[cell + lane] = 0;
            }
        kz_load_living(first->counts, cell, counts, outside);
        kz_recruit_freely(buffers->start ? population->competition : KZ_FREELY,
                          &population->habitat, &first->rates, &population->random, cell, others,
                          outside, pressure, landed, population->alarms, counts);
    }
    kz_store_living(first->counts, cell, counts, outside);
}

KZ_RULE void kz_apply_cell_survival(const kz_population_state *population, size_t cell) {
    uint32_t spared[KZ_LANES];
    if (kz_is_certain(population->habitat.cell_survival) ||
        !kz_load_presence(population, cell, spared))
        return;
    kz_survive_as_cells(&population->random, cell, population->habitat.cell_survival, spared);
    for (int index = 0; index < population->stage_count; index++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_load_living(population->stages[index].counts, cell, counts, outside);
        KZ_EACH_LANE (lane)
            counts[lane] = spared[lane] ? counts[lane] : 0;
        kz_store_living(population->stages[index].counts, cell, counts, outside);
    }
}

KZ_RARE void kz_thin_cell(const kz_population_state *population, size_t cell) {
    kz_stream stream = kz_stream_of(&population->random, cell, kz_purpose(KZ_DRAW_THIN, 0));
    uint32_t residents[KZ_STAGE_SLOTS] = {0};
    for (int index = 0; index < population->stage_count; index++)
        if (population->stages[index].holds_host)
            residents[index] = kz_count_at(population->stages[index].counts, cell);
    kz_share_room(&stream, residents, population->stage_count,
                  kz_hosts_at(&population->habitat, cell));
    for (int index = 0; index < population->stage_count; index++)
        if (population->stages[index].holds_host)
            kz_set_count(population->stages[index].counts, cell, residents[index]);
}

/* Where capacity has fallen, the excess dies, whatever its stage. */
KZ_RULE void kz_thin(const kz_population_state *population, size_t cell) {
    uint32_t present[KZ_LANES];
    if (kz_load_presence(population, cell, present))
        KZ_EACH_LANE_WITH (lane, present)
            kz_thin_cell(population, cell + lane);
}

typedef struct {
    kz_plane abundance; /* gets the sum of the analysed stages */
    uint8_t *live;      /* cleared before; gets the tiles that hold anyone */
} kz_census;

KZ_RULE void kz_take_census(const kz_population_state *population, const kz_census *census, int row,
                            int col) {
    size_t cell = kz_cell(&population->shape, row, col);
    uint32_t sums[KZ_LANES] = {0};
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES] = {0};
    for (int index = 0; index < population->stage_count; index++) {
        kz_load_living(population->stages[index].counts, cell, counts, outside);
        if (!kz_any(counts))
            continue;
        kz_flag_tile_of(census->live, &population->shape, row, col);
        if (population->stages[index].analysed)
            KZ_EACH_LANE (lane)
                sums[lane] = kz_saturated((uint64_t)sums[lane] + counts[lane],
                                          census->abundance.type, population->alarms);
    }
    kz_store_living(census->abundance, cell, sums, outside);
}
