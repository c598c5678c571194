/* Which of a file's cells each cell of one grid takes, so that later dates need no warping. */
#pragma once

#include "geo/grid.h"

typedef struct kz_warp_lookup {
    kz_grid file;
    kz_raster_window window; /* of the file */
    size_t count;            /* of the grid's cells, or of those that were picked */
    float *cells;            /* for each, its index in the window, or NaN */
    float *last; /* NULL, or else each takes the least of the rectangle from that index to this */
} kz_warp_lookup;

void kz_warp_lookup_free(kz_warp_lookup *lookup);

/* Keeps these of its cells, in this order. */
bool kz_warp_lookup_pick(kz_warp_lookup *lookup, const size_t *picks, size_t count,
                         kz_error *error);

/* Whether a lookup for a file of the one grid serves a file of the other. */
bool kz_is_same_file_grid(const kz_grid *a, const kz_grid *b);
