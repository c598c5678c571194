/* Turns a layer's source into its values on the grid: recoded, warped and filled. */
#pragma once

#include "io/raster/raster.h"
#include "io/vector/vector.h"
#include "world/layers/layer_legend.h"
#include "world/layers/layer_recode.h"
#include "world/layers/timeline.h"

/* Zero but for the first two, and the flags that are wanted. It keeps the last file open, and must
 * not move once used. */
typedef struct {
    const kz_layer_spec *layer;
    const kz_grid *grid;
    bool many_dates;   /* are to be read, which makes a lookup worth its memory */
    bool keeps_lookup; /* even for one date */
    bool coarse;       /* `grid` lists the coarse cells, whose lookup is borrowed */
    kz_warp_lookup *lookup;
    kz_raster *raster;
    const char *file;
    kz_recoder recoder;
    kz_fill_search fill_search;
} kz_layer_reader;

/* Room for a layer's values, to be freed with free. */
float *kz_layer_allocate(const kz_grid *grid, kz_error *error);

kz_raster_source kz_layer_raster(const kz_layer_spec *layer, const char *file);

/* `slice` is NULL for noise and vectors. */
bool kz_layer_read(kz_layer_reader *reader, const kz_slice *slice, float *values,
                   const kz_notes *notes, kz_error *error);

/* After a read: whether the file has the grid's cells, so that no role changes its values. */
bool kz_layer_is_aligned(const kz_layer_reader *reader);

void kz_layer_reader_close(kz_layer_reader *reader);
