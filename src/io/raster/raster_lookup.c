#include "io/raster/raster_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PARALLEL_CELLS = 1 << 18 };

void kz_warp_lookup_free(kz_warp_lookup *lookup) {
    if (!lookup)
        return;
    kz_grid_free(&lookup->file);
    free(lookup->cells);
    free(lookup->last);
    free(lookup);
}

static bool pick(float **indices, const size_t *picks, size_t count, kz_error *error) {
    float *picked = kz_allocate(count, sizeof *picked, error);
    if (!picked)
        return false;
    for (size_t i = 0; i < count; i++)
        picked[i] = (*indices)[picks[i]];
    free(*indices);
    *indices = picked;
    return true;
}

bool kz_warp_lookup_pick(kz_warp_lookup *lookup, const size_t *picks, size_t count,
                         kz_error *error) {
    lookup->count = count;
    return pick(&lookup->cells, picks, count, error) &&
           (!lookup->last || pick(&lookup->last, picks, count, error));
}

bool kz_is_same_file_grid(const kz_grid *a, const kz_grid *b) {
    return a->rows == b->rows && a->cols == b->cols && a->west == b->west && a->north == b->north &&
           a->cell_width == b->cell_width && a->cell_height == b->cell_height &&
           strcmp(a->crs ? a->crs : "", b->crs ? b->crs : "") == 0;
}

bool kz_raster_has_lookup(const kz_raster *raster) {
    return raster->source.lookup && *raster->source.lookup &&
           kz_is_same_file_grid(&(*raster->source.lookup)->file, &raster->file.grid);
}

static float least_within(const float *source, int cols, int first, int last) {
    float lowest = NAN;
    for (int row = first / cols; row <= last / cols; row++)
        for (int col = first % cols; col <= last % cols; col++)
            lowest = fminf(lowest, source[row * cols + col]);
    return lowest;
}

bool kz_raster_look_up(kz_raster *raster, int band, float *values, kz_error *error) {
    const kz_warp_lookup *lookup = *raster->source.lookup;
    kz_raster_window window = lookup->window;
    float *source = kz_allocate((size_t)window.rows * (size_t)window.cols, sizeof *source, error);
    bool ok = source && kz_raster_copy(raster, band, window, source, error);
    size_t cells = ok ? lookup->count : 0;
    const float *first = lookup->cells;
    const float *last = lookup->last;
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = isnan(first[i]) ? NAN
                    : last && last[i] != first[i]
                        ? least_within(source, window.cols, (int)first[i], (int)last[i])
                        : source[(int)first[i]];
    free(source);
    return ok;
}
