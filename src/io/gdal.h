/* What every user of GDAL in this folder shares. */
#pragma once

#include "io/grid.h"

#include <gdal.h>
#include <ogr_srs_api.h>

/* Between these GDAL prints nothing on this thread, and keeps its last message. They nest. */
void kz_gdal_enter(void);
void kz_gdal_leave(void);

GDALDriverH kz_gdal_driver(const char *name);

/* Whether the path is a URL, or in one of GDAL's virtual file systems. */
bool kz_gdal_is_address(const char *path);

/* `kind` is one of GDAL_OF_RASTER, GDAL_OF_MULTIDIM_RASTER and GDAL_OF_VECTOR. gdal_confine.h says
 * what may be opened. */
GDALDatasetH kz_gdal_open(const char *path, unsigned kind, kz_error *error);

/* The files that belong to a map, such as a shapefile's .dbf. Free them with CSLDestroy. */
char **kz_gdal_files(const char *path);

/* A dataset whose one band is the grid's `values`, where NaN means no data. */
GDALDatasetH kz_gdal_wrap(const kz_grid *grid, float *values, kz_error *error);

/* A CRS whose first axis is east, or NULL. Free it with OSRRelease. */
OGRSpatialReferenceH kz_gdal_crs(const char *text, kz_error *error);

/* Gives the grid that CRS, which may be NULL, and its unit. */
bool kz_gdal_adopt_crs(kz_grid *grid, OGRSpatialReferenceH crs, kz_error *error);
