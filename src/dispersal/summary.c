/* The figures by which a user can tell whether a kernel is the one meant. */
#include "dispersal/near.h"
#include "dispersal/plan.h"
#include "dispersal/split.h"

#include <stdlib.h>

/* The share of a kernel of whole cells that goes beyond a distance, less the share sought. */
typedef struct {
    const kz_kernel *kernel;
    const kz_grid *grid;
    double chance;
} sought;

static double matrix_excess(const void *context, double metres) {
    const sought *goal = context;
    const kz_kernel *kernel = goal->kernel;
    kz_offsets offsets = kz_matrix_offsets(kernel);
    double width = kz_grid_cell_width(goal->grid);
    double height = kz_grid_cell_height(goal->grid);
    double beyond = 0;
    for (size_t i = 0; i < kernel->weights.count; i++) {
        kz_shift shift = kz_offset_shift(offsets, i);
        if (hypot((double)shift.rows * height, (double)shift.cols * width) > metres)
            beyond += kernel->weights.values[i];
    }
    return beyond / kz_matrix_sum(kernel) - goal->chance;
}

/* Between two cells picked at random. */
static double uniform_excess(const void *context, double metres) {
    const sought *goal = context;
    double rows = goal->grid->rows;
    double cols = goal->grid->cols;
    double width = kz_grid_cell_width(goal->grid);
    double height = kz_grid_cell_height(goal->grid);
    double pairs = 0;
    for (int apart = 0; apart < rows && apart * height <= metres; apart++) {
        double north = apart * height;
        double across = fmin(floor(sqrt(metres * metres - north * north) / width), cols - 1);
        pairs += (apart ? 2 : 1) * (rows - apart) * (cols + across * (2 * cols - across - 1));
    }
    return 1 - pairs / (rows * rows * cols * cols) - goal->chance;
}

static kz_kernel_summary summarise_cells(const kz_kernel *kernel, const kz_grid *grid) {
    bool matrix = kernel->kind == KZ_KERNEL_MATRIX;
    double longest = (matrix ? kernel->weight_rows : grid->rows) * kz_grid_cell_height(grid) +
                     (matrix ? kernel->weight_cols : grid->cols) * kz_grid_cell_width(grid);
    sought goal = {kernel, grid, 0};
    kz_function excess = {matrix ? matrix_excess : uniform_excess, &goal};
    kz_kernel_summary summary = {.leaving = excess.at(&goal, 0)};
    /* Slightly more, so that a share of exactly a half ends at its own cells. */
    goal.chance = 0.5 + 1e-12;
    summary.median = kz_bisect(excess, 0, longest);
    goal.chance = 0.01 + 1e-12;
    summary.percentile_99 = kz_bisect(excess, 0, longest);
    return summary;
}

bool kz_kernel_summarise(const kz_kernel *kernel, const kz_world *world, kz_kernel_summary *summary,
                         kz_error *error) {
    *summary = (kz_kernel_summary){NAN, NAN, NAN};
    if (kernel->links.file)
        return true;
    if (!kz_is_radial(kernel)) {
        *summary = summarise_cells(kernel, &world->grid);
        return true;
    }
    kz_radial radial;
    if (!kz_radial_of(&radial, kernel, world, error))
        return false;
    summary->median = kz_distance_exceeded(&radial.distance, 0.5);
    summary->percentile_99 = kz_distance_exceeded(&radial.distance, 0.01);
    return kernel->network.file || kz_near_leaving(&radial, &summary->leaving, error);
}
