/* A program that uses GDAL itself finds it unchanged while kudzu reads maps, and afterwards. */
#include "support/inputs.h"
#include "support/testing.h"

#include "kudzu.h"

#include <arpa/inet.h>
#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <gdal.h>
#include <ogr_srs_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    GDALDatasetH map; /* opened before kudzu starts */
    int server, port;
    atomic_int requests, errors;
    int attempts;
    char *meanwhile; /* what another thread saw while kudzu read a map */
} host;

static void *serve(void *context) {
    static const char reply[] = "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n";
    host *self = context;
    for (int client; (client = accept(self->server, NULL, NULL)) >= 0; close(client)) {
        char request[4096];
        self->requests += read(client, request, sizeof request) > 0;
        send(client, reply, strlen(reply), MSG_NOSIGNAL);
    }
    return NULL;
}

static void listen_on_localhost(host *self) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    self->server = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(self->server, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(self->server, 8), 0);
    assert_int_equal(getsockname(self->server, (struct sockaddr *)&address, &size), 0);
    self->port = ntohs(address.sin_port);
}

static void count_error(CPLErr level, CPLErrorNum number, const char *message) {
    (void)level, (void)number;
    ((host *)CPLGetErrorHandlerUserData())->errors += strcmp(message, "the host's own") == 0;
}

static void print_list(FILE *text, char **list) {
    for (char **each = list; each && *each; each++)
        fprintf(text, "%s\n", *each);
    CSLDestroy(list);
}

static void try_network(host *self, FILE *text) {
    char name[100];
    snprintf(name, sizeof name, "/vsicurl/http://127.0.0.1:%d/%d/a.tif", self->port,
             self->attempts++);
    int before = self->requests;
    VSILFILE *file = VSIFOpenL(name, "rb");
    if (file)
        VSIFCloseL(file);
    fprintf(text, "/vsicurl/ connects: %d\n", self->requests > before);
    before = self->requests;
    CPLHTTPDestroyResult(CPLHTTPFetch(name + strlen("/vsicurl/"), NULL));
    fprintf(text, "fetching connects: %d\n", self->requests > before);
}

/* All that this thread can tell of GDAL's state, as text. The caller frees it. */
static void *describe_gdal(void *context) {
    static const char *const capabilities[] = {GDAL_DCAP_RASTER, GDAL_DCAP_VECTOR,
                                               GDAL_DCAP_MULTIDIM_RASTER};
    host *self = context;
    char *all = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&all, &size);
    for (int i = 0; i < GDALGetDriverCount(); i++) {
        GDALDriverH driver = GDALGetDriver(i);
        fprintf(text, "\n%p %s ", driver, GDALGetDriverShortName(driver));
        for (size_t j = 0; j < COUNT_OF(capabilities); j++)
            fputc(GDALGetMetadataItem(driver, capabilities[j], NULL) ? '1' : '0', text);
    }
    print_list(text, VSIGetFileSystemsPrefixes());
    print_list(text, CPLGetConfigOptions());
    try_network(self, text);
    int before = self->errors;
    CPLError(CE_Warning, CPLE_AppDefined, "the host's own");
    fprintf(text, "errors heard: %d\n", self->errors - before);
    unsigned char cell = 0;
    GDALRasterBandH band = GDALGetRasterBand(self->map, 1);
    GDALFlushRasterCache(band);
    if (GDALRasterIO(band, GF_Read, 0, 0, 1, 1, &cell, 1, 1, GDT_Byte, 0, 0) == CE_None)
        fprintf(text, "cell: %d\n", cell);
    fclose(text);
    return all;
}

/* This note is given while the map is open. */
static void look_meanwhile(void *context, int is_warning, const char *message) {
    (void)is_warning;
    host *self = context;
    pthread_t other;
    if (strstr(message, "is warped") && !self->meanwhile &&
        pthread_create(&other, NULL, describe_gdal, self) == 0)
        pthread_join(other, (void **)&self->meanwhile);
}

/* A GIF, which is none of the formats that kudzu reads, and the same as a GeoTIFF. */
static GDALDatasetH write_maps(void) {
    GDALDatasetH map = GDALCreate(GDALGetDriverByName("GTiff"), "a.tif", 4, 4, 1, GDT_Byte, NULL);
    GDALFillRaster(GDALGetRasterBand(map, 1), 7, 0);
    GDALClose(GDALCreateCopy(GDALGetDriverByName("GIF"), "a.gif", map, 0, NULL, NULL, NULL));
    GDALSetGeoTransform(map, (double[]){0, 100, 0, 400, 0, -100});
    GDALClose(map);
    return GDALOpen("a.gif", GA_ReadOnly);
}

static kudzu_status open_scenario(host *self, const char *map) {
    kudzu_run *run = kudzu_new();
    kudzu_listen(run, look_meanwhile, self);
    assert_int_equal(kudzu_choose_backend(run, "cpu", 0, 2), KUDZU_OK);
    write_text("s.cfg", CPLSPrintf("grid = { cell_size = 200; }; time = { steps = 1; };\n"
                                   "layers = { a = { file = \"%s\"; crs = \"EPSG:5070\"; }; };",
                                   map));
    kudzu_status status = kudzu_open(run, "s.cfg");
    kudzu_free(run);
    return status;
}

static void gdal_is_the_same_before_during_and_after(void **state) {
    (void)state;
    setenv("no_proxy", "*", 1);
    unsetenv("KUDZU_TRUST_FILES");
    host self = {0};
    pthread_t server;
    listen_on_localhost(&self);
    assert_int_equal(pthread_create(&server, NULL, serve, &self), 0);
    GDALAllRegister();
    GDALDriverH unwanted = GDALGetDriverByName("BMP");
    GDALDeregisterDriver(unwanted);
    GDALDestroyDriver(unwanted);
    CPLSetErrorHandlerEx(count_error, &self);
    CPLSetConfigOption("GDAL_VRT_ENABLE_PYTHON", "YES");
    CPLSetThreadLocalConfigOption("SPATIALITE_LOAD", "YES");
    OSRSetPROJEnableNetwork(TRUE);
    self.map = write_maps();
    char *before = describe_gdal(&self);
    assert_contains(before,
                    "/vsicurl/ connects: 1\nfetching connects: 1\nerrors heard: 1\ncell: 7");

    assert_int_equal(open_scenario(&self, "a.tif"), KUDZU_OK);
    assert_int_equal(open_scenario(&self, "a.gif"), KUDZU_BAD_INPUT);

    assert_string_equal(CPLGetLastErrorMsg(), "the host's own");
    assert_true(OSRGetPROJEnableNetwork());
    char **options = CPLGetThreadLocalConfigOptions();
    assert_int_equal(CSLCount(options), 1);
    assert_string_equal(options[0], "SPATIALITE_LOAD=YES");
    char *after = describe_gdal(&self);
    assert_non_null(self.meanwhile);
    assert_string_equal(self.meanwhile, before);
    assert_string_equal(after, before);

    CSLDestroy(options);
    free(before);
    free(self.meanwhile);
    free(after);
    GDALClose(self.map);
    CPLSetErrorHandler(CPLDefaultErrorHandler);
    shutdown(self.server, SHUT_RDWR);
    pthread_join(server, NULL);
    close(self.server);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gdal_is_the_same_before_during_and_after)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
