/* What a GeoTIFF, or a raster's .aux.xml, says of its first band. */
#pragma once

#include "base/dates.h"

typedef struct {
    char name[64], unit[32];
    kz_date date; /* of the snapshot, if `kudzu export` wrote it; or KZ_NO_DATE */
} kz_raster_labels;

/* They are empty for any other file. */
kz_raster_labels kz_read_raster_labels(const char *path);
