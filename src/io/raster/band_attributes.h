/* CF's attributes, where a translation from netCDF or HDF has left them as a band's metadata. */
#pragma once

#include "io/raster/raster_file.h"

#include <gdal.h>

/* One of the numbers in "100", "{0,100}" or "0 to 100". */
double kz_number_in_text(const char *text, size_t index, double otherwise);

/* Before 3.7, GDAL hands them over as unsigned. */
bool kz_band_has_signed_bytes(GDALRasterBandH band);

/* Adds the valid range and the missing values to a coding that has its scale and offset. */
void kz_band_read_attributes(GDALRasterBandH band, kz_coding *coding);
