#include "io/gdal.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const raster_formats[] = {
    "GTiff", "HFA",   "RRASTER", "AIG", "EHdr", "ENVI",     "RST",         "SAGA", "GSAG",
    "GSBG",  "GS7BG", "GPKG",    "PNG", "GRIB", "PCRaster", "JP2OpenJPEG", "XYZ",  "GRASSASCIIGrid",
    NULL};
static const char *const array_formats[] = {"netCDF", "HDF5", NULL};
static const char *const vector_formats[] = {
    "ESRI Shapefile", "GPKG",        "GeoJSON", "GeoJSONSeq",
    "FlatGeobuf",     "OpenFileGDB", "KML",     "GPX",
    "MapInfo File",   "TopoJSON",    NULL};

void kz_gdal_enter(void) {
    CPLPushErrorHandler(CPLQuietErrorHandler);
    CPLErrorReset();
}

void kz_gdal_leave(void) {
    CPLPopErrorHandler();
}

static void register_formats(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, GDALAllRegister);
}

GDALDriverH kz_gdal_driver(const char *name) {
    register_formats();
    return GDALGetDriverByName(name);
}

GDALDatasetH kz_gdal_open(const char *path, unsigned kind, kz_error *error) {
    if (access(path, R_OK) != 0) {
        kz_error_set(error, KZ_BAD_INPUT, "%s: %s", path, strerror(errno));
        return NULL;
    }
    register_formats();
    const char *const *formats = kind == GDAL_OF_RASTER   ? raster_formats
                                 : kind == GDAL_OF_VECTOR ? vector_formats
                                                          : array_formats;
    GDALDatasetH dataset = GDALOpenEx(path, kind | GDAL_OF_VERBOSE_ERROR, formats, NULL, NULL);
    if (!dataset)
        kz_error_set(error, KZ_BAD_INPUT, "%s cannot be read (%s). If it is whole, save it as %s",
                     path, CPLGetLastErrorMsg(),
                     kind == GDAL_OF_VECTOR ? "a GeoPackage, shapefile or GeoJSON"
                                            : "a GeoTIFF, ASCII grid or netCDF");
    return dataset;
}

char **kz_gdal_files(const char *path) {
    kz_error ignored;
    kz_gdal_enter();
    GDALDatasetH dataset = kz_gdal_open(path, GDAL_OF_RASTER, &ignored);
    if (!dataset)
        dataset = kz_gdal_open(path, GDAL_OF_VECTOR, &ignored);
    char **files = dataset ? GDALGetFileList(dataset) : NULL;
    if (dataset)
        GDALClose(dataset);
    kz_gdal_leave();
    return files ? files : CSLAddString(CSLAddString(NULL, path), CPLResetExtension(path, "prj"));
}

GDALDatasetH kz_gdal_wrap(const kz_grid *grid, float *values, kz_error *error) {
    register_formats();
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
    OGRSpatialReferenceH crs = OSRNewSpatialReference(NULL);
    if (address || OSRSetFromUserInput(crs, text) != OGRERR_NONE) {
        kz_error_set(error, KZ_BAD_INPUT,
                     "\"%.200s\" is not a known CRS. Write a code such as \"EPSG:5070\", a PROJ "
                     "string or WKT",
                     text);
        OSRRelease(crs);
        return NULL;
    }
    OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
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
