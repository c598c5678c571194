/* A layer whose values are years. It is put on the grid for one span of years at a time, so that
 * neither a mean nor an overlap lets one year change another. */
#pragma once

#include "world/layers/layer_reader.h"

enum { KZ_EARLIEST_YEAR = 1000, KZ_LATEST_YEAR = 9998 };

typedef struct {
    kz_layer_spec spec;
    kz_layer_reader reader;
    kz_slice slice;
    int from, to;
    bool holds[KZ_LATEST_YEAR + 1]; /* the years in its file */
    bool holds_never;               /* 0, or 9999 and more */
    double no_year;                 /* a value that is neither a year nor never, or 0 */
    float *values;                  /* after a choice: above 0 where those years are */
} kz_year_layer;

/* The layer must be one map. `advice` ends the refusal of a value that is no year. */
kz_year_layer *kz_year_layer_open(const kz_layer_spec *spec, kz_layer_role role,
                                  const kz_grid *grid, const char *advice, kz_error *error);
bool kz_year_layer_choose(kz_year_layer *layer, int from, int to, kz_error *error);
void kz_year_layer_close(kz_year_layer *layer);
