/* The order of a step. One plain stage takes the fused update; any other population takes a pass
 * for each process. */
#include "engine/running.h"

void kz_run_pass_over(kz_run *run, kz_pass_kind kind, kz_shape extent, const uint8_t *only) {
    run->pass.kind = kind;
    run->pass.extent = extent;
    run->pass.only = only;
    run->backend->each_cell(run->backend, &run->pass);
}

void kz_run_pass(kz_run *run, kz_pass_kind kind, bool live_only) {
    kz_run_pass_over(run, kind, run->state.shape, live_only ? run->pass.population.live : NULL);
}

static kz_competition_rule competition_of(kz_competition competition) {
    static const kz_competition_rule competitions[] = {
        [KZ_COMPETITION_SITES] = KZ_FOR_SITES,
        [KZ_COMPETITION_NONE] = KZ_FREELY,
        [KZ_COMPETITION_BEVERTON_HOLT] = KZ_AS_BEVERTON_HOLT,
        [KZ_COMPETITION_RICKER] = KZ_AS_RICKER,
    };
    return competitions[competition];
}

static void fill_capacity(const void *landscape, int first_row, int rows, void *cells) {
    kz_landscape_capacity_map(landscape, first_row, rows, cells);
}

static bool is_same_reading(kz_reading a, kz_reading b) {
    return a.number == b.number && a.has_map == b.has_map && a.edition == b.edition;
}

static bool read_habitat(kz_run *run, kz_habitat *habitat, kz_error *error) {
    const kz_population *population = &run->scenario->population;
    kz_reading capacity = kz_landscape_capacity(run->landscape);
    *habitat = (kz_habitat){
        .capacity = (uint32_t)capacity.number,
        .hosts_killed = kz_state_plane(&run->state, KZ_STATE_HOSTS_KILLED),
        .sites_given = population->sites.given,
        .establishment = kz_field_now(&run->fields, &population->establishment),
        .cell_survival = kz_field_now(&run->fields, &population->cell_survival),
    };
    if (habitat->sites_given)
        habitat->sites = kz_field_now(&run->fields, &population->sites);
    habitat->per_site =
        kz_per_site(habitat->establishment.number,
                    habitat->sites_given ? habitat->sites.number : (float)habitat->capacity);
    bool stale = !is_same_reading(capacity, run->capacity);
    run->capacity = capacity;
    if (!capacity.has_map)
        return true;
    habitat->capacity_map = kz_state_plane(&run->state, KZ_STATE_CAPACITY);
    return !stale || kz_upload_map(run->backend, &run->state.shape, habitat->capacity_map, 0,
                                   fill_capacity, run->landscape, error);
}

bool kz_prepare_step(kz_run *run, kz_error *error) {
    const kz_population *spec = &run->scenario->population;
    const kz_state *state = &run->state;
    kz_population_state *population = &run->pass.population;
    kz_step_record *record = kz_state_record(state, run->step);
    if (!kz_landscape_seek(run->landscape, run->step, error))
        return false;
    run->windows = (kz_window_maps){0};
    run->last_read.plane.cells = NULL;
    run->pass.losses = &record->losses;
    population->shape = state->shape;
    population->random = (kz_random){.seed = run->scenario->seed,
                                     .replicate = (uint32_t)run->replicate,
                                     .step = (uint32_t)run->step,
                                     .xorwow = kz_state_memory(state, KZ_STATE_XORWOW),
                                     .plane_cells = kz_padded_cells(&state->shape)};
    population->competition = competition_of(spec->competition);
    population->live = kz_state_memory(state, KZ_STATE_LIVE);
    population->alarms = &record->alarms;
    population->abort_flag = &kz_state_record(state, 0)->alarms.abort_flag;
    /* Step 0 has no jumps, so its flag is never raised. */
    population->interrupt = run->ignores_interrupt ? &kz_state_record(state, 0)->alarms.interrupted
                                                   : run->backend->interrupt;
    population->stage_count = spec->stage_count;
    for (int index = 0; index < spec->stage_count; index++) {
        const kz_stage *stage = &spec->stages[index];
        population->stages[index] = (kz_stage_state){
            .counts = kz_state_plane(state, KZ_STATE_COUNTS + index),
            .incoming = kz_state_memory(state, KZ_STATE_INCOMING + index),
            .rates = {kz_field_now(&run->fields, &stage->survival),
                      kz_field_now(&run->fields, &stage->fecundity)},
            .advance = kz_field_now(&run->fields, &stage->advance),
            .holds_host = stage->uses_capacity,
            .kills_host = stage->kills_host,
            .analysed = stage->analysed,
        };
    }
    return read_habitat(run, &population->habitat, error) &&
           kz_fields_are_sound(&run->fields, error);
}

static bool is_breeding(const kz_population_state *population) {
    for (int index = 0; index < population->stage_count; index++)
        if (population->stages[index].rates.fecundity.number > 0)
            return true;
    return false;
}

void kz_launch_jumps(kz_run *run, kz_jump_pass jump_pass) {
    if (jump_pass.jumps.count == 0)
        return;
    jump_pass.landed = kz_state_memory(&run->state, KZ_STATE_LANDED);
    jump_pass.landed_tiles =
        kz_state_memory(&run->state, run->state.fused ? KZ_STATE_LANDED_TILES : KZ_STATE_LIVE);
    run->pass.with.jump_pass = jump_pass;
    kz_run_pass(run, KZ_PASS_JUMP, true);
}

/* Says in `widely` whether a transform has done the stencil's part too. */
static bool jump_pass(kz_run *run, kz_parents parents, bool *widely, kz_error *error) {
    if (!kz_disperse_widely(run, parents, widely, error))
        return false;
    if (*widely || run->dispersal.plan.jump_count == 0)
        return kz_jumps_are_whole(run, error);
    if (!kz_transport_follow(&run->dispersal, &run->fields, error))
        return false;
    kz_launch_jumps(run, (kz_jump_pass){run->dispersal.move.jumps, .parents = parents});
    return kz_jumps_are_whole(run, error);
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
        .parents = {NULL, stage->counts, stage->rates.fecundity,
                    (float)run->scenario->population.allee},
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
    bool widely = false;
    if (!is_breeding(population))
        update.stencil.reach_rows = update.stencil.reach_cols = 0;
    else if (!jump_pass(run, update.parents, &widely, error))
        return false;
    if (widely)
        kz_take_fft_pressure(run->wide, &update);
    run->backend->update(run->backend, &update);
    kz_state_swap(state, KZ_STATE_COUNTS, KZ_STATE_NEXT_COUNTS);
    kz_state_swap(state, KZ_STATE_LIVE, KZ_STATE_NEXT_LIVE);
    stage->counts = update.after;
    population->live = update.live_after;
    return true;
}

static bool disperse(kz_run *run, const kz_propagule_buffers *buffers, kz_error *error) {
    const kz_population_state *population = &run->pass.population;
    run->pass.with.buffers = *buffers;
    kz_run_pass(run, KZ_PASS_PRODUCE, true);
    kz_update update = {
        .rule = KZ_UPDATE_PRESSURE,
        .shape = population->shape,
        .stencil = run->dispersal.stencil,
        .parents.output = buffers->output,
        .pressure = buffers->pressure,
        .live_before = population->live,
        .live_after = population->live,
    };
    bool widely = false;
    if (!jump_pass(run, update.parents, &widely, error))
        return false;
    if (!widely)
        run->backend->update(run->backend, &update);
    return true;
}

static bool move(kz_run *run, kz_error *error) {
    for (int stage = 0; stage < run->scenario->population.stage_count; stage++) {
        kz_transport *movement = &run->movement[stage];
        if (!movement->kernels)
            continue;
        if (!kz_transport_follow(movement, &run->fields, error))
            return false;
        run->pass.with.move = movement->move;
        run->pass.with.move.marks = kz_state_plane(&run->state, KZ_STATE_ABUNDANCE);
        kz_run_pass(run, KZ_PASS_MOVE, true);
    }
    kz_run_pass(run, KZ_PASS_SETTLE, true);
    return true;
}

static bool update_by_process(kz_run *run, kz_error *error) {
    const kz_state *state = &run->state;
    const kz_population_state *population = &run->pass.population;
    kz_propagule_buffers buffers = {
        kz_state_memory(state, KZ_STATE_OUTPUT), kz_state_memory(state, KZ_STATE_PRESSURE),
        kz_state_memory(state, KZ_STATE_LANDED), kz_state_memory(state, KZ_STATE_START),
        (float)run->scenario->population.allee};
    bool breeding = is_breeding(population);
    if (breeding && !disperse(run, &buffers, error))
        return false;
    kz_run_pass(run, KZ_PASS_DEVELOP, true);
    if (run->movement && !move(run, error))
        return false;
    run->pass.with.buffers = buffers;
    if (breeding || !kz_is_certain(population->habitat.cell_survival))
        kz_run_pass(run, KZ_PASS_RECRUIT, true);
    return true;
}

bool kz_update_population(kz_run *run, bool measuring, kz_error *error) {
    kz_reading capacity_before = run->capacity;
    if (!kz_prepare_step(run, error))
        return false;
    kz_shield_protected(run);
    if (run->pass.population.competition == KZ_FOR_SITES &&
        !is_same_reading(capacity_before, run->capacity))
        kz_run_pass(run, KZ_PASS_THIN, true);
    return run->state.fused ? update_fused(run, measuring, error) : update_by_process(run, error);
}

void kz_count_population(kz_run *run) {
    kz_state *state = &run->state;
    if (state->fused)
        return;
    kz_state_clear(state, run->backend, KZ_STATE_NEXT_LIVE);
    run->pass.with.census = (kz_census){kz_state_plane(state, KZ_STATE_ABUNDANCE),
                                        kz_state_memory(state, KZ_STATE_NEXT_LIVE)};
    kz_run_pass(run, KZ_PASS_CENSUS, true);
    kz_state_swap(state, KZ_STATE_LIVE, KZ_STATE_NEXT_LIVE);
    run->pass.population.live = kz_state_memory(state, KZ_STATE_LIVE);
}

void kz_measure_population(kz_run *run, bool summed) {
    const kz_state *state = &run->state;
    kz_step_record *record = kz_state_record(state, run->step);
    kz_plane abundance = kz_run_plane(run, KZ_MAP_ABUNDANCE);
    kz_measure measure = {state->shape,
                          abundance,
                          run->pass.population.live,
                          &record->sums,
                          kz_state_plane(state, KZ_STATE_ARRIVAL),
                          run->step};
    if (!summed)
        run->backend->measure(run->backend, &measure);
    measure.arrival.cells = NULL;
    for (int stage = 0; stage < state->listed_stages; stage++) {
        measure.counts = kz_state_plane(state, KZ_STATE_COUNTS + stage);
        measure.sums = (kz_sums *)(record + 1) + stage;
        run->backend->measure(run->backend, &measure);
    }
    if (run->scenario->analysis.window > 0)
        kz_analyse_window_maxima(run->analyser, abundance, measure.live, record->window_maxima);
}
