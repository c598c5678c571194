#include "geo/gdal_confine.h"

#include "geo/gdal_guard.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <errno.h>
#include <gdal.h>
#include <ogr_srs_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

// clang-format off
static const char *const local_formats[] = {
    "GTiff", "VRT", "MEM", "AAIGrid", "GRASSASCIIGrid", "HFA", "RRASTER", "AIG", "EHdr", "ENVI",
    "RST", "SAGA", "GSAG", "GSBG", "GS7BG", "PNG", "JPEG", "GRIB", "PCRaster", "JP2OpenJPEG", "XYZ",
    "netCDF", "HDF5",
    "ESRI Shapefile", "GPKG", "GeoJSON", "GeoJSONSeq", "FlatGeobuf", "OpenFileGDB", "KML", "GPX",
    "LIBKML", "MapInfo File", "TopoJSON", "Memory", "XLSX", NULL};
// clang-format on

static const char *const local_file_systems[] = {"/vsimem/", "/vsizip/",     "/vsigzip/",
                                                 "/vsitar/", "/vsisubfile/", NULL};

bool kz_gdal_trusting(void) {
    const char *setting = getenv(KZ_TRUST);
    return setting && strcmp(setting, "1") == 0;
}

static void keep_local_formats(void) {
    /* Those that stay are registered again, behind the guard. */
    int count = GDALGetDriverCount();
    kz_gdal_register_guard();
    for (int i = 0; i < count; i++) {
        GDALDriverH driver = GDALGetDriver(0);
        GDALDeregisterDriver(driver);
        if (CSLFindString((char **)local_formats, GDALGetDriverShortName(driver)) < 0)
            GDALDestroyDriver(driver);
        else
            GDALRegisterDriver(driver);
    }
    /* The netCDF library fetches addresses by itself. It stays for arrays alone, and a format that
     * names other arrays goes. */
    GDALDriverH netcdf = GDALGetDriverByName("netCDF");
    if (netcdf) {
        GDALSetMetadataItem(netcdf, GDAL_DCAP_RASTER, NULL, NULL);
        GDALSetMetadataItem(netcdf, GDAL_DCAP_VECTOR, NULL, NULL);
    }
    GDALDriverH mosaic = GDALGetDriverByName("VRT");
    if (mosaic)
        GDALSetMetadataItem(mosaic, GDAL_DCAP_MULTIDIM_RASTER, NULL, NULL);
    /* This one would take a pointer from a file's name. */
    GDALSetMetadataItem(GDALGetDriverByName("MEM"), GDAL_DCAP_RASTER, NULL, NULL);
}

static int find_nothing(void *unused, const char *path, VSIStatBufL *status, int flags) {
    (void)unused, (void)path, (void)status, (void)flags;
    errno = EACCES;
    return -1;
}

static void *open_nothing(void *unused, const char *path, const char *mode) {
    (void)unused, (void)path, (void)mode;
    errno = EACCES;
    return NULL;
}

/* /vsicurl/ and its like become empty. GDAL keeps the prefixes, and forgets to free what it had. */
static void keep_local_file_systems(void) {
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable();
#endif
    VSIFilesystemPluginCallbacksStruct *empty = VSIAllocFilesystemPluginCallbacksStruct();
    empty->stat = find_nothing;
    empty->open = open_nothing;
    char **prefixes = CSLAddString(VSIGetFileSystemsPrefixes(), "/vsicurl?");
    for (char **prefix = prefixes; *prefix; prefix++)
        if (CSLFindString((char **)local_file_systems, *prefix) < 0)
            VSIInstallPluginHandler(*prefix, empty);
    VSIFreeFilesystemPluginCallbacksStruct(empty);
#ifdef __SANITIZE_ADDRESS__
    __lsan_enable();
#endif
}

static CPLHTTPResult *fetch_nothing(const char *address, CSLConstList options,
                                    GDALProgressFunc progress, void *progress_state,
                                    CPLHTTPFetchWriteFunc write, void *write_state, void *unused) {
    (void)address, (void)options, (void)progress, (void)progress_state;
    (void)write, (void)write_state, (void)unused;
    CPLHTTPResult *result = CPLCalloc(1, sizeof *result);
    result->nStatus = 1;
    result->pszErrBuf = CPLStrdup("the network is closed to input files");
    return result;
}

static void start(void) {
    if (kz_gdal_trusting()) {
        GDALAllRegister();
        return;
    }
    keep_local_file_systems();
    GDALAllRegister();
    keep_local_formats();
    CPLHTTPSetFetchCallback(fetch_nothing, NULL);
    /* For every thread, whatever PROJ_NETWORK and proj.ini say. */
    OSRSetPROJEnableNetwork(FALSE);
    /* A GeoPackage's views could call SpatiaLite, which fetches schemas and has its own PROJ. */
    CPLSetConfigOption("SPATIALITE_LOAD", "NO");
    CPLSetConfigOption("GDAL_VRT_ENABLE_PYTHON", "NO");
}

void kz_gdal_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}
