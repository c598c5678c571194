/* What a GeoTIFF, or a raster's .aux.xml, says of its first band. */
#pragma once

#include "base/dates.h"
#include "io/code_names.h"

typedef struct {
    char name[64], unit[32];
    kz_date date; /* of the snapshot, if `kudzu export` wrote it; or KZ_NO_DATE */
} kz_raster_labels;

/* They are empty for any other file. */
kz_raster_labels kz_read_raster_labels(const char *path);

/* Adds the names of a band's codes, from its categories or its attribute table, if it has either.
 * A `band` of 0 is the first. */
bool kz_read_raster_categories(const char *path, int band, kz_code_names *names, kz_error *error);
