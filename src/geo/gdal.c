#include "geo/gdal.h"

#include "base/path.h"
#include "base/text.h"
#include "geo/gdal_open.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

GDALDriverH kz_gdal_driver(const char *name) {
    kz_gdal_start();
    return GDALGetDriverByName(name);
}

bool kz_gdal_is_address(const char *path) {
    return strncmp(path, "/vsi", 4) == 0 || strstr(path, "://");
}

bool kz_gdal_is_features_in_text(const char *path) {
    static const char *const formats[] = {"GeoJSON", "GeoJSONSeq", "TopoJSON", NULL};
    struct stat status;
    if (kz_gdal_is_address(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    kz_gdal_enter();
    bool found = GDALIdentifyDriverEx(path, GDAL_OF_VECTOR, formats, NULL) != NULL;
    kz_gdal_leave();
    return found;
}

/* Without it, GDAL reads a file's CRS as none. */
static bool check_database(kz_error *error) {
    OGRSpatialReferenceH crs = OSRNewSpatialReference(NULL);
    bool found = OSRImportFromEPSG(crs, 4326) == OGRERR_NONE;
    OSRRelease(crs);
    return found || kz_refuse(error,
                              "PROJ cannot read its database (%s). Activate the conda environment "
                              "that GDAL is from, or set PROJ_DATA (before PROJ 9.1, PROJ_LIB) to "
                              "the folder of its proj.db",
                              CPLGetLastErrorMsg());
}

/* A file that no driver takes is tried as a raster last, so its extension says what it was. */
static void explain_unread(const char *path, unsigned kind, kz_error *error) {
    if (CPLGetLastErrorNo() == KZ_GDAL_UNTRUSTED) {
        kz_error_set(error, KZ_BAD_INPUT, "%s cannot be read: %s", path, CPLGetLastErrorMsg());
        return;
    }
    const char *extension = path + kz_stem_length(path);
    bool vector = kind == GDAL_OF_VECTOR ||
                  kz_is_among(extension, ".shp|.gpkg|.geojson|.json|.kml|.kmz|.gpx|.fgb");
    kz_error_set(error, KZ_BAD_INPUT, "%s cannot be read (%s). If it is whole, save it as %s%s",
                 path, CPLGetLastErrorMsg(),
                 vector ? "a GeoPackage, shapefile or GeoJSON" : "a GeoTIFF, ASCII grid or netCDF",
                 kz_gdal_trusting() ? "" : ", or set " KZ_TRUST "=1 for GDAL's rarer formats");
    if (!kz_is_among(extension, ".zip|.kmz") || kz_gdal_is_address(path))
        return;
    char **members = VSIReadDir(CPLSPrintf("/vsizip/{%s}", path));
    if (!members)
        kz_error_set(
            error, KZ_BAD_INPUT,
            "%s is cut short or damaged: it is not a whole zip archive. Download or copy it again",
            path);
    CSLDestroy(members);
}

GDALDatasetH kz_gdal_open(const char *path, unsigned kind, kz_error *error) {
    bool trusting = kz_gdal_trusting();
    if (kz_gdal_is_address(path) ? !trusting : access(path, R_OK) != 0) {
        kz_error_set(error, KZ_BAD_INPUT, "%s: %s", path,
                     kz_gdal_is_address(path) ? "only local files are read. " KZ_TRUST_REMEDY
                                              : strerror(errno));
        return NULL;
    }
    kz_gdal_enter();
    /* The netCDF library takes more names for addresses than GDAL does, but no absolute path. */
    char *whole = kind == GDAL_OF_MULTIDIM_RASTER ? realpath(path, NULL) : NULL;
    GDALDatasetH dataset = NULL;
    if (check_database(error) &&
        !(dataset = kz_gdal_open_checked(whole ? whole : path, kind | GDAL_OF_VERBOSE_ERROR)))
        explain_unread(path, kind, error);
    free(whole);
    kz_gdal_leave();
    return dataset;
}

GDALDatasetH kz_gdal_wrap(const kz_grid *grid, float *values, kz_error *error) {
    kz_gdal_start();
    char pointer[64] = "DATAPOINTER=";
    CPLPrintPointer(pointer + strlen(pointer), values, 32);
    char *options[] = {pointer, NULL};
    double transform[] = {grid->west, grid->cell_width, 0, grid->north, 0, -grid->cell_height};
    GDALDatasetH dataset =
        GDALCreate(GDALGetDriverByName("MEM"), "", grid->cols, grid->rows, 0, GDT_Float32, NULL);
    if (dataset && GDALAddBand(dataset, GDT_Float32, options) == CE_None &&
        GDALSetRasterNoDataValue(GDALGetRasterBand(dataset, 1), NAN) == CE_None &&
        GDALSetGeoTransform(dataset, transform) == CE_None &&
        (!grid->crs || GDALSetProjection(dataset, grid->crs) == CE_None))
        return dataset;
    kz_error_set(error, KZ_FAILED, "GDAL cannot hold a map in memory: %s", CPLGetLastErrorMsg());
    if (dataset)
        GDALClose(dataset);
    return NULL;
}

OGRSpatialReferenceH kz_gdal_crs(const char *text, kz_error *error) {
    /* GDAL would fetch an address. WKT may quote one, but has a bracket before any slash. */
    bool address = text[strcspn(text, "/[")] == '/' && text[0] != '+';
    kz_gdal_enter();
    OGRSpatialReferenceH crs = OSRNewSpatialReference(NULL);
    if (address || OSRSetFromUserInput(crs, text) != OGRERR_NONE) {
        if (check_database(error))
            kz_error_set(
                error, KZ_BAD_INPUT,
                "\"%.200s\" is not a known CRS. Write a code such as \"EPSG:5070\", a PROJ "
                "string or WKT",
                text);
        OSRRelease(crs);
        crs = NULL;
    } else
        OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
    kz_gdal_leave();
    return crs;
}

bool kz_gdal_adopt_crs(kz_grid *grid, OGRSpatialReferenceH crs, kz_error *error) {
    kz_grid_free(grid);
    grid->metres_per_unit = !crs ? 1 : OSRIsGeographic(crs) ? 0 : OSRGetLinearUnits(crs, NULL);
    if (!crs || !(OSRIsGeographic(crs) || OSRIsProjected(crs)))
        return true;
    const char *const options[] = {"FORMAT=WKT2_2019", "MULTILINE=NO", NULL};
    char *text = NULL;
    if (OSRExportToWktEx(crs, &text, options) == OGRERR_NONE)
        grid->crs = strdup(text);
    CPLFree(text);
    return grid->crs || kz_refuse(error, "the CRS cannot be used: %s", CPLGetLastErrorMsg());
}
