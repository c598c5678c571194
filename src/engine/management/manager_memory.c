#include "engine/management/manager_memory.h"

#include "engine/management/manager.h"
#include "engine/passes.h"
#include "world/fitted_model.h"

#include <stdlib.h>

enum { PIECE_ALIGNMENT = 256 };

/* Hands out pieces of one block. Without memory, it only measures them. */
typedef struct {
    char *memory;
    size_t used;
} block;

static void *piece(block *from, size_t bytes) {
    void *start = from->memory && bytes ? from->memory + from->used : NULL;
    from->used += (bytes + PIECE_ALIGNMENT - 1) / PIECE_ALIGNMENT * PIECE_ALIGNMENT;
    return start;
}

/* The most that one survey can find in a cell. */
static uint64_t most_found(const kz_scenario *scenario, const kz_world *world) {
    const kz_management *plan = scenario->management;
    uint64_t most = 1;
    for (int i = -1; i < plan->survey_count; i++) {
        const kz_population *population =
            kz_population_at(scenario, i < 0 ? 0 : plan->surveys[i].target.population);
        bool bounded = population->competition == KZ_COMPETITION_SITES &&
                       kz_resident_stages(population) + 1 == 1U << population->stage_count &&
                       kz_capacity_type(scenario, population, world) != KZ_UINT32;
        uint64_t own = !bounded ? UINT32_MAX
                       : world  ? world->capacities[population->index].most
                                : 1;
        most = own > most ? own : most;
    }
    return most;
}

/* The surveys of one step may each find everyone. */
static kz_type type_of_all_finds(const kz_scenario *scenario, const kz_world *world) {
    const kz_management *plan = scenario->management;
    uint64_t surveys = 0;
    for (int i = 0; i < plan->survey_count; i++)
        surveys += scenario->begun_by_0_1
                       ? 1
                       : kz_most_occasions(&plan->surveys[i].schedule, &scenario->calendar);
    return kz_narrowest_for(surveys * most_found(scenario, world));
}

static void lay_out_scratch(kz_manager *manager, const kz_state *state, block *scratch) {
    const kz_management *plan = manager->plan;
    size_t cells = kz_padded_cells(&state->shape);
    size_t tiles = (size_t)kz_tile_count(&state->shape);
    kz_type finds = kz_state_plane(state, KZ_STATE_BACKLOG).type;
    bool buffers = false;
    bool isolates = false;
    bool releases = false;
    size_t rank_bytes = 0;
    for (int i = 0; i < plan->treatment_count; i++) {
        const kz_treatment *treatment = &plan->treatments[i];
        size_t bytes = kz_rank_bits(plan, treatment, finds) > 16 ? 4 : 2;
        if ((treatment->responds || kz_is_allocated(plan, treatment)) && bytes > rank_bytes)
            rank_bytes = bytes;
        releases |= treatment->release != NULL;
        buffers |= treatment->buffer > 0;
        isolates |= treatment->priority == KZ_OUTLIERS_FIRST;
    }
    for (int i = 0; i < plan->survey_count; i++) {
        rank_bytes = plan->surveys[i].delimits && !rank_bytes ? 2 : rank_bytes;
        buffers |= plan->surveys[i].buffer > 0;
    }
    manager->nearest = piece(scratch, buffers ? cells * sizeof(uint16_t) : 0);
    manager->neighbours = piece(scratch, isolates ? cells * sizeof(uint16_t) : 0);
    manager->scan_bytes = scratch->used;
    manager->ranks = piece(scratch, cells * rank_bytes);
    manager->wanted = piece(scratch, releases ? cells * sizeof(float) : 0);
    manager->near = piece(scratch, tiles);
    manager->undecided = piece(scratch, KZ_MOST_ROUNDS * tiles);
    manager->event_sums = piece(scratch, sizeof *manager->event_sums);
    manager->tallies = piece(scratch, KZ_MAX_POPULATIONS * sizeof *manager->tallies);
}

void kz_want_management(kz_state *state, const kz_scenario *scenario, const kz_world *world,
                        kz_run_options options) {
    const kz_management *plan = scenario->management;
    if (!plan)
        return;
    state->fields[KZ_STATE_ACCOUNTS].bytes =
        ((size_t)scenario->steps + 1) * kz_account_count(scenario, world) * sizeof(kz_account);
    state->fields[KZ_STATE_SPENT].bytes = KZ_BUDGET_SLOTS * sizeof(double);
    if (plan->response_count)
        state->fields[KZ_STATE_DETECTION_TILES].bytes = (size_t)kz_tile_count(&state->shape);
    for (int i = 0; i < plan->response_count; i++)
        kz_state_want_map(state, KZ_STATE_BACKLOG + i,
                          kz_narrowest_for(most_found(scenario, world)));
    if (plan->survey_count && (options.maps || options.found))
        kz_state_want_map(state, KZ_STATE_FOUND, type_of_all_finds(scenario, world));
    block scratch = {0};
    lay_out_scratch(&(kz_manager){.plan = plan}, state, &scratch);
    state->fields[KZ_STATE_MANAGEMENT_SCRATCH].bytes = scratch.used;
}

static kz_type type_of_zone(const kz_world *world, int zone) {
    return world && world->zones[zone].count > UINT8_MAX ? KZ_UINT16 : KZ_UINT8;
}

size_t kz_zone_bytes(const kz_scenario *scenario, const kz_world *world, const kz_shape *shape) {
    size_t per_cell = 0;
    for (int i = 0; scenario->management && i < scenario->management->zone_count; i++)
        per_cell += kz_type_size(type_of_zone(world, i));
    return per_cell * kz_padded_cells(shape);
}

typedef struct {
    const kz_world *world;
    const kz_shape *shape;
    kz_type type;
    const kz_zone *zone;
    const kz_zone_codes *codes;
} zone_source;

static void fill_zone(const void *source, int first_row, int rows, void *cells) {
    const zone_source *from = source;
    size_t cols = (size_t)from->world->grid.cols;
    const float *values = from->world->layers[from->zone->layer].values + first_row * cols;
    uint32_t *bins = cells;
    for (size_t i = 0; i < rows * cols; i++)
        bins[i] = i > 0 && values[i] == values[i - 1]
                      ? bins[i - 1]
                      : kz_zone_bin(from->zone, from->codes, values[i]);
}

static bool send_zone(const void *source, kz_backend *backend, void *cells, kz_error *error) {
    const zone_source *from = source;
    return kz_upload_map(backend, from->shape, (kz_plane){cells, from->type}, 0, fill_zone, from,
                         error);
}

static bool share_zone(kz_run *run, int index, kz_error *error) {
    const kz_world *world = run->world;
    zone_source source = {world, &run->state.shape, type_of_zone(world, index),
                          &run->manager->plan->zones[index], &world->zones[index]};
    kz_shared_request request = {kz_hash_number(kz_shared_key("zone"), index),
                                 kz_padded_cells(source.shape) * kz_type_size(source.type), false,
                                 send_zone, &source};
    const void *cells = NULL;
    bool ok = kz_shared_map(run->quantities->shared, &request, &cells, error);
    run->manager->zones[index] = (kz_plane){(void *)cells, source.type};
    return ok;
}

bool kz_manager_open(kz_run *run, kz_error *error) {
    const kz_management *plan = run->scenario->management;
    const kz_world *world = run->world;
    if (!plan)
        return true;
    kz_manager *manager = run->manager = kz_allocate(1, sizeof *manager, error);
    if (!manager)
        return false;
    manager->plan = plan;
    manager->account_count = kz_account_count(run->scenario, world);
    manager->accounts = kz_state_memory(&run->state, KZ_STATE_ACCOUNTS);
    manager->spent = kz_state_memory(&run->state, KZ_STATE_SPENT);
    manager->detection_tiles = kz_state_memory(&run->state, KZ_STATE_DETECTION_TILES);
    for (int i = 0; i < plan->response_count; i++)
        manager->backlogs[i] = kz_state_plane(&run->state, KZ_STATE_BACKLOG + i);
    lay_out_scratch(manager, &run->state,
                    &(block){kz_state_memory(&run->state, KZ_STATE_MANAGEMENT_SCRATCH), 0});
    if (!kz_has_freedom(run->scenario) && !plan->stopping_count)
        manager->tallies = NULL;
    if (!kz_plan_fits(plan, &world->grid, error))
        return false;
    manager->last_response = kz_has_freedom(run->scenario) ? kz_last_response(run->scenario) : -1;
    double reach = 0;
    for (int i = 0; i < plan->survey_count; i++)
        reach = fmax(reach, plan->surveys[i].buffer);
    for (int i = 0; i < plan->treatment_count; i++)
        reach = fmax(reach, kz_treatment_reach(&plan->treatments[i], &world->grid));
    manager->reach = kz_reach_of(reach, &world->grid);
    for (int i = 0; i < plan->zone_count; i++)
        if (!share_zone(run, i, error))
            return false;
    return true;
}

void kz_manager_reset(kz_run *run) {
    if (run->manager && run->manager->scan_bytes)
        run->backend->clear(run->backend, kz_state_memory(&run->state, KZ_STATE_MANAGEMENT_SCRATCH),
                            run->manager->scan_bytes);
}

static void fill_known(const void *source, int first_row, int rows, void *cells) {
    const kz_fitted_model *model = source;
    size_t first = (size_t)first_row * model->grid->cols;
    for (size_t i = 0, count = (size_t)rows * model->grid->cols; i < count; i++)
        ((uint32_t *)cells)[i] =
            model->recorded[first + i] && !(model->treated && model->treated[first + i]);
}

bool kz_manager_take_known_cells(kz_run *run, kz_error *error) {
    const kz_manager *manager = run->manager;
    bool ok = true;
    for (int i = 0; ok && manager && run->world->fitted && i < manager->plan->response_count; i++)
        ok = kz_upload_counts(run, manager->backlogs[i], 0, KZ_STATE_DETECTION_TILES, fill_known,
                              run->world->fitted, error);
    return ok;
}

void kz_manager_close(kz_run *run) {
    free(run->manager);
}
