/* A run's life: made, reset, advanced, resumed and freed. */
#include "engine/run.h"

#include "engine/dispersal/movement.h"
#include "engine/dispersal/propagules.h"
#include "engine/ecology/attacks.h"
#include "engine/ecology/delays.h"
#include "engine/ecology/host_kinds.h"
#include "engine/ecology/lifetime_offspring.h"
#include "engine/ecology/responses.h"
#include "engine/fitted_spread.h"
#include "engine/interruption.h"
#include "engine/introductions.h"
#include "engine/management/manager.h"
#include "engine/management/manager_memory.h"
#include "engine/management/protection.h"
#include "engine/management/scaling.h"
#include "engine/outside_marks.h"
#include "engine/passes.h"
#include "engine/sightings.h"
#include "engine/step.h"
#include "engine/step_inputs.h"
#include "engine/step_records.h"

#include <stdlib.h>

static kz_state lay_out(const kz_scenario *scenario, const kz_population *population,
                        const kz_grid *grid, const kz_world *world, kz_run_options options,
                        const kz_plan *dispersal) {
    kz_state state = kz_state_layout(scenario, population, grid, world, options, dispersal);
    kz_want_cohorts(&state, scenario, population);
    kz_want_responses(&state, scenario, population);
    kz_want_attacks(&state, scenario, population);
    kz_want_host_kinds(&state, population);
    kz_want_protection(&state, scenario, population, world);
    kz_want_scaling(&state, scenario, population);
    if (population->index == 0)
        kz_want_management(&state, scenario, world, options);
    return state;
}

size_t kz_run_bytes(const kz_scenario *scenario, const kz_grid *grid, const kz_world *world,
                    kz_run_options options) {
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, scenario->grid.wrap);
    size_t bytes = kz_region_centres_bytes(scenario, &shape) +
                   kz_zone_bytes(scenario, world, &shape) + kz_fitted_spread_bytes(world, &shape) +
                   kz_quantity_maps_bytes(scenario, world, &shape) +
                   kz_outside_marks_bytes(world, &shape) +
                   kz_analyser_bytes(&scenario->analysis, &shape, options.maps);
    KZ_EACH_POPULATION (population, scenario) {
        /* A plan that fails counts for nothing here, and is reported when the run is made. */
        kz_error ignored;
        kz_transport dispersal = {0};
        if (world)
            kz_plan_propagules(&dispersal, scenario, population, world, &ignored);
        kz_state state = lay_out(scenario, population, grid, world, options, &dispersal.plan);
        bytes += kz_state_bytes(&state) +
                 kz_propagules_bytes(&dispersal, scenario, population, world) +
                 kz_movement_bytes(scenario, population, world) +
                 kz_lifetime_offspring_bytes(population, &shape);
        kz_transport_free(&dispersal);
    }
    return bytes;
}

/* Between steps only the flagged tiles hold anyone, so they alone need emptying. */
static void blank_counts(kz_run *run, bool everywhere) {
    const uint8_t *live = everywhere ? NULL : kz_state_memory(&run->state, KZ_STATE_LIVE);
    for (int stage = 0; stage < run->population->stage_count; stage++)
        kz_blank_map(run, KZ_STATE_COUNTS + stage, live);
    kz_blank_map(run, KZ_STATE_ABUNDANCE, live);
    kz_blank_map(run, KZ_STATE_NEXT_COUNTS,
                 everywhere ? NULL : kz_state_memory(&run->state, KZ_STATE_NEXT_LIVE));
}

static bool restart(kz_run *run, kz_error *error) {
    kz_state *state = &run->state;
    run->step = run->checked = 0;
    run->ignores_interrupt = false;
    KZ_EACH_RUN (each, run) {
        blank_counts(each, false);
        kz_state_reset(&each->state, run->backend);
        kz_empty_cohorts(each);
    }
    kz_blank_map(run, KZ_STATE_ARRIVAL, NULL);
    kz_blank_map(run, KZ_STATE_FOUND, NULL);
    kz_manager_reset(run);
    if (run->scenario->xorwow)
        run->backend->seed_xorwow(run->backend, &state->shape, run->scenario->seed,
                                  (uint32_t)run->replicate,
                                  kz_state_memory(state, KZ_STATE_XORWOW));
    return kz_fitted_spread_reset(run, error) && kz_take_first_step(run, error);
}

bool kz_run_reset(kz_run *run, int replicate, kz_error *error) {
    run->replicate = replicate;
    run->finds_until = KZ_MAX_STEPS;
    run->visits = (kz_trap_visits){0};
    return restart(run, error);
}

bool kz_run_find_nothing(kz_run *run, int first_step, kz_error *error) {
    run->finds_until = first_step - 1;
    return first_step > 0 || restart(run, error);
}

bool kz_run_visit(kz_run *run, kz_trap_visits visits, kz_error *error) {
    run->visits = visits;
    bool at_start = kz_is_scheduled(visits.schedule, &run->scenario->calendar, 0);
    return !(at_start || (run->manager && run->step_events.count)) || restart(run, error);
}

/* If it `may_keep` the state of the last trial, that serves again where it has the same fields. */
static bool make_state(kz_run *run, bool may_keep, kz_error *error) {
    kz_state earlier = run->state;
    kz_state *state = &run->state;
    *state = lay_out(run->scenario, run->population, &run->world->grid, run->world, run->options,
                     &run->dispersal.plan);
    if (may_keep && kz_state_take_memory(state, &earlier))
        return true;
    kz_arena_release(&run->state_arena);
    if (!kz_state_allocate(state, &run->state_arena, error) ||
        !kz_mark_outside(run->quantities, kz_state_plane(state, KZ_STATE_COUNTS), error))
        return false;
    blank_counts(run, true);
    return true;
}

static bool set_up_population(kz_run *run, bool may_keep, kz_error *error) {
    return kz_plan_propagules(&run->dispersal, run->scenario, run->population, run->world, error) &&
           make_state(run, may_keep, error) && kz_propagules_open(run, error) &&
           kz_movement_open(run, error) && kz_send_introductions(run, error);
}

/* Leaves `run` nothing of its last trial but its state. */
static void renew(kz_run *run, kz_run *top, int index, const kz_scenario *scenario,
                  const kz_world *world) {
    kz_run fresh = {scenario,
                    world,
                    top->backend,
                    top->options,
                    .arena.backend = top->backend,
                    .state_arena = run->state_arena,
                    .quantities = top->quantities,
                    .population = kz_population_at(scenario, index),
                    .top = top,
                    .state = run->state,
                    .landscape = index ? top->landscape : NULL};
    fresh.state_arena.backend = top->backend;
    memcpy((void *)fresh.others, (void *)run->others, sizeof fresh.others);
    *run = fresh;
}

static bool set_up(kz_run *run, const kz_scenario *scenario, const kz_world *world, bool may_keep,
                   kz_error *error) {
    renew(run, run, 0, scenario, world);
    run->landscape = kz_landscape_open(scenario, world, error);
    if (!run->landscape ||
        !kz_quantity_maps_open(run->quantities, scenario, world, run->landscape, &run->arena,
                               error) ||
        !set_up_population(run, may_keep, error))
        return false;
    for (int i = 0; i < scenario->other_count; i++) {
        if (!run->others[i] && !(run->others[i] = kz_allocate(1, sizeof *run, error)))
            return false;
        renew(run->others[i], run, i + 1, scenario, world);
        if (!set_up_population(run->others[i], may_keep, error))
            return false;
    }
    if (!kz_send_region_centres(run, error) || !kz_manager_open(run, error))
        return false;
    run->analyser = kz_analyser_create(run->backend, &scenario->analysis, &run->state.shape,
                                       run->options.maps, error);
    return run->analyser && kz_fitted_spread_open(run, error);
}

kz_run *kz_run_create(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                      kz_run_options options, kz_error *error) {
    kz_quantity_maps *quantities = kz_allocate(1, sizeof *quantities, error);
    kz_run *run = quantities ? kz_allocate(1, sizeof *run, error) : NULL;
    if (!run) {
        free(quantities);
        return NULL;
    }
    *run = (kz_run){.backend = backend, .options = options, .quantities = quantities};
    if (set_up(run, scenario, world, false, error) && kz_run_reset(run, 0, error))
        return run;
    kz_run_free(run);
    return NULL;
}

static void tear_down_population(kz_run *run) {
    kz_movement_close(run);
    kz_lifetime_offspring_close(run);
    free(run->sites);
    run->sites = NULL;
    kz_propagules_close(run);
    kz_arena_release(&run->arena);
}

static void tear_down(kz_run *run) {
    kz_analyser_free(run->analyser);
    free((void *)run->region_centres);
    free(run->fitted);
    free(run->step_events.events);
    kz_manager_close(run);
    for (int i = 0; i < KZ_MAX_POPULATIONS - 1 && run->others[i]; i++)
        tear_down_population(run->others[i]);
    tear_down_population(run);
    kz_landscape_close(run->landscape);
}

bool kz_run_vary(kz_run *run, const kz_scenario *scenario, const kz_world *world, int replicate,
                 kz_error *error) {
    /* A reset relies on what a whole step leaves behind, and on the marks of outside cells. */
    bool can_be_reset =
        run->checked > run->step && !run->interruption && world->inside == run->world->inside;
    tear_down(run);
    return set_up(run, scenario, world, can_be_reset, error) && kz_run_reset(run, replicate, error);
}

void kz_run_free(kz_run *run) {
    if (!run)
        return;
    tear_down(run);
    for (int i = 0; i < KZ_MAX_POPULATIONS - 1 && run->others[i]; i++) {
        kz_arena_release(&run->others[i]->state_arena);
        free(run->others[i]);
    }
    kz_arena_release(&run->state_arena);
    kz_quantity_maps_close(run->quantities);
    free(run->quantities);
    free(run);
}

bool kz_run_advance(kz_run *run, kz_error *error) {
    if (run->step >= run->scenario->steps)
        return kz_fail(error, "the run has reached its last step, %d", run->step);
    return kz_take_step(run, error);
}

int kz_run_step(const kz_run *run) {
    return run->step;
}

kz_interruption kz_run_interruption(const kz_run *run) {
    return run->interruption;
}

void kz_run_ignore_interrupt(kz_run *run) {
    run->ignores_interrupt = true;
}

bool kz_run_may_lose_state(const kz_run *run) {
    return kz_interrupt_may_lose_state(run);
}

bool kz_run_series(kz_run *run, int first, int count, kz_series *series, kz_error *error) {
    return kz_read_series(run, first, count, series, error);
}

bool kz_run_accounts(kz_run *run, kz_account *accounts, kz_error *error) {
    if (!run->manager)
        return true;
    size_t bytes = ((size_t)run->step + 1) * run->manager->account_count * sizeof *accounts;
    run->backend->download(run->backend, accounts, bytes, run->manager->accounts, bytes, bytes, 1);
    return kz_backend_is_sound(run->backend, error);
}

int kz_run_blocks(const kz_run *run, kz_run_block blocks[KZ_MAX_RUN_BLOCKS]) {
    int count = 0;
    KZ_EACH_RUN (each, run)
        count += kz_state_blocks(&each->state, blocks + count);
    return count;
}

bool kz_run_each_field(const kz_run *run, int step, kz_field_visitor visitor) {
    KZ_EACH_RUN (each, run)
        if (!kz_state_each_field(&each->state, run->scenario, each->population, run->world, step,
                                 visitor))
            return false;
    return true;
}

bool kz_run_resume(kz_run *run, int replicate, int step, kz_error *error) {
    run->replicate = replicate;
    run->step = step;
    run->checked = 0;
    if (!kz_flag_all_tiles(run, error) || !kz_prepare_step(run, error))
        return false;
    kz_count_populations(run);
    return kz_backend_is_sound(run->backend, error);
}

bool kz_run_copy(kz_run *to, kz_run *from, kz_error *error) {
    if (to->scenario != from->scenario || to->world != from->world ||
        to->options.maps != from->options.maps || to->backend->kind != from->backend->kind)
        return kz_refuse(error, "a state can be copied only between runs of the same scenario on "
                                "the same back end");
    if (to->interruption || from->interruption == KZ_STATE_LOST)
        return kz_fail(error, "a run that was interrupted must be restarted before a copy");
    from->backend->finish(from->backend);
    if (!kz_backend_is_sound(from->backend, error))
        return false;
    if (to == from)
        return true;
    kz_manager_reset(to);
    kz_run_block sources[KZ_MAX_RUN_BLOCKS];
    kz_run_block targets[KZ_MAX_RUN_BLOCKS];
    int source_count = kz_run_blocks(from, sources);
    int target_count = kz_run_blocks(to, targets);
    for (int i = 0; i < source_count && i < target_count; i++)
        to->backend->copy(to->backend, targets[i].memory, sources[i].memory, targets[i].bytes);
    /* On another stream, `from` could otherwise move on before it is read. */
    to->backend->finish(to->backend);
    return kz_fitted_spread_copy(to, from, error) &&
           kz_run_resume(to, from->replicate, from->step, error);
}

bool kz_run_set_replicate(kz_run *run, int replicate, kz_error *error) {
    if (replicate < 0 || replicate >= KZ_MAX_REPLICATES)
        return kz_refuse(error, "the replicate is %d, but must be from 0 to %d", replicate,
                         KZ_MAX_REPLICATES - 1);
    /* The scenario's own seed would repeat numbers that earlier steps may have drawn. */
    uint64_t seed = run->scenario->seed ^ ((uint64_t)run->step + 1) * 0x9E3779B97F4A7C15U;
    if (run->scenario->xorwow && replicate != run->replicate)
        run->backend->seed_xorwow(run->backend, &run->state.shape, seed, (uint32_t)replicate,
                                  kz_state_memory(&run->state, KZ_STATE_XORWOW));
    run->replicate = replicate;
    KZ_EACH_RUN (each, run)
        each->pass.population.random.replicate = (uint32_t)replicate;
    return kz_backend_is_sound(run->backend, error);
}
