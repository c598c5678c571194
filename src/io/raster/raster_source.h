/* Which map to read, and how. */
#pragma once

#include "geo/warp_method.h"
#include "io/memory_inputs.h"
#include "io/raster/fill_values.h"
#include "io/raster/warp_lookup.h"

/* All but `path` may be zero. */
typedef struct {
    const char *path;
    const kz_memory_input *memory; /* a list, in which `path` is looked up first */
    const char *variable;          /* needed where the file holds several */
    const char *crs;               /* stands in for the file's own */
    const double *nodata;          /* further values that mean no data, as the file stores them */
    size_t nodata_count;           /* up to KZ_MOST_FILL_VALUES */
    kz_warp warp;
    bool as_in_0_1; /* for its checkpoints, whose cells must stay inside and in their places */
    /* Changes values, and may fill NaN, after the file's scale and offset and before they are mixed
     * by warping. Several threads may call it at once. */
    void (*recode)(void *rules, double *values, size_t count);
    void *rules;
    kz_fill_search *fill_search; /* is given each stored number that is read */
    kz_warp_lookup *
        *lookup; /* where to keep one, from band to band and file to file; it starts NULL */
} kz_raster_source;

typedef struct kz_raster kz_raster;
