/* Rasters, tables and results that a caller of the library holds in memory. Each has a name, which
 * stands where a file's path would, and comes before a file of that name. */
#pragma once

#include "base/dates.h"
#include "geo/grid.h"
#include "io/value_type.h"

#include <string.h>

typedef struct {
    const void *cells;  /* the caller's: band by band, and row by row from the north-west */
    kz_value_type type; /* NaN means no data */
    int bands, rows, cols;
    bool placed;        /* else it is a bare array, which fits any grid of its shape */
    double bounds[4];   /* west, south, east, north */
    char *crs;          /* as the key `crs` takes it; may be NULL */
    kz_period *periods; /* of each band; may be NULL */
} kz_memory_raster;

/* CSV in UTF-8, with commas and decimal points, whose first row is the header. */
typedef struct {
    char *text;
    size_t length;
} kz_memory_table;

typedef struct kz_memory_input {
    char *name;
    kz_memory_raster raster;  /* if it has cells */
    kz_memory_table table;    /* if it has text */
    struct kz_result *result; /* or else this */
    struct kz_memory_input *next;
} kz_memory_input;

/* NULL if the list, which may be NULL, has no such name. */
static inline const kz_memory_input *kz_memory_find(const kz_memory_input *list, const char *name) {
    while (list && (!name || strcmp(list->name, name) != 0))
        list = list->next;
    return list;
}
