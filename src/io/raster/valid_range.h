/* CF's valid_range, valid_min and valid_max, as limits on the numbers that a file stores. */
#pragma once

#include "io/raster/raster_file.h"

#include <gdal.h>

typedef struct {
    double lowest, highest; /* infinite where there is no limit */
    GDALDataType cells;
    GDALDataType type; /* of the attribute, or unknown where a format keeps it as text */
    bool from_netcdf;  /* text that GDAL copied from netCDF, where it is often unpacked */
} kz_valid_range;

/* Sets the limits of a coding that has its scale and offset. CF wants them packed as the cells are,
 * but many files give them unpacked. False if they may be either, and are taken as unpacked. */
bool kz_apply_valid_range(kz_valid_range range, kz_coding *coding);
