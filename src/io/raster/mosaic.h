/* What a VRT loses of its sources: where they lie, their valid ranges and their dates. */
#pragma once

#include "io/raster/raster_file.h"

#include <gdal.h>

typedef struct kz_mosaic kz_mosaic;

/* The dataset must be a VRT, and outlive it. */
kz_mosaic *kz_mosaic_open(GDALDatasetH dataset, kz_error *error);
void kz_mosaic_close(kz_mosaic *mosaic);

/* Those that each band's first source states. `axis` must be empty. */
void kz_mosaic_read_dates(kz_mosaic *mosaic, kz_time_axis *axis);

/* Puts NaN in the cells that no source covers, or that a source's attributes rule out. */
bool kz_mosaic_mark_gaps(kz_mosaic *mosaic, int band, kz_raster_window window, double *values,
                         kz_error *error);
