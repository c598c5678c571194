/* A result's maps and series in other programs' formats. Each replaces whatever is at `path`. */
#pragma once

#include "io/result_reader.h"

/* A tiled, deflated GeoTIFF in the map's own type. */
bool kz_export_geotiff(kz_result *result, const kz_result_map *map, int snapshot, const char *path,
                       kz_error *error);

/* An Esri ASCII grid, with its CRS in the file that kz_projection_path names. */
bool kz_export_ascii(kz_result *result, const kz_result_map *map, int snapshot, const char *path,
                     kz_error *error);
const char *kz_projection_path(const char *path, char *text, size_t size);

/* A row for each replicate and step, and a column for each of `count` series. */
bool kz_export_series(kz_result *result, const kz_result_series *series, int count,
                      const char *path, kz_error *error);
