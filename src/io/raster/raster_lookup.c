#include "io/raster/raster_file.h"

#include <math.h>
#include <stdlib.h>

enum { PARALLEL_CELLS = 1 << 18 };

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
