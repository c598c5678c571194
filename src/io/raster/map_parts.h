/* The maps that a map is made of: itself and, for a VRT, its sources at any depth. */
#pragma once

#include "geo/gdal.h"

/* `raster` is NULL for a file that is none, or does not open. False ends the search. */
typedef bool kz_part_visitor(void *visitor, const char *path, GDALDatasetH raster, kz_error *error);

/* Visits the map, and then each part once. Parts that are not on this machine are passed over. */
bool kz_each_map_part(const char *path, kz_part_visitor *visit, void *visitor, kz_error *error);
