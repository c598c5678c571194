/* Maps from files: whatever GDAL reads, netCDF variables and HDF5 datasets; or from memory. */
#pragma once

#include "base/dates.h"
#include "base/temperature.h"
#include "geo/grid.h"
#include "io/raster/raster_source.h"

/* Reads the header alone. What `source` points to must outlive the raster; `notes` may be NULL. */
kz_raster *kz_raster_open(const kz_raster_source *source, const kz_notes *notes, kz_error *error);
void kz_raster_close(kz_raster *raster);

/* The file's own cells, north first. They may be in degrees: see kz_grid_equal_area_of. */
const kz_grid *kz_raster_grid(const kz_raster *raster);

/* False for a bare array, whose grid has cells of 1 and which fits any grid of its shape. */
bool kz_raster_placed(const kz_raster *raster);

int kz_raster_bands(const kz_raster *raster);
kz_temperature_unit kz_raster_temperature_unit(const kz_raster *raster);

/* The days that each band stands for, by the file's own dates. They are in band order, which need
 * not be that of time, and never overlap. A lone date without bounds is its single day. The caller
 * frees them. Leaves `periods` NULL if the file states no dates. */
bool kz_raster_periods(const kz_raster *raster, kz_period **periods, kz_error *error);

/* Whether its bands stand for every year. Their periods then lie within one year, which need not
 * begin in January. */
bool kz_raster_is_climatology(const kz_raster *raster);

/* Whether they are numbered days of the year. Their periods are then those of a leap year. */
bool kz_raster_has_days_of_year(const kz_raster *raster);

/* Reads a band, counted from 1, onto `grid`: rows x cols values, NaN where there is no data. Says
 * so if it warps. A file that misses the grid is refused. `notes` may be NULL. */
bool kz_raster_read(kz_raster *raster, int band, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error);
