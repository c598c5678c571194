/* One plain stage takes the fused update; any other population takes a few passes. */
#include "engine/step.h"

#include "engine/fft_dispersal.h"
#include "engine/fitted_spread.h"
#include "engine/interruption.h"
#include "engine/introductions.h"
#include "engine/management/appraisal.h"
#include "engine/management/interventions.h"
#include "engine/management/manager_memory.h"
#include "engine/management/treatments.h"
#include "engine/movement.h"
#include "engine/own_stencils.h"
#include "engine/passes.h"
#include "engine/start_state.h"
#include "engine/step_inputs.h"

static bool is_breeding(const kz_population_state *population) {
    for (int index = 0; index < population->stage_count; index++)
        if (population->stages[index].rates.fecundity.number > 0)
            return true;
    return false;
}

/* Says in `by_fft` whether a Fourier transform has done the stencil's part too. */
static bool send_jumps(kz_run *run, kz_parents parents, bool *by_fft, kz_error *error) {
    if (!kz_disperse_by_fft(run, parents, by_fft, error))
        return false;
    if (run->dispersal.plan.jump_count == 0)
        return kz_jumps_are_complete(run, error);
    if (!kz_transport_follow(&run->dispersal, &run->quantities, error))
        return false;
    kz_launch_planned_jumps(run, parents, *by_fft);
    return kz_jumps_are_complete(run, error);
}

static kz_update_rule fused_rule(const kz_run *run) {
    if (run->pass.population.competition != KZ_FOR_SITES)
        return KZ_UPDATE_UNLIMITED;
    return run->world->max_capacity <= 1 ? KZ_UPDATE_OCCUPANCY : KZ_UPDATE_ABUNDANCE;
}

static bool update_fused(kz_run *run, bool measuring, kz_error *error) {
    kz_state *state = &run->state;
    kz_population_state *population = &run->pass.population;
    kz_stage_state *stage = &population->stages[0];
    kz_update update = {
        .rule = fused_rule(run),
        .shape = state->shape,
        .random = population->random,
        .stencil = run->dispersal.stencil,
        .parents = {.counts = stage->counts,
                    .fecundity = stage->rates.fecundity,
                    .allee = (float)run->scenario->population.allee},
        .after = kz_state_plane(state, KZ_STATE_NEXT_COUNTS),
        .rates = stage->rates,
        .habitat = population->habitat,
        .competition = population->competition,
        .landed = kz_state_memory(state, KZ_STATE_LANDED),
        .landed_tiles = kz_state_memory(state, KZ_STATE_LANDED_TILES),
        .live_before = population->live,
        .live_after = kz_state_memory(state, KZ_STATE_NEXT_LIVE),
        .sums = measuring ? &kz_state_record(state, run->step)->sums : NULL,
        .arrival = kz_state_plane(state, KZ_STATE_ARRIVAL),
        .alarms = population->alarms,
    };
    bool by_fft = false;
    if (!is_breeding(population))
        update.stencil = (kz_stencil){.empty = true};
    else if (!send_jumps(run, update.parents, &by_fft, error) ||
             !kz_gather_own_stencils(run, by_fft, &update, error))
        return false;
    kz_fill_update_rates(run, &update);
    run->backend->update(run->backend, &update);
    kz_state_swap(state, KZ_STATE_COUNTS, KZ_STATE_NEXT_COUNTS);
    kz_state_swap(state, KZ_STATE_LIVE, KZ_STATE_NEXT_LIVE);
    stage->counts = update.after;
    population->live = update.live_after;
    return true;
}

/* Where one stage alone breeds, dispersal reads its counts, and else a map that a pass fills. */
static kz_parents find_parents(kz_run *run, const kz_life_cycle *cycle) {
    if (cycle->output) {
        run->pass.with.life_cycle = *cycle;
        kz_run_pass(run, KZ_PASS_PRODUCE, true);
        return (kz_parents){.output = cycle->output};
    }
    const kz_stage_state *stage = &run->pass.population.stages[run->state.parent_stage];
    return (kz_parents){
        .counts = stage->counts, .fecundity = stage->rates.fecundity, .allee = cycle->allee};
}

static bool disperse(kz_run *run, const kz_life_cycle *cycle, kz_error *error) {
    const kz_population_state *population = &run->pass.population;
    kz_update update = {
        .rule = KZ_UPDATE_PRESSURE,
        .shape = population->shape,
        .stencil = run->dispersal.stencil,
        .parents = find_parents(run, cycle),
        .pressure = cycle->pressure,
        .live_before = population->live,
        .live_after = population->live,
    };
    bool by_fft = false;
    if (!send_jumps(run, update.parents, &by_fft, error) ||
        !kz_gather_own_stencils(run, by_fft, &update, error))
        return false;
    if (!by_fft || !update.stencil.empty)
        run->backend->update(run->backend, &update);
    return true;
}

static void apply_life_cycle(kz_run *run, kz_pass_kind kind, const kz_life_cycle *cycle) {
    run->pass.with.life_cycle = *cycle;
    kz_run_pass(run, kind, true);
}

static bool update_stages(kz_run *run, kz_error *error) {
    const kz_state *state = &run->state;
    const kz_population_state *population = &run->pass.population;
    bool beyond_births = run->movement || !kz_is_certain(population->habitat.cell_survival);
    kz_life_cycle cycle = {
        .output = kz_state_memory(state, KZ_STATE_OUTPUT),
        .pressure = kz_state_memory(state, KZ_STATE_PRESSURE),
        .landed = kz_state_memory(state, KZ_STATE_LANDED),
        .start = kz_state_memory(state, KZ_STATE_START),
        .allee = (float)run->scenario->population.allee,
        .recruiting_stages =
            beyond_births || kz_needs_room(population, 0) ? population->stage_count : 1,
        .breeds = is_breeding(population),
        .stays_home = run->scenario->dispersal.count == 0,
    };
    if (cycle.breeds && !cycle.stays_home && !disperse(run, &cycle, error))
        return false;
    apply_life_cycle(run, KZ_PASS_DEVELOP, &cycle);
    if (!kz_move_stages(run, error))
        return false;
    if (!cycle.breeds && !beyond_births)
        return true;
    /* Propagules and movers have made more tiles live. */
    kz_fill_live_rates(run);
    apply_life_cycle(run, KZ_PASS_RECRUIT, &cycle);
    return true;
}

/* Rules 1 to 7. */
static bool update_population(kz_run *run, bool measuring, kz_error *error) {
    kz_quantity_in_step capacity_before = run->capacity;
    if (!kz_prepare_step(run, error) || !kz_fitted_spread_add_excess(run, error))
        return false;
    kz_fill_live_rates(run);
    kz_apply_protection(run);
    if (run->pass.population.competition == KZ_FOR_SITES &&
        !kz_is_same_reading(capacity_before, run->capacity))
        kz_run_pass(run, KZ_PASS_THIN, true);
    return run->state.fused ? update_fused(run, measuring, error) : update_stages(run, error);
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

void kz_count_population(kz_run *run) {
    kz_measure measure = measure_of(run);
    if (!run->state.fused)
        run->backend->measure(run->backend, &measure);
}

/* The fused update may have made the sums already. */
static void measure_population(kz_run *run, bool summed) {
    const kz_state *state = &run->state;
    kz_step_record *record = kz_state_record(state, run->step);
    kz_measure measure = measure_of(run);
    measure.sums = &record->sums;
    measure.census.stage_sums = state->listed_stages ? record->stages : NULL;
    if (!summed)
        run->backend->measure(run->backend, &measure);
    if (state->fused && state->listed_stages)
        run->backend->copy(run->backend, record->stages, &record->sums, sizeof record->sums);
    if (run->scenario->analysis.window > 0)
        kz_analyse_window_maxima(run->analyser, measure.counts, measure.live,
                                 record->window_maxima);
}

/* Rule 9. */
static bool measure_step(kz_run *run, bool summed, kz_error *error) {
    measure_population(run, summed);
    return kz_appraise(run, error) && kz_backend_is_sound(run->backend, error);
}

bool kz_take_first_step(kz_run *run, kz_error *error) {
    return kz_prepare_step(run, error) && kz_take_start_state(run, error) &&
           kz_manager_take_known_cells(run, error) && kz_intervene(run, error) &&
           measure_step(run, false, error);
}

/* Whether no pass changes the counts after the fused update, which can then sum them as it goes. */
static bool ends_with_fused_update(const kz_run *run) {
    return run->state.fused && !kz_introductions_are_due(run) && !kz_treatments_are_due(run);
}

bool kz_take_step(kz_run *run, kz_error *error) {
    if (!kz_may_begin_step(run, error))
        return false;
    run->step++;
    bool summed = ends_with_fused_update(run);
    const kz_start_states *start = run->world->start;
    return update_population(run, summed, error) && kz_intervene(run, error) &&
           measure_step(run, summed, error) &&
           (!start || start->step != run->step ||
            (kz_take_start_state(run, error) && kz_measure_again(run, error)));
}

bool kz_measure_again(kz_run *run, kz_error *error) {
    kz_backend *backend = run->backend;
    kz_step_record *record = kz_state_record(&run->state, run->step);
    backend->clear(backend, &record->sums, sizeof record->sums);
    backend->clear(backend, record->window_maxima, sizeof record->window_maxima);
    if (run->state.listed_stages)
        backend->clear(backend, record->stages, run->state.listed_stages * sizeof(kz_sums));
    kz_clear_appraisal(run);
    run->pass.with.derive = (kz_derive){.to = kz_state_plane(&run->state, KZ_STATE_ARRIVAL)};
    if (run->pass.with.derive.to.cells)
        kz_run_pass(run, KZ_PASS_UNDO_ARRIVALS, false);
    return kz_flag_all_tiles(run, error) && measure_step(run, false, error);
}
