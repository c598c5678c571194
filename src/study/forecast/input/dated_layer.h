/* The maps of a layer by date, whether it is of rasters or of vector files. */
#pragma once

#include "world/layers/layer_reader.h"

typedef struct {
    kz_layer_spec spec;
    kz_layer_reader reader;
    kz_timeline *timeline; /* NULL if the layer is one map for all time */
    float *values;         /* of the slice that was read last */
} kz_dated_layer;

/* It must not move once open. Close it also after a failure. */
bool kz_dated_layer_open(kz_dated_layer *layer, const kz_layer_spec *spec, const kz_grid *grid,
                         kz_error *error);
bool kz_dated_layer_read(kz_dated_layer *layer, int slice, const kz_notes *notes, kz_error *error);
void kz_dated_layer_close(kz_dated_layer *layer);
