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
    free(lookup);
}

bool kz_raster_has_lookup(const kz_raster *raster) {
    if (!raster->source.lookup || !*raster->source.lookup)
        return false;
    const kz_grid *a = &(*raster->source.lookup)->file;
    const kz_grid *b = &raster->file.grid;
    return a->rows == b->rows && a->cols == b->cols && a->west == b->west && a->north == b->north &&
           a->cell_width == b->cell_width && a->cell_height == b->cell_height &&
           strcmp(a->crs ? a->crs : "", b->crs ? b->crs : "") == 0;
}

bool kz_raster_look_up(kz_raster *raster, int band, const kz_grid *grid, float *values,
                       kz_error *error) {
    const kz_warp_lookup *lookup = *raster->source.lookup;
    kz_raster_window window = lookup->window;
    float *source = kz_allocate((size_t)window.rows * (size_t)window.cols, sizeof *source, error);
    bool ok = source && kz_raster_copy(raster, band, window, source, error);
    size_t cells = ok ? kz_grid_cells(grid) : 0;
    const float *indices = lookup->cells;
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = isnan(indices[i]) ? NAN : source[(int)indices[i]];
    free(source);
    return ok;
}
