/* The local rules of a population that the fused update cannot hold: several stages, movement or
 * host death. One pass applies those before movement, and another those after it. */
#pragma once

#include "kernels/model/population/settle.h"
#include "kernels/model/population/update.h"

typedef struct {
    /* Maps that carry a step from its start to recruitment, and are empty between steps. Each is
     * NULL where it has no use. */
    float *output, *pressure;
    uint32_t *landed;
    /* Of each stage that has a duration, in the type of its counts: those who have completed it. */
    void *ready[KZ_STAGE_SLOTS];
    kz_crowding crowding; /* of the recruits; without it, its `crowd` is NULL */
    bool counts_crowd;    /* kz_develop does, as it is the one stage's count before that pass */
    float allee;
    int recruiting_stages; /* 1 if the rules after movement concern the first alone, else all */
    bool breeds;
    bool stays_home;      /* no propagule leaves its cell, so its output is its pressure */
    bool shares_pressure; /* with other kinds of host, so it is not emptied */
} kz_life_cycle;

KZ_RULE void kz_output_of_stages(const kz_population_state *population, float allee, size_t cell,
                                 float output[KZ_LANES]) {
    float residents[KZ_LANES] = {0};
    KZ_EACH_LANE (lane)
        output[lane] = 0.0F;
    for (int index = 0; index < population->stage_count; index++) {
        const kz_stage_state *stage = &population->stages[index];
        if (stage->rates.fecundity.number == 0.0F && allee == 0.0F)
            continue;
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        float fecundity[KZ_LANES];
        kz_load_living(stage->counts, cell, counts, outside);
        kz_load_field(stage->rates.fecundity, cell, fecundity);
        KZ_EACH_LANE (lane) {
            output[lane] = fmaf((float)counts[lane], fecundity[lane], output[lane]);
            residents[lane] += stage->holds_host ? (float)counts[lane] : 0.0F;
        }
    }
    if (allee > 0.0F)
        KZ_EACH_LANE (lane)
            output[lane] *= kz_allee_factor(residents[lane], allee);
}

KZ_RULE void kz_produce(const kz_population_state *population, const kz_life_cycle *cycle,
                        size_t cell) {
    float output[KZ_LANES];
    kz_output_of_stages(population, cycle->allee, cell, output);
    kz_store_floats(cycle->output, cell, output);
}

KZ_RULE void kz_kill_hosts(const kz_habitat *habitat, size_t cell, const uint32_t before[KZ_LANES],
                           const uint32_t survivors[KZ_LANES], kz_event_counts *events) {
    const uint32_t none[KZ_LANES] = {0};
    uint32_t hosts[KZ_LANES];
    uint32_t killed[KZ_LANES];
    uint64_t all = 0;
    kz_load_living_hosts(habitat, cell, hosts);
    kz_load_counts(habitat->hosts_killed, cell, killed);
    KZ_EACH_LANE (lane) {
        uint32_t deaths = kz_least(before[lane] - survivors[lane], hosts[lane]);
        killed[lane] += deaths;
        all += deaths;
    }
    if (all)
        kz_store_living(habitat->hosts_killed, cell, killed, none);
    events->hosts_killed += all;
}

/* Gives a stage's survivors, and those of them who are ready to advance. A loop makes both draws,
 * so that a GPU has one copy of the sampler in line. */
KZ_RULE void kz_survive_and_mature(const kz_population_state *population, int index, size_t cell,
                                   kz_lanes32 *alive, kz_lanes32 *ready, bool advances) {
    const kz_stage_state *stage = &population->stages[index];
    *ready = *alive;
    KZ_NO_UNROLL
    for (int draw = 0; draw <= advances; draw++) {
        kz_field chance = *(draw ? &stage->advance : &stage->rates.survival);
        if (!kz_is_certain(chance)) {
            kz_chances chances;
            kz_load_chances(chance, cell, &chances);
            kz_inline_binomials(&population->random, cell,
                                kz_purpose(draw ? KZ_DRAW_ADVANCE : KZ_DRAW_SURVIVE, index),
                                ready->at, &chances, ready->at);
        }
        if (draw == 0)
            *alive = *ready;
    }
}

KZ_RULE kz_plane kz_ready_plane(const kz_population_state *population, const kz_life_cycle *cycle,
                                int stage) {
    kz_plane plane = {cycle->ready[stage], population->stages[stage].counts.type};
    return plane;
}

/* Those who are ready for the next stage and find no room stay ready. */
KZ_RULE void kz_leave_ready(kz_plane plane, size_t cell, const uint32_t gone[KZ_LANES]) {
    uint32_t ready[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(plane, cell, ready, outside);
    KZ_EACH_LANE (lane)
        ready[lane] -= gone[lane];
    kz_store_living(plane, cell, ready, outside);
}

/* Survival and advance, from the oldest stage down, so that no one advances twice. Those who need a
 * host for the next stage share what is free once all others have advanced. */
KZ_RULE void kz_advance_stages(const kz_population_state *population, const kz_life_cycle *cycle,
                               bool has_delays, size_t cell, kz_stage_counts *counts,
                               kz_event_counts *events) {
    int last = population->stage_count - 1;
    kz_groups seeking;
    seeking.members = 0;
    for (int index = last; index >= 0; index--) {
        const kz_stage_state *stage = &population->stages[index];
        kz_lanes32 alive = counts->of[index];
        if (!kz_any(alive.at))
            continue;
        bool advances = index < last && stage->advance.number > 0.0F;
        kz_lanes32 ready;
        kz_survive_and_mature(population, index, cell, &alive, &ready, advances);
        if (has_delays && cycle->ready[index]) {
            advances = true;
            kz_load_counts(kz_ready_plane(population, cycle, index), cell, ready.at);
        } else if (KZ_UNLIKELY(stage->kills_host)) {
            kz_kill_hosts(&population->habitat, cell, counts->of[index].at, alive.at, events);
        }
        if (advances && !stage->holds_host && kz_needs_room(population, index + 1)) {
            seeking.counts[index] = ready;
            seeking.members |= 1U << index;
        } else if (advances) {
            kz_join(population, index + 1, ready.at, counts);
            if (has_delays && cycle->ready[index])
                kz_leave_ready(kz_ready_plane(population, cycle, index), cell, ready.at);
            KZ_EACH_LANE (lane)
                alive.at[lane] -= ready.at[lane];
        }
        counts->of[index] = alive;
    }
    if (!seeking.members)
        return;
    /* The last stage never advances, so its streams are free. */
    kz_share_room(&population->random, cell, kz_purpose(KZ_DRAW_ADVANCE, last),
                  kz_free_hosts(population, cell, counts), &seeking);
    KZ_EACH_MEMBER(index, &seeking) {
        kz_join(population, index + 1, seeking.counts[index].at, counts);
        if (has_delays && cycle->ready[index])
            kz_leave_ready(kz_ready_plane(population, cycle, index), cell,
                           seeking.counts[index].at);
        KZ_EACH_LANE (lane)
            counts->of[index].at[lane] -= seeking.counts[index].at[lane];
    }
}

/* `has_delays` says whether the cycle has any map of those who are ready, so that a caller can make
 * it a constant. */
KZ_LARGE_RULE void kz_develop(const kz_population_state *population, const kz_life_cycle *cycle,
                              bool has_delays, size_t cell, kz_event_counts *events) {
    kz_stage_counts counts;
    uint32_t outside[KZ_LANES];
    if (!kz_load_stages(population, cell, population->stage_count, &counts, outside))
        return;
    if (cycle->breeds && cycle->stays_home) {
        float output[KZ_LANES];
        kz_output_of_stages(population, cycle->allee, cell, output);
        kz_store_floats(cycle->pressure, cell, output);
    }
    if (cycle->counts_crowd)
        KZ_WRITE_LANES(kz_float_lanes, cycle->crowding.crowd + cell, (float)counts.of[0].at[lane]);
    kz_advance_stages(population, cycle, has_delays, cell, &counts, events);
    kz_store_stages(population, cell, &counts, outside);
}

/* Reads a map and leaves it empty. Says whether it held anything. */
KZ_RULE bool kz_take_floats(float *map, size_t cell, float values[KZ_LANES]) {
    const float none[KZ_LANES] = {0};
    kz_load_floats(map, cell, values);
    bool any = kz_any_float(values);
    if (any)
        kz_store_floats(map, cell, none);
    return any;
}

/* Says whether any propagule may have arrived. */
KZ_RULE bool kz_recruit_first_stage(const kz_population_state *population,
                                    const kz_life_cycle *cycle, size_t cell,
                                    const uint32_t outside[KZ_LANES], kz_stage_counts *counts) {
    float pressure[KZ_LANES];
    if (cycle->output)
        kz_take_floats(cycle->output, cell, pressure);
    const float none[KZ_LANES] = {0};
    kz_load_floats(cycle->pressure, cell, pressure);
    bool any_pressure = kz_any_float(pressure);
    if (any_pressure && !cycle->shares_pressure)
        kz_store_floats(cycle->pressure, cell, none);
    float crowd[KZ_LANES] = {0};
    if (cycle->crowding.crowd)
        kz_take_floats(cycle->crowding.crowd, cell, crowd);
    uint32_t landed[KZ_LANES];
    if (kz_load_landed(cycle->landed, cell, landed))
        kz_clear_landed(cycle->landed, cell);
    else if (!any_pressure)
        return false;
    kz_lanes32 first = counts->of[0];
    if (kz_needs_room(population, 0)) {
        uint32_t residents[KZ_LANES];
        uint32_t recruits[KZ_LANES];
        kz_count_residents(population, counts, residents);
        kz_recruit_to_sites(&population->habitat, &population->random, cell, residents, outside,
                            pressure, landed, recruits);
        KZ_EACH_LANE (lane)
            first.at[lane] += recruits[lane];
    } else {
        float establishment[KZ_LANES];
        kz_load_field(population->habitat.establishment, cell, establishment);
        if (cycle->crowding.crowd)
            kz_crowd(&population->habitat, &cycle->crowding, cell, crowd, establishment);
        kz_recruit_freely(&population->random, cell, establishment, outside, pressure, landed,
                          population->alarms, first.at);
    }
    counts->of[0] = first;
    return true;
}

KZ_RULE void kz_apply_cell_survival(const kz_population_state *population, size_t cell,
                                    kz_stage_counts *counts) {
    if (kz_is_certain(population->habitat.cell_survival))
        return;
    uint32_t spared[KZ_LANES] = {0};
    for (int stage = 0; stage < population->stage_count; stage++)
        KZ_EACH_LANE (lane)
            spared[lane] |= counts->of[stage].at[lane];
    kz_survive_as_cells(&population->random, cell, population->habitat.cell_survival, spared);
    for (int stage = 0; stage < population->stage_count; stage++)
        KZ_EACH_LANE (lane)
            counts->of[stage].at[lane] &= spared[lane] ? UINT32_MAX : 0;
}

/* Settling, recruitment and cell survival. */
KZ_LARGE_RULE void kz_recruit(const kz_population_state *population, const kz_life_cycle *cycle,
                              size_t cell, kz_event_counts *events) {
    kz_stage_counts counts;
    uint32_t outside[KZ_LANES];
    bool anyone = kz_load_stages(population, cell, cycle->recruiting_stages, &counts, outside);
    anyone |= kz_settle(population, cell, &counts, events);
    if (cycle->breeds)
        anyone |= kz_recruit_first_stage(population, cycle, cell, outside, &counts);
    if (!anyone)
        return;
    kz_apply_cell_survival(population, cell, &counts);
    kz_store_stages(population, cell, &counts, outside);
}
