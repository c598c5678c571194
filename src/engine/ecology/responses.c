#include "engine/ecology/responses.h"

#include "engine/ecology/density.h"
#include "engine/ecology/host_kinds.h"
#include "engine/ecology/lifetime_offspring.h"
#include "engine/passes.h"
#include "scenario/quantity.h"

static bool is_acted_on(const kz_population *population, kz_interaction_kind kind) {
    return population->acted_on >> kind & 1;
}

void kz_want_responses(kz_state *state, const kz_scenario *scenario,
                       const kz_population *population) {
    if (population->responds_to_density && !population->is_host_kind)
        kz_state_want_map(state, KZ_STATE_DENSITY, KZ_FLOAT32);
    if (kz_is_crowded(population) && (population->crowds_at_source || !state->fused))
        kz_state_want_map(state, KZ_STATE_CROWD, KZ_FLOAT32);
    bool changes_fecundity = !population->host_kinds && (population->crowds_at_source ||
                                                         is_acted_on(population, KZ_STERILE_MALES));
    for (int i = 0; changes_fecundity && i < population->stage_count; i++)
        if (!kz_is_written_zero(&population->stages[i].fecundity, scenario))
            kz_state_want_map(state, KZ_STATE_FECUNDITY + i, KZ_FLOAT32);
}

static void sum_residents(kz_run *run, kz_state_name to, bool live_only) {
    kz_count_sum *sum = &run->pass.with.sum;
    *sum =
        (kz_count_sum){.to = kz_state_plane(&run->state, to), .per_host = to == KZ_STATE_DENSITY};
    kz_list_stages(run, kz_resident_stages(run->population), kz_field_of(1, NULL), &sum->terms);
    kz_run_pass(run, KZ_PASS_SUM_WEIGHTED, live_only);
}

/* Recruits may arrive where only a competitor lives. */
static void count_crowd(kz_run *run) {
    const kz_scenario *scenario = run->scenario;
    bool live_only =
        run->population->crowds_at_source || !is_acted_on(run->population, KZ_COMPETITOR);
    sum_residents(run, KZ_STATE_CROWD, live_only);
    for (int i = 0; i < scenario->interaction_count; i++) {
        const kz_interaction *entry = &scenario->interactions[i];
        if (entry->kind != KZ_COMPETITOR || entry->on != run->population->index)
            continue;
        kz_field weight = kz_field_now(run->quantities, &entry->strength);
        kz_count_sum *sum = &run->pass.with.sum;
        *sum = (kz_count_sum){.to = kz_state_plane(&run->state, KZ_STATE_CROWD), .adds = true};
        kz_list_stages(kz_run_of(run, entry->by), entry->by_stages, weight, &sum->terms);
        kz_run_pass(run, KZ_PASS_SUM_WEIGHTED, live_only);
    }
}

bool kz_is_crowd_counted_later(const kz_population *population) {
    return kz_is_crowded_by_step(population) && !population->crowds_at_source &&
           !population->acted_on;
}

static bool begin_crowding(kz_run *run, kz_error *error) {
    const kz_population_state *population = &run->pass.population;
    run->crowding = (kz_crowding){.competition = population->competition,
                                  .crowd = kz_state_memory(&run->state, KZ_STATE_CROWD),
                                  .by_step = kz_is_crowded_by_step(run->population),
                                  .establishment = population->habitat.establishment,
                                  .rates = population->stages[0].rates};
    if (!run->crowding.by_step && !kz_lifetime_offspring_now(run, &run->crowding.offspring, error))
        return false;
    if (!kz_is_crowd_counted_later(run->population))
        count_crowd(run);
    return true;
}

/* Runs the pass for each stage that breeds. `maps` lies within it. */
static void change_fecundity(kz_run *run, kz_pass_kind kind, kz_rate_maps *maps) {
    for (int stage = 0; stage < run->population->stage_count; stage++) {
        kz_field *fecundity = &run->pass.population.stages[stage].rates.fecundity;
        *maps = (kz_rate_maps){fecundity->map,
                               kz_state_memory(&run->state, KZ_STATE_FECUNDITY + stage)};
        if (!maps->to || fecundity->number == 0)
            continue;
        kz_run_pass(run, kind, true);
        fecundity->map = maps->to;
    }
}

static void mate_with_sterile_males(kz_run *run) {
    const kz_scenario *scenario = run->scenario;
    const kz_run *whole = kz_whole_of(run);
    for (int i = 0; i < scenario->interaction_count; i++) {
        const kz_interaction *entry = &scenario->interactions[i];
        if (entry->kind != KZ_STERILE_MALES || entry->on != whole->population->index)
            continue;
        kz_field weight = kz_field_now(run->quantities, &entry->strength);
        kz_encounter *encounter = &run->pass.with.encounter;
        *encounter = (kz_encounter){0};
        kz_list_stages(whole, entry->stages, kz_field_of(1, NULL), &encounter->own);
        kz_list_stages(kz_run_of(run, entry->by), entry->by_stages, weight, &encounter->others);
        change_fecundity(run, KZ_PASS_MATE, &encounter->rate);
    }
}

bool kz_respond_to_counts(kz_run *run, kz_error *error) {
    const kz_population *population = run->population;
    if (kz_state_memory(&run->state, KZ_STATE_DENSITY)) {
        kz_sum_living_hosts(run);
        sum_residents(run, KZ_STATE_DENSITY, true);
    }
    if (population->host_kinds)
        return true;
    if (kz_state_memory(&run->state, KZ_STATE_CROWD) && kz_is_breeding(&run->pass.population) &&
        !begin_crowding(run, error))
        return false;
    for (int i = 0; population->responds_to_density && i < population->stage_count; i++) {
        kz_stage_state *stage = &run->pass.population.stages[i];
        kz_follow_curves(run, &population->stages[i].survival, &stage->rates.survival);
        kz_follow_curves(run, &population->stages[i].fecundity, &stage->rates.fecundity);
        kz_follow_curves(run, &population->stages[i].advance, &stage->advance);
    }
    if (population->crowds_at_source) {
        run->pass.with.source_crowding.crowding = run->crowding;
        change_fecundity(run, KZ_PASS_CROWD_PARENTS, &run->pass.with.source_crowding.rate);
    }
    mate_with_sterile_males(run);
    return kz_quantity_maps_are_sound(run->quantities, error);
}
