#include "geo/warp_count.h"

#include <stdlib.h>

static void add_overlap(void *sums, const kz_overlap *overlap) {
    double *sum = (double *)sums + overlap->cell;
    double value = overlap->value;
    /* What cannot be a count must reach the checks, and is never hidden in a sum. */
    if (value < 0 || *sum < 0)
        *sum = fmin(*sum, value);
    else
        *sum = (isnan(*sum) ? 0 : *sum) +
               (isinf(value) ? value : overlap->count + (value - floor(value)) * overlap->share);
}

bool kz_counts_scatter(const kz_scattering *maps, float *values, kz_error *error) {
    kz_raster_window target = maps->target;
    size_t cols = (size_t)target.cols;
    size_t cells = (size_t)target.rows * cols;
    double *sums = kz_allocate(cells, sizeof *sums, error);
    if (!sums)
        return false;
    for (size_t i = 0; i < cells; i++)
        sums[i] = NAN;
    kz_raster_scatter(maps, true, add_overlap, sums);
    for (size_t row = 0; row < (size_t)target.rows; row++)
        for (size_t col = 0; col < cols; col++)
            values[(target.row + row) * maps->grid->cols + target.col + col] =
                (float)sums[row * cols + col];
    free(sums);
    return true;
}

static bool is_fractional(float value) {
    return value > 0 && value < 1 << 23 && value != (float)(int)value;
}

/* Error diffusion: carries the remainder from cell to cell, by recursive halving so that it stays
 * nearby. */
static double round_window(float *values, size_t stride, kz_raster_window window, double carried) {
    if (window.rows > 1 || window.cols > 1) {
        kz_raster_window other = kz_window_halve(&window);
        return round_window(values, stride, other, round_window(values, stride, window, carried));
    }
    float *value = values + (size_t)window.row * stride + window.col;
    if (!is_fractional(*value))
        return carried;
    double owed = carried + *value;
    *value = (float)floor(owed + 0.5);
    return owed - *value;
}

void kz_counts_round(const kz_grid *grid, float *values) {
    for (size_t i = 0, cells = kz_grid_cells(grid); i < cells; i++)
        if (is_fractional(values[i])) {
            round_window(values, (size_t)grid->cols,
                         (kz_raster_window){0, 0, grid->rows, grid->cols}, 0);
            return;
        }
}
