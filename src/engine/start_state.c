#include "engine/start_state.h"

#include "engine/passes.h"
#include "world/start_states.h"

typedef struct {
    const kz_world *world;
    int replicate, stage;
    uint32_t most; /* that the stage's map can hold */
} stage_source;

static void fill_counts(const void *source, int first_row, int rows, void *cells) {
    const stage_source *from = source;
    const kz_world *world = from->world;
    size_t count = (size_t)rows * world->grid.cols;
    uint32_t *counts = cells;
    uint32_t most = from->most;
    memset(counts, 0, count * sizeof *counts);
    world->start->fill(world->start->self, from->replicate, from->stage, first_row, rows, counts);
    for (size_t i = 0; i < count; i++)
        counts[i] = kz_least(counts[i], most);
    if (!world->inside)
        return;
    const uint8_t *inside = world->inside + (size_t)first_row * world->grid.cols;
    for (size_t i = 0; i < count; i++)
        counts[i] = inside[i] ? counts[i] : UINT32_MAX;
}

bool kz_take_start_state(kz_run *run, kz_error *error) {
    if (!run->world->start)
        return true;
    for (int stage = 0; stage < run->scenario->population.stage_count; stage++) {
        kz_plane counts = kz_state_plane(&run->state, KZ_STATE_COUNTS + stage);
        stage_source source = {run->world, run->replicate, stage, kz_outside(counts.type) - 1};
        if (!kz_upload_counts(run, counts, UINT32_MAX, KZ_STATE_LIVE, fill_counts, &source, error))
            return false;
    }
    if (!run->state.fused && !kz_flag_all_tiles(run, error))
        return false;
    if (run->pass.population.competition == KZ_FOR_SITES)
        kz_run_pass(run, KZ_PASS_THIN, true);
    return true;
}
