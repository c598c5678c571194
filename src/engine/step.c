#include "engine/step.h"

#include "engine/ecology/attacks.h"
#include "engine/ecology/delays.h"
#include "engine/ecology/host_kinds.h"
#include "engine/ecology/responses.h"
#include "engine/fitted_spread.h"
#include "engine/interruption.h"
#include "engine/management/appraisal.h"
#include "engine/management/interventions.h"
#include "engine/management/manager_memory.h"
#include "engine/management/protection.h"
#include "engine/management/scaling.h"
#include "engine/passes.h"
#include "engine/start_state.h"
#include "engine/step_inputs.h"
#include "engine/update.h"

static void thin_to_capacity(kz_run *run) {
    bool thinned = false;
    KZ_EACH_PART (part, run) {
        if (part->pass.population.competition != KZ_FOR_SITES || !part->capacity_changed)
            continue;
        kz_before_losses(part);
        kz_run_pass(part, KZ_PASS_THIN, true);
        thinned = true;
    }
    if (thinned)
        kz_sum_host_kinds(run);
}

/* Rules 1 to 7. Whatever responds to counts has read them before any population changes. */
static bool update_populations(kz_run *run, kz_error *error) {
    if (!kz_prepare_step(run, error))
        return false;
    KZ_EACH_RUN (each, run)
        if (!each->population->is_host_kind) {
            kz_fill_live_rates(each);
            thin_to_capacity(each);
        }
    KZ_EACH_RUN (each, run)
        kz_follow_protection(each, KZ_BEFORE_DEATHS);
    KZ_EACH_RUN (each, run)
        if (!kz_respond_to_counts(each, error))
            return false;
    KZ_EACH_RUN (each, run)
        kz_scale_rates(each);
    if (!kz_fitted_spread_add_excess(run, error) || !kz_draw_early_deaths(run, error))
        return false;
    KZ_EACH_RUN (each, run)
        if (!each->population->is_host_kind && !kz_update_population(each, error))
            return false;
    return true;
}

/* With no sums yet. Unless the update is fused, it is a census too. */
static kz_measure measure_of(const kz_run *run) {
    const kz_state *state = &run->state;
    const kz_population_state *population = &run->pass.population;
    kz_measure measure = {.shape = state->shape,
                          .counts = kz_state_plane(state, kz_abundance_field(state)),
                          .live = population->live,
                          .arrival = kz_state_plane(state, KZ_STATE_ARRIVAL),
                          .step = run->step,
                          .census = {.stage_count = state->fused ? 0 : population->stage_count,
                                     .live = population->live,
                                     .alarms = population->alarms}};
    for (int stage = 0; stage < measure.census.stage_count; stage++) {
        measure.census.stages[stage] = population->stages[stage].counts;
        measure.census.analysed |= (uint32_t)population->stages[stage].analysed << stage;
    }
    return measure;
}

void kz_count_populations(kz_run *run) {
    KZ_EACH_RUN (each, run) {
        kz_measure measure = measure_of(each);
        if (!each->state.fused)
            run->backend->measure(run->backend, &measure);
    }
}

/* Rule 9. */
static bool measure_step(kz_run *run, kz_error *error) {
    kz_step_record *record = kz_state_record(&run->state, run->step);
    bool has_stages = kz_listed_stages(run->scenario);
    kz_sum_host_kinds(run);
    KZ_EACH_RUN (each, run) {
        kz_before_gains(each);
        kz_measure measure = measure_of(each);
        measure.sums = kz_sums_of(each);
        measure.census.stage_sums = each == run && has_stages ? record->subtotals : NULL;
        if (!each->summed)
            run->backend->measure(run->backend, &measure);
        each->summed = false;
    }
    if (run->state.fused && has_stages)
        run->backend->copy(run->backend, record->subtotals, &record->sums, sizeof record->sums);
    if (run->scenario->analysis.window > 0)
        kz_analyse_window_maxima(run->analyser,
                                 kz_state_plane(&run->state, kz_abundance_field(&run->state)),
                                 run->pass.population.live, record->window_maxima);
    return kz_appraise(run, error) && kz_backend_is_sound(run->backend, error);
}

bool kz_take_first_step(kz_run *run, kz_error *error) {
    return kz_prepare_step(run, error) && kz_take_start_state(run, error) &&
           kz_manager_take_known_cells(run, error) && kz_intervene(run, error) &&
           measure_step(run, error);
}

bool kz_take_step(kz_run *run, kz_error *error) {
    if (!kz_may_begin_step(run, error))
        return false;
    run->step++;
    const kz_start_states *start = run->world->start;
    return update_populations(run, error) && kz_intervene(run, error) && measure_step(run, error) &&
           (!start || start->step != run->step ||
            (kz_take_start_state(run, error) && kz_measure_again(run, error)));
}

bool kz_measure_again(kz_run *run, kz_error *error) {
    kz_backend *backend = run->backend;
    kz_step_record *record = kz_state_record(&run->state, run->step);
    size_t subtotals = (size_t)kz_subtotal_count(run->scenario);
    backend->clear(backend, &record->sums, sizeof record->sums);
    backend->clear(backend, record->window_maxima, sizeof record->window_maxima);
    if (subtotals)
        backend->clear(backend, record->subtotals, subtotals * sizeof(kz_sums));
    kz_clear_appraisal(run);
    run->pass.with.derive = (kz_derive){.to = kz_state_plane(&run->state, KZ_STATE_ARRIVAL)};
    if (run->pass.with.derive.to.cells)
        kz_run_pass(run, KZ_PASS_UNDO_ARRIVALS, false);
    return kz_flag_all_tiles(run, error) && measure_step(run, error);
}
