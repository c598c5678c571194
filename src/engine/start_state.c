#include "engine/start_state.h"

#include "engine/ecology/host_kinds.h"
#include "engine/introductions.h"
#include "engine/passes.h"
#include "engine/sightings.h"

#include <stdlib.h>

typedef struct {
    const kz_world *world;
    int replicate, population, stage;
    uint32_t most; /* that the stage's map can hold */
} stage_source;

static void fill_counts(const void *source, int first_row, int rows, void *cells) {
    const stage_source *from = source;
    const kz_world *world = from->world;
    size_t count = (size_t)rows * world->grid.cols;
    uint32_t *counts = cells;
    uint32_t most = from->most;
    memset(counts, 0, count * sizeof *counts);
    world->start->fill(world->start->self, from->replicate, from->population, from->stage,
                       first_row, rows, counts);
    for (size_t i = 0; i < count; i++)
        counts[i] = kz_least(counts[i], most);
    if (!world->inside || from->stage == KZ_HOSTS_KILLED)
        return;
    const uint8_t *inside = world->inside + (size_t)first_row * world->grid.cols;
    for (size_t i = 0; i < count; i++)
        counts[i] = inside[i] ? counts[i] : UINT32_MAX;
}

typedef struct {
    kz_run *run;
    uint32_t *row;
} occupied_source;

static void fill_occupied(const void *source, int first_row, int rows, void *cells) {
    kz_run *run = ((const occupied_source *)source)->run;
    uint32_t *counts = ((const occupied_source *)source)->row;
    const kz_start_states *start = run->world->start;
    size_t cols = (size_t)run->world->grid.cols;
    uint32_t *occupied = cells;
    memset(occupied, 0, rows * cols * sizeof *occupied);
    KZ_EACH_PART (part, run)
        for (int row = 0; row < rows; row++)
            for (int stage = 0; stage < run->scenario->population.stage_count; stage++) {
                memset(counts, 0, cols * sizeof *counts);
                start->fill(start->self, run->replicate, part->population->index, stage,
                            first_row + row, 1, counts);
                for (size_t col = 0; col < cols; col++)
                    occupied[row * cols + col] |= counts[col] > 0;
            }
}

static bool send_occupied(kz_run *run, kz_error *error) {
    const kz_shape *shape = &run->state.shape;
    if (!run->occupied_in_state &&
        !(run->occupied_in_state = kz_arena_allocate(&run->arena, kz_padded_cells(shape), error)))
        return false;
    occupied_source source = {run, kz_allocate((size_t)shape->cols, sizeof(uint32_t), error)};
    bool ok = source.row &&
              kz_upload_map(run->backend, shape, (kz_plane){run->occupied_in_state, KZ_UINT8}, 0,
                            fill_occupied, &source, error);
    free(source.row);
    return ok;
}

static bool send_hosts_killed(kz_run *run, kz_error *error) {
    kz_plane killed = kz_state_plane(&run->state, KZ_STATE_HOSTS_KILLED);
    int index = run->population->index;
    stage_source source = {run->world, run->top->replicate, index, KZ_HOSTS_KILLED,
                           kz_outside(killed.type) - 1};
    return !killed.cells || !(run->world->start->with_hosts_killed >> index & 1) ||
           kz_upload_map(run->backend, &run->state.shape, killed, 0, fill_counts, &source, error);
}

static bool send_population(kz_run *run, kz_error *error) {
    if (!send_hosts_killed(run, error))
        return false;
    for (int stage = 0; stage < run->population->stage_count; stage++) {
        kz_plane counts = kz_state_plane(&run->state, KZ_STATE_COUNTS + stage);
        stage_source source = {run->world, run->top->replicate, run->population->index, stage,
                               kz_outside(counts.type) - 1};
        if (!kz_upload_counts(run, counts, UINT32_MAX, KZ_STATE_LIVE, fill_counts, &source, error))
            return false;
    }
    if (!run->state.fused && !kz_flag_all_tiles(run, error))
        return false;
    if (run->pass.population.competition == KZ_FOR_SITES)
        kz_run_pass(run, KZ_PASS_THIN, true);
    return true;
}

/* What the run reached before, and the state does not have, was never reached. */
static bool follow_later_state(kz_run *run, kz_error *error) {
    run->pass.with.derive = (kz_derive){.from = {run->occupied_in_state, KZ_UINT8},
                                        .to = kz_state_plane(&run->state, KZ_STATE_ARRIVAL)};
    if (run->pass.with.derive.to.cells)
        kz_run_pass(run, KZ_PASS_UNDO_ARRIVALS, false);
    return kz_introduce_again(run, error);
}

bool kz_take_start_state(kz_run *run, kz_error *error) {
    const kz_start_states *start = run->world->start;
    if (!start || start->step != run->step)
        return true;
    kz_run_sight_before_state(run);
    bool needs_occupied =
        run->step > 0 || (start->has_known_counts && kz_introductions_are_due(run));
    if (needs_occupied && !send_occupied(run, error))
        return false;
    KZ_EACH_RUN (each, run)
        if (!each->population->host_kinds && !(start->left_out >> each->population->index & 1) &&
            !send_population(each, error))
            return false;
    kz_sum_host_kinds(run);
    return run->step == 0 || follow_later_state(run, error);
}

bool kz_run_read_state(kz_run *run, int population, int stage, uint32_t *cells, kz_error *error) {
    run = kz_run_of(run, population);
    int field = stage == KZ_HOSTS_KILLED ? KZ_STATE_HOSTS_KILLED : KZ_STATE_COUNTS + stage;
    return kz_download_counts(run->backend, &run->state.shape, kz_state_plane(&run->state, field),
                              cells, error);
}
