#include "io/table/table_formats.h"

#include "base/path.h"
#include "base/text.h"

kz_table_format kz_table_format_of(const char *path) {
    static const char *const EXTENSIONS[] = {
        [KZ_TABLE_TEXT] = ".csv|.tsv|.txt|.tab",
        [KZ_TABLE_GZIP] = ".gz",
        [KZ_TABLE_ZIP] = ".zip|.kmz",
        [KZ_TABLE_WORKBOOK] = ".xlsx|.xlsm",
        [KZ_TABLE_FEATURES] = ".gpkg|.shp|.geojson|.geojsonl|.json|.kml|.gpx|.fgb",
    };
    for (int format = KZ_TABLE_TEXT; format <= KZ_TABLE_FEATURES; format++)
        if (kz_is_among(path + kz_stem_length(path), EXTENSIONS[format]))
            return (kz_table_format)format;
    return KZ_TABLE_UNKNOWN;
}

bool kz_table_has_companions(const char *path) {
    return kz_has_extension(path, ".shp");
}
