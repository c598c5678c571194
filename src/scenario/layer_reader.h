/* Turns a layer's source into its values on the grid: recoded, warped and filled. */
#pragma once

#include "io/raster.h"
#include "io/vector.h"
#include "scenario/timeline.h"

/* The lowest few codes that `classes` lacks, in order. */
typedef struct {
    double codes[8];
    int count;
} kz_unlisted;

/* Zero but for the first four. It keeps the last file open, and must not move once used. */
typedef struct {
    const kz_layer_spec *layer;
    const kz_grid *grid;
    bool many_dates; /* are to be read, which makes a lookup worth its memory */
    bool by_cover;   /* polygons count by their share of a cell */
    kz_warp_lookup *lookup;
    kz_raster *raster;
    const char *file;
    kz_unlisted unlisted;
    double hidden_mark; /* a usual mark for no data that the curve has levelled, or 0 */
} kz_layer_reader;

/* Room for a layer's values, to be freed with free. */
float *kz_layer_allocate(const kz_grid *grid, kz_error *error);

kz_raster_source kz_layer_raster(const kz_layer_spec *layer, const char *file);
kz_vector_source kz_layer_vector(const kz_layer_spec *layer);

/* `slice` is NULL for noise and vectors. */
bool kz_layer_read(kz_layer_reader *reader, const kz_slice *slice, float *values,
                   const kz_notes *notes, kz_error *error);

void kz_layer_reader_close(kz_layer_reader *reader);
