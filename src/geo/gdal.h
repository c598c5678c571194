/* What every user of GDAL shares. */
#pragma once

#include "geo/gdal_confine.h"
#include "geo/grid.h"

/* Whether the path is a URL, or in one of GDAL's virtual file systems. */
bool kz_gdal_is_address(const char *path);

/* Hands `take` each file that belongs to a map, such as a shapefile's .dbf or a source behind a
 * VRT, until it is false. Some may not exist, or come twice. */
typedef bool kz_file_taker(void *taker, const char *path, kz_error *error);
bool kz_gdal_each_file(const char *path, kz_file_taker *take, void *taker, kz_error *error);

/* Files that need what follows are listed in cmake/Maps.cmake. */
#ifndef KUDZU_WITHOUT_GDAL

#include <gdal.h>
#include <ogr_srs_api.h>

GDALDriverH kz_gdal_driver(const char *name);

/* GeoJSON and the like: a lone file of features, which GDAL must read to its end just to open it.
 */
bool kz_gdal_is_features_in_text(const char *path);

/* `kind` is one of GDAL_OF_RASTER, GDAL_OF_MULTIDIM_RASTER and GDAL_OF_VECTOR. gdal_open.h says
 * what may be opened. */
GDALDatasetH kz_gdal_open(const char *path, unsigned kind, kz_error *error);

/* A dataset whose one band is the grid's `values`, where NaN means no data. */
GDALDatasetH kz_gdal_wrap(const kz_grid *grid, float *values, kz_error *error);

/* A CRS whose first axis is east, or NULL. Free it with OSRRelease. */
OGRSpatialReferenceH kz_gdal_crs(const char *text, kz_error *error);

/* Gives the grid that CRS, which may be NULL, and its unit. */
bool kz_gdal_adopt_crs(kz_grid *grid, OGRSpatialReferenceH crs, kz_error *error);

#endif
