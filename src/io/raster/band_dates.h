/* The dates that files state for their bands other than by a CF time axis, put as one. */
#pragma once

#include "io/raster/cf_time.h"

#include <gdal.h>

/* Takes `times` whose units give no dates for years, months or days of the year, or dates like
 * 20200131, where the axis has such a name and they fit. Leaves no axis where there are no dates.
 */
void kz_interpret_time_axis(kz_time_axis *axis, const char *name, int count);

/* Leaves no axis unless each name holds a date of its own. */
void kz_read_named_dates(char *const *names, size_t count, kz_time_axis *axis);

/* What GDAL keeps of a netCDF file's axis, what terra writes, the times of GRIB's messages, or else
 * the dates in the bands' names. */
void kz_read_band_dates(GDALDatasetH dataset, const char *path, kz_time_axis *axis);
