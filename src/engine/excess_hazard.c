/* A cell is colonised if its hazard is above an exponential draw. */
#include "engine/excess_hazard.h"

#include "dispersal/source_tree.h"
#include "engine/passes.h"
#include "stats/generator.h"
#include "world/fitted_model.h"

#include <stdlib.h>

/* Most cells of a block are decided by the bounds that they share. */
enum { BLOCK = 16, FREE = 0, NO_SOURCE = 2 };

/* So many propagules that one establishes, however a treatment has scaled their chance. */
enum { SURE_TO_ESTABLISH = 1 << 30 };

typedef struct {
    const kz_excess_hazard *hazard;
    kz_source_tree tree;
    uint64_t seed;        /* of this replicate and step */
    float *establishment; /* as treatments have scaled it; or NULL */
} step_hazard;

/* The sum of the kernel that it takes to colonise the cell. */
static double draw_threshold(const step_hazard *self, size_t cell, float log_suitability) {
    const kz_excess_hazard *hazard = self->hazard;
    kz_generator generator = {self->seed, KZ_STREAM_HAZARD, cell};
    double log_excess = log_suitability + log(-expm1((double)hazard->ceiling - log_suitability));
    return -log(kz_generator_uniform(&generator)) * exp(-hazard->log_rate - log_excess);
}

/* `landed` starts at the block's first row. */
static void draw_block(const step_hazard *self, kz_raster_window block, uint32_t *landed) {
    const kz_source_tree *tree = &self->tree;
    kz_sum_bounds sum = {.high = -1};
    for (int row = block.row; row < block.row + block.rows; row++, landed += tree->cols) {
        size_t first = (size_t)row * tree->cols + block.col;
        float logs[BLOCK];
        kz_log_linear_logs(&self->hazard->suitability, first, (size_t)block.cols, logs);
        for (int i = 0; i < block.cols; i++) {
            landed[block.col + i] = 0;
            if (logs[i] <= self->hazard->ceiling || tree->cells[first + i] != FREE)
                continue;
            if (sum.high < 0)
                sum = kz_source_tree_bounds(tree, block);
            float scale = self->establishment ? self->establishment[first + i] : 1;
            double threshold = draw_threshold(self, first + i, logs[i]) / scale;
            if (sum.low > threshold ||
                (sum.high > threshold &&
                 kz_source_tree_exceeds(tree, row, block.col + i, threshold)))
                landed[block.col + i] = scale < 1 ? SURE_TO_ESTABLISH : 1;
        }
    }
}

static void fill_landed(const void *source, int first_row, int rows, void *cells) {
    const step_hazard *self = source;
    int cols = self->tree.cols;
#pragma omp parallel for collapse(2) schedule(dynamic, 8) if ((size_t)rows * cols > 1 << 14)
    for (int row = 0; row < rows; row += BLOCK)
        for (int col = 0; col < cols; col += BLOCK)
            draw_block(self,
                       (kz_raster_window){first_row + row, col,
                                          rows - row < BLOCK ? rows - row : BLOCK,
                                          cols - col < BLOCK ? cols - col : BLOCK},
                       (uint32_t *)cells + (size_t)row * cols);
}

/* Leaves `values` NULL unless treatments scale that rate. The caller frees them. */
static bool download_scaled(kz_run *run, int name, float **values, kz_error *error) {
    const kz_grid *grid = &run->world->grid;
    kz_plane plane = kz_state_plane(&run->state, name);
    if (!plane.cells)
        return true;
    if ((*values = kz_allocate(kz_grid_cells(grid), sizeof **values, error)))
        kz_download_rows(run->backend, &run->state.shape, plane, 0, grid->rows, *values);
    return *values;
}

bool kz_land_excess_hazard(kz_run *run, const kz_excess_hazard *hazard, kz_error *error) {
    const kz_grid *grid = &run->world->grid;
    size_t count = kz_grid_cells(grid);
    uint8_t *cells = kz_allocate(count, 1, error);
    if (!cells)
        return false;
    kz_download_rows(run->backend, &run->state.shape, kz_state_plane(&run->state, KZ_STATE_COUNTS),
                     0, grid->rows, cells);
    const uint8_t *treated = run->world->fitted->treated;
    for (size_t i = 0; treated && i < count; i++)
        cells[i] = treated[i] && cells[i] ? NO_SOURCE : cells[i];
    uint64_t moment = (uint64_t)run->replicate << KZ_STEP_BITS | (uint64_t)run->step;
    step_hazard self = {hazard, .seed = run->scenario->seed + moment * KZ_KEY_STRIDE};
    float *fecundity = NULL;
    bool ok = download_scaled(run, KZ_STATE_FECUNDITY, &fecundity, error) &&
              download_scaled(run, KZ_STATE_SCALED_ESTABLISHMENT, &self.establishment, error) &&
              kz_source_tree_build(&self.tree, hazard->shares, cells, fecundity, grid->rows,
                                   grid->cols, error) &&
              kz_upload_counts(run, kz_state_plane(&run->state, KZ_STATE_LANDED), 0,
                               KZ_STATE_LANDED_TILES, fill_landed, &self, error);
    kz_source_tree_free(&self.tree);
    free(self.establishment);
    free(fecundity);
    free(cells);
    return ok;
}
