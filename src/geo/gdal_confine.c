#include "geo/gdal_confine.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <gdal.h>
#include <ogr_srs_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *const confining_options[][2] = {
    {"GDAL_VRT_ENABLE_PYTHON", "NO"},
    /* A GeoPackage's views could call SpatiaLite, which fetches schemas and has its own PROJ, or
     * those of GDAL's functions that open a blob or a name in any format. */
    {"SPATIALITE_LOAD", "NO"},
    {"GPKG_DEBUG", "NO"},
    {"OGR_SQLITE_ALLOW_EXTERNAL_ACCESS", "NO"},
    {"LIBKML_EXTERNAL_STYLE", "NO"},
    /* GDAL's own worker threads would have none of these options. */
    {"GDAL_NUM_THREADS", "1"},
    {"VRT_NUM_THREADS", "1"},
    /* In case a name escapes gdal_open.c: /vsicurl/ and its like may open one file, which cannot
     * exist, and curl gives up on a proxy of an unknown scheme before it connects. */
    {"CPL_VSIL_CURL_ALLOWED_FILENAME", "none"},
    {"GDAL_HTTP_PROXY", "closed://localhost"},
    {"GDAL_HTTPS_PROXY", "closed://localhost"}};

/* What the host had on this thread. It is empty outside kz_gdal_enter and kz_gdal_leave. */
static _Thread_local struct {
    int depth;
    bool confined;
    char **options;
    CPLErr error_class;
    CPLErrorNum error_number;
    char *error_message;
} host;

bool kz_gdal_trusting(void) {
    const char *setting = getenv(KZ_TRUST);
    return setting && strcmp(setting, "1") == 0;
}

static void register_drivers(void) {
    if (GDALGetDriverCount() == 0)
        GDALAllRegister();
}

void kz_gdal_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_drivers);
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

/* PROJ can fetch while it merely parses a file's CRS, and GDAL has only one switch for all threads.
 * Where that is on, it is off for as long as any thread is confined. */
static void count_confined_threads(int change) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int threads;
    static bool switched_off;
    pthread_mutex_lock(&lock);
    threads += change;
    if (change > 0 && OSRGetPROJEnableNetwork()) {
        OSRSetPROJEnableNetwork(FALSE);
        switched_off = true;
    } else if (threads == 0 && switched_off) {
        OSRSetPROJEnableNetwork(TRUE);
        switched_off = false;
    }
    pthread_mutex_unlock(&lock);
}

static void confine_thread(void) {
    for (size_t i = 0; i < sizeof confining_options / sizeof *confining_options; i++)
        CPLSetThreadLocalConfigOption(confining_options[i][0], confining_options[i][1]);
    CPLHTTPPushFetchCallback(fetch_nothing, NULL);
    count_confined_threads(1);
}

void kz_gdal_enter(void) {
    if (host.depth++ == 0) {
        host.error_class = CPLGetLastErrorType();
        host.error_number = CPLGetLastErrorNo();
        host.error_message = CPLStrdup(CPLGetLastErrorMsg());
        host.options = CPLGetThreadLocalConfigOptions();
        CPLPushErrorHandler(CPLQuietErrorHandler);
        kz_gdal_start();
        /* Or GDAL leaves a file of its own beside the user's. */
        CPLSetThreadLocalConfigOption("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO");
        host.confined = !kz_gdal_trusting();
        if (host.confined)
            confine_thread();
    }
    CPLErrorReset();
}

void kz_gdal_leave(void) {
    if (--host.depth > 0)
        return;
    if (host.confined) {
        count_confined_threads(-1);
        CPLHTTPPopFetchCallback();
    }
    CPLPopErrorHandler();
    CPLSetThreadLocalConfigOptions((const char *const *)host.options);
    CPLErrorSetState(host.error_class, host.error_number, host.error_message);
    CSLDestroy(host.options);
    CPLFree(host.error_message);
    memset(&host, 0, sizeof host);
}
