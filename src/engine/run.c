/* A run's life: made, reset, advanced, resumed and freed. */
#include "engine/run.h"

#include "engine/fft_dispersal.h"
#include "engine/fitted_spread.h"
#include "engine/interruption.h"
#include "engine/introductions.h"
#include "engine/management/manager.h"
#include "engine/management/manager_memory.h"
#include "engine/movement.h"
#include "engine/outside_marks.h"
#include "engine/passes.h"
#include "engine/sightings.h"
#include "engine/step.h"
#include "engine/step_inputs.h"
#include "engine/step_records.h"

#include <stdlib.h>

size_t kz_run_bytes(const kz_scenario *scenario, const kz_grid *grid, const kz_world *world,
                    kz_run_options options) {
    /* A plan that fails counts for nothing here, and is reported when the run is made. */
    kz_error ignored;
    kz_transport dispersal = {0};
    if (world)
        kz_transport_plan(&dispersal, scenario, world, &ignored);
    kz_state state = kz_state_layout(scenario, grid, world, options, &dispersal.plan);
    kz_want_management(&state, scenario, world, options);
    size_t bytes = kz_state_bytes(&state) + kz_transport_bytes(&dispersal) +
                   kz_movement_bytes(scenario, world) +
                   kz_region_centres_bytes(scenario, &state.shape) +
                   kz_zone_bytes(scenario, world, &state.shape) +
                   kz_fft_dispersal_bytes(&dispersal.plan, &state.shape) +
                   kz_fitted_spread_bytes(world, &state.shape) +
                   kz_quantity_maps_bytes(scenario, world, &state.shape) +
                   kz_outside_marks_bytes(world, &state.shape) +
                   kz_analyser_bytes(&scenario->analysis, &state.shape, options.maps);
    kz_transport_free(&dispersal);
    return bytes;
}

/* Between steps only the flagged tiles hold anyone, so they alone need emptying. */
static void blank_counts(kz_run *run, bool everywhere) {
    const uint8_t *live = everywhere ? NULL : kz_state_memory(&run->state, KZ_STATE_LIVE);
    for (int stage = 0; stage < run->scenario->population.stage_count; stage++)
        kz_blank_map(run, KZ_STATE_COUNTS + stage, live);
    kz_blank_map(run, KZ_STATE_ABUNDANCE, live);
    kz_blank_map(run, KZ_STATE_NEXT_COUNTS,
                 everywhere ? NULL : kz_state_memory(&run->state, KZ_STATE_NEXT_LIVE));
}

bool kz_run_reset(kz_run *run, int replicate, kz_error *error) {
    kz_state *state = &run->state;
    run->replicate = replicate;
    run->step = run->checked = 0;
    run->ignores_interrupt = false;
    blank_counts(run, false);
    kz_blank_map(run, KZ_STATE_ARRIVAL, NULL);
    kz_blank_map(run, KZ_STATE_FOUND, NULL);
    kz_manager_reset(run);
    kz_state_reset(state, run->backend);
    if (run->scenario->xorwow)
        run->backend->seed_xorwow(run->backend, &state->shape, run->scenario->seed,
                                  (uint32_t)replicate, kz_state_memory(state, KZ_STATE_XORWOW));
    return kz_fitted_spread_reset(run, error) && kz_take_first_step(run, error);
}

/* `earlier` is the state of the last trial, which serves again if it has the same fields; or NULL.
 */
static bool make_state(kz_run *run, const kz_state *earlier, kz_error *error) {
    kz_state *state = &run->state;
    *state = kz_state_layout(run->scenario, &run->world->grid, run->world, run->options,
                             &run->dispersal.plan);
    kz_want_management(state, run->scenario, run->world, run->options);
    if (earlier && kz_state_take_memory(state, earlier))
        return true;
    kz_arena_release(&run->state_arena);
    if (!kz_state_allocate(state, &run->state_arena, error) ||
        !kz_mark_outside(&run->quantities, kz_state_plane(state, KZ_STATE_COUNTS), error))
        return false;
    blank_counts(run, true);
    return true;
}

static bool set_up(kz_run *run, const kz_state *earlier, kz_error *error) {
    const kz_scenario *scenario = run->scenario;
    kz_state *state = &run->state;
    run->landscape = kz_landscape_open(scenario, run->world, error);
    if (!run->landscape ||
        !kz_quantity_maps_open(&run->quantities, scenario, run->world, run->landscape, &run->arena,
                               error) ||
        !kz_transport_plan(&run->dispersal, scenario, run->world, error))
        return false;
    if (!make_state(run, earlier, error) ||
        !kz_transport_send(&run->dispersal, &run->quantities, error) ||
        !kz_fft_dispersal_open(run, error) || !kz_movement_open(run, error) ||
        !kz_send_introductions(run, error) || !kz_send_region_centres(run, error) ||
        !kz_manager_open(run, error))
        return false;
    run->analyser = kz_analyser_create(run->backend, &scenario->analysis, &state->shape,
                                       run->options.maps, error);
    return run->analyser && kz_fitted_spread_open(run, error);
}

kz_run *kz_run_create(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                      kz_run_options options, kz_error *error) {
    kz_run *run = kz_allocate(1, sizeof *run, error);
    if (!run)
        return NULL;
    run->scenario = scenario;
    run->world = world;
    run->backend = run->arena.backend = run->state_arena.backend = backend;
    run->options = options;
    if (set_up(run, NULL, error) && kz_run_reset(run, 0, error))
        return run;
    kz_run_free(run);
    return NULL;
}

static void tear_down(kz_run *run) {
    kz_analyser_free(run->analyser);
    kz_movement_close(run);
    free((void *)run->region_centres);
    free(run->sites);
    free(run->fitted);
    kz_manager_close(run);
    kz_fft_dispersal_free(run->fft);
    kz_transport_free(&run->dispersal);
    kz_landscape_close(run->landscape);
    kz_arena_release(&run->arena);
}

bool kz_run_vary(kz_run *run, const kz_scenario *scenario, const kz_world *world, int replicate,
                 kz_error *error) {
    /* A reset relies on what a whole step leaves behind, and on the marks of outside cells. */
    bool can_be_reset =
        run->checked > run->step && !run->interruption && world->inside == run->world->inside;
    kz_state earlier = run->state;
    tear_down(run);
    *run = (kz_run){scenario,
                    world,
                    run->backend,
                    run->options,
                    .arena.backend = run->backend,
                    .state_arena = run->state_arena,
                    .quantities = run->quantities};
    return set_up(run, can_be_reset ? &earlier : NULL, error) &&
           kz_run_reset(run, replicate, error);
}

void kz_run_free(kz_run *run) {
    if (!run)
        return;
    tear_down(run);
    kz_arena_release(&run->state_arena);
    kz_quantity_maps_close(&run->quantities);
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
    return kz_state_blocks(&run->state, blocks);
}

bool kz_run_each_field(const kz_run *run, int step, kz_field_visitor visitor) {
    return kz_state_each_field(&run->state, run->scenario, run->world, step, visitor);
}

bool kz_run_resume(kz_run *run, int replicate, int step, kz_error *error) {
    run->replicate = replicate;
    run->step = step;
    run->checked = 0;
    if (!kz_flag_all_tiles(run, error) || !kz_prepare_step(run, error))
        return false;
    kz_count_population(run);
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
    kz_run_blocks(from, sources);
    for (int i = 0, count = kz_run_blocks(to, targets); i < count; i++)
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
    run->pass.population.random.replicate = (uint32_t)replicate;
    return kz_backend_is_sound(run->backend, error);
}
