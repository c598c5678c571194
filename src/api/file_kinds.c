#include "api/file_kinds.h"

#include "base/path.h"
#include "base/text.h"
#include "result/reader.h"

static const struct {
    const char *name, *extensions;
    const char *contents, *advice; /* of those that are a kz_file_kind */
} kinds[] = {
    [KZ_FILE_RESULT] = {"a result", ".h5|.hdf5|.hdf|.he5|.nc|.nc4", "HDF5",
                        ".h5 or .nc. For a map or a table from a run's result, use kudzu export "
                        "RESULT VARIABLE -o FILE"},
    [KZ_FILE_SCENARIO] = {"a scenario", ".cfg|.inc", "a scenario", ".cfg"},
    [KZ_FILE_PAGE] = {"a web page", ".html|.htm", "a web page", ".html"},
    {.name = "a raster", .extensions = ".tif|.tiff|.asc|.vrt|.img|.grd|.gri|.bil|.jp2|.npy"},
    {.name = "a picture", .extensions = ".png|.gif|.svg|.jpg|.jpeg|.pdf"},
    {.name = "a table", .extensions = ".csv|.tsv|.tab|.xlsx|.xls|.ods|.dbf|.parquet"},
    {.name = "a vector file",
     .extensions = ".gpkg|.shp|.shx|.geojson|.json|.kml|.kmz|.gpx|.gml|.fgb"},
    {.name = "a map's side file", .extensions = ".prj|.hdr|.tfw|.cpg|.ovr|.xml"},
    {.name = "an archive", .extensions = ".zip|.gz"},
};

bool kz_check_file_kind(const char *path, kz_file_kind kind, kz_error *error) {
    if (kind == KZ_FILE_BY_EXTENSION)
        return true;
    const char *extension = path + kz_stem_length(path);
    for (size_t i = KZ_FILE_RESULT; i < sizeof kinds / sizeof *kinds; i++)
        if (i != kind && kz_is_among(extension, kinds[i].extensions))
            return kz_refuse(error, "%s is named as %s, but would hold %s; end it in %s", path,
                             kinds[i].name, kinds[kind].contents, kinds[kind].advice);
    return kind == KZ_FILE_RESULT || !kz_is_result(path) ||
           kz_refuse(error, "%s is a result, which %s does not replace; name another file with -o",
                     path, kinds[kind].name);
}
