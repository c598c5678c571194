#include "engine/ecology/delays.h"

#include "engine/ecology/density.h"
#include "engine/passes.h"
#include "scenario/quantity.h"

enum { GAINS = 1, LOSSES = 2 };

/* As many as the stage can last steps in which it makes progress, up to the limit. */
static uint32_t slots_of(const kz_scenario *scenario, const kz_stage *stage) {
    const kz_quantity *develop = &stage->develop;
    int months = kz_months_to_compare(develop);
    if (kz_has_layer(develop) || develop->modifiers ||
        (months > 1 && kz_steps_span_months(scenario)))
        return KZ_MOST_COHORTS;
    double steps = 1;
    for (int month = 1; month <= months; month++) {
        double progress = kz_quantity_in_month(develop, month).number;
        steps = progress > 0 ? fmax(steps, stage->duration / progress) : steps;
    }
    return (uint32_t)fmin(ceil(steps - 1e-6), KZ_MOST_COHORTS);
}

void kz_want_cohorts(kz_state *state, const kz_scenario *scenario,
                     const kz_population *population) {
    for (int i = 0; !population->host_kinds && i < population->stage_count; i++) {
        if (population->stages[i].duration == 0)
            continue;
        size_t slots = slots_of(scenario, &population->stages[i]);
        kz_state_want_maps(state, KZ_STATE_COHORT_COUNTS + i,
                           kz_state_plane(state, KZ_STATE_COUNTS + i).type,
                           KZ_AGE_GROUPS + 2 * slots);
        kz_state_want_maps(state, KZ_STATE_COHORT_CLOCKS + i, KZ_UINT32, 2);
        kz_state_want_maps(state, KZ_STATE_COHORT_STAMPS + i, KZ_UINT16, 1 + slots);
    }
}

/* Its counts are NULL if the stage has no duration. */
static kz_cohorts cohorts_of(const kz_run *run, int stage) {
    const kz_state *state = &run->state;
    size_t stamps = state->fields[KZ_STATE_COHORT_STAMPS + stage].bytes / sizeof(uint16_t);
    return (kz_cohorts){.stage = stage,
                        .slots = (uint32_t)(stamps / kz_padded_cells(&state->shape) - 1),
                        .counts = kz_state_memory(state, KZ_STATE_COHORT_COUNTS + stage),
                        .clocks = kz_state_memory(state, KZ_STATE_COHORT_CLOCKS + stage),
                        .stamps = kz_state_memory(state, KZ_STATE_COHORT_STAMPS + stage),
                        .occasion = run->cohort_passes};
}

/* The slots of an empty queue are never read. */
void kz_empty_cohorts(kz_run *run) {
    size_t cells = kz_padded_cells(&run->state.shape);
    for (int stage = 0; run->population->has_delays && stage < run->population->stage_count;
         stage++) {
        kz_cohorts cohorts = cohorts_of(run, stage);
        if (!cohorts.counts)
            continue;
        size_t size = kz_type_size(kz_state_plane(&run->state, KZ_STATE_COUNTS + stage).type);
        run->backend->clear(run->backend, cohorts.counts, KZ_AGE_GROUPS * cells * size);
        run->backend->clear(run->backend, cohorts.stamps, cells * sizeof *cohorts.stamps);
    }
}

void kz_begin_step_of_cohorts(kz_run *run) {
    run->unreconciled = GAINS;
    run->cohort_passes = 0;
}

static void prepare_for(kz_run *run, unsigned change) {
    bool reconciles = run->population->has_delays && run->unreconciled & ~change;
    for (int stage = 0; reconciles && stage < run->population->stage_count; stage++) {
        run->pass.with.cohorts = cohorts_of(run, stage);
        if (run->pass.with.cohorts.counts)
            kz_run_pass(run, KZ_PASS_RECONCILE_COHORTS, true);
    }
    run->cohort_passes += reconciles;
    run->unreconciled = change;
}

void kz_before_gains(kz_run *run) {
    prepare_for(run, GAINS);
}

void kz_before_losses(kz_run *run) {
    prepare_for(run, LOSSES);
}

void kz_note_emptied_cells(kz_run *run) {
    run->unreconciled |= LOSSES;
}

bool kz_age_stages(kz_run *run, kz_life_cycle *cycle, kz_error *error) {
    const kz_population *population = run->population;
    kz_before_gains(run);
    for (int index = 0; population->has_delays && index < population->stage_count; index++) {
        const kz_stage *stage = &population->stages[index];
        kz_cohorts cohorts = cohorts_of(run, index);
        if (!cohorts.counts)
            continue;
        kz_field develop = kz_local_rate(run, &stage->develop);
        if (!kz_quantity_maps_are_sound(run->quantities, error))
            return false;
        double per_unit = KZ_CLOCK_DURATION / stage->duration;
        cohorts.progress = kz_field_of(fmin(develop.number * per_unit, 1e30), develop.map);
        run->pass.with.cohorts = cohorts;
        kz_run_pass(run, KZ_PASS_AGE_COHORTS, true);
        kz_run_pass(run, KZ_PASS_MERGE_STACKS, true);
        kz_run_pass(run, KZ_PASS_TAKE_MATURE, true);
        run->pass.population.stages[index].rates.survival = kz_field_of(1, NULL);
        if (index + 1 < population->stage_count)
            cycle->ready[index] = cohorts.counts;
    }
    return true;
}
