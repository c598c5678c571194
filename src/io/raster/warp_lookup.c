#include "io/raster/warp_lookup.h"

#include <stdlib.h>
#include <string.h>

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
