#include "stats/smoothed_shares.h"

#include "geo/distance.h"
#include "stats/blur.h"

#include <math.h>
#include <stdlib.h>

static const double blur_cells = 3;

static kz_distances *distances_to_likely(const kz_grid *plane, const double *shares,
                                         kz_error *error) {
    size_t cells = kz_grid_cells(plane);
    uint8_t *likely = kz_allocate(cells, 1, error);
    if (!likely)
        return NULL;
    double highest = 0;
    for (size_t cell = 0; cell < cells; cell++)
        highest = shares[cell] > highest ? shares[cell] : highest;
    /* In single precision, so that a stored map gives the same cells as its run. */
    for (size_t cell = 0; cell < cells; cell++)
        likely[cell] = shares[cell] > 0 && (float)shares[cell] >= (float)highest / 2;
    kz_distances *distances = kz_distances_create(plane, likely, 1, error);
    free(likely);
    return distances;
}

bool kz_smooth_shares(const kz_grid *grid, const double *shares, int replicates, float *chances,
                      kz_error *error) {
    kz_grid plane = {.rows = grid->rows,
                     .cols = grid->cols,
                     .cell_width = 1,
                     .cell_height = kz_cell_aspect(grid),
                     .metres_per_unit = 1};
    for (size_t cell = 0, cells = kz_grid_cells(grid); cell < cells; cell++)
        chances[cell] = shares[cell] > 0 ? (float)shares[cell] : 0;
    if (!kz_blur(chances, plane.rows, plane.cols, blur_cells, blur_cells / plane.cell_height,
                 error))
        return false;
    kz_distances *distances = distances_to_likely(&plane, shares, error);
    if (!distances)
        return false;
    for (int col = 0; col < plane.cols; col++) {
        const double *column = kz_distances_column(distances, col);
        for (int row = 0; row < plane.rows; row++) {
            size_t cell = (size_t)row * (size_t)plane.cols + (size_t)col;
            double nearness = 1 / ((1 + column[row]) * (1 + column[row]));
            double added = fmin((chances[cell] + nearness) / 2, 1);
            chances[cell] =
                (float)((replicates * (double)(float)shares[cell] + added) / (replicates + 1));
        }
    }
    kz_distances_free(distances);
    return true;
}
