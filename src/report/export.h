/* A result's maps and series in other programs' formats. Each writes and commits a temporary file
 * that the caller has begun, and frees. */
#pragma once

#include "io/temporary_file.h"
#include "result/reader.h"

/* What a map of arrival is written as. The last two are those of the last day of each step, such as
 * 2024 and 20241231, and 0 for never. They need a calendar. */
typedef enum { KZ_AS_STORED, KZ_AS_YEAR, KZ_AS_DATE } kz_arrival_form;

typedef struct {
    kz_result *result;
    const kz_result_map *map;
    int snapshot;
    kz_arrival_form form;
} kz_exported_map;

/* A tiled, deflated GeoTIFF in the map's own type, or of int32 for years and dates. */
bool kz_export_geotiff(const kz_exported_map *from, kz_temporary_file *temporary, kz_error *error);

/* An Esri ASCII grid, with its CRS in the file that kz_projection_path names. With no CRS, that
 * file is deleted. */
bool kz_export_ascii(const kz_exported_map *from, kz_temporary_file *temporary,
                     kz_temporary_file *projection, kz_error *error);
const char *kz_projection_path(const char *path, char *text, size_t size);

/* A row for each replicate and step, and a column for each of `count` series. */
bool kz_export_series(kz_result *result, const kz_result_series *series, int count,
                      kz_temporary_file *temporary, kz_error *error);
