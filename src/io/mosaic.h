/* The gaps that GDAL hands over as numbers in a VRT: cells that no source covers, and those that a
 * source's own valid range or missing values rule out. */
#pragma once

#include "io/raster_file.h"

#include <gdal.h>

typedef struct kz_mosaic kz_mosaic;

/* The dataset must be a VRT, and outlive it. */
kz_mosaic *kz_mosaic_open(GDALDatasetH dataset, kz_error *error);
void kz_mosaic_close(kz_mosaic *mosaic);

/* Makes those cells of the window NaN. */
bool kz_mosaic_mark_gaps(kz_mosaic *mosaic, int band, kz_raster_window window, double *values,
                         kz_error *error);
