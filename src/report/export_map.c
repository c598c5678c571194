#include "base/calendar.h"
#include "geo/gdal.h"
#include "report/export.h"
#include "result/ensemble.h"
#include "result/values.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    GDALDataType type;
    double nodata;
} cell_format;

static const cell_format stored_formats[] = {
    [KZ_UINT8] = {GDT_Byte, UINT8_MAX},     [KZ_UINT16] = {GDT_UInt16, UINT16_MAX},
    [KZ_UINT32] = {GDT_UInt32, UINT32_MAX}, [KZ_INT16] = {GDT_Int16, INT16_MIN},
    [KZ_INT32] = {GDT_Int32, INT32_MIN},    [KZ_FLOAT32] = {GDT_Float32, NAN},
};

static bool cannot_write(const kz_temporary_file *temporary, kz_error *error) {
    return kz_fail(error, "cannot write %s: %s", temporary->target, CPLGetLastErrorMsg());
}

static void date_steps(const kz_exported_map *from, double *cells, size_t count) {
    const kz_result_header *header = &from->result->header;
    for (size_t i = 0; i < count; i++) {
        if (!(cells[i] >= 0)) {
            cells[i] = isnan(cells[i]) ? NAN : 0;
            continue;
        }
        kz_civil day = kz_civil_of(header->days[(int)fmin(round(cells[i]), header->steps)] - 1);
        cells[i] = from->form == KZ_AS_YEAR ? day.year : day.year * 1e4 + day.month * 100 + day.day;
    }
}

static bool fill_band(GDALRasterBandH band, const kz_exported_map *from, double nodata,
                      kz_error *error) {
    kz_result *result = from->result;
    const kz_result_map *map = from->map;
    const kz_grid *grid = &result->header.grid;
    int strip = kz_result_strip_rows(result);
    double *cells = kz_allocate((size_t)strip * (size_t)grid->cols, sizeof *cells, error);
    bool ok = cells;
    for (int first = 0; ok && first < grid->rows; first += strip) {
        int rows = grid->rows - first < strip ? grid->rows - first : strip;
        ok = kz_result_read_doubles(result, map, from->snapshot, first, rows, cells, error);
        if (ok && from->form != KZ_AS_STORED)
            date_steps(from, cells, (size_t)rows * (size_t)grid->cols);
        for (size_t cell = 0; cell < (size_t)rows * (size_t)grid->cols; cell++)
            cells[cell] = isnan(cells[cell]) ? nodata : cells[cell];
        ok = ok && (GDALRasterIO(band, GF_Write, 0, first, grid->cols, rows, cells, grid->cols,
                                 rows, GDT_Float64, 0, 0) == CE_None ||
                    kz_fail(error, "cannot hold %s: %s", map->name, CPLGetLastErrorMsg()));
    }
    free(cells);
    return ok;
}

/* The map as a dataset in memory, without its CRS. */
static GDALDatasetH load_map(const kz_exported_map *from, cell_format format, kz_error *error) {
    const kz_grid *grid = &from->result->header.grid;
    GDALDatasetH dataset =
        GDALCreate(kz_gdal_driver("MEM"), "", grid->cols, grid->rows, 1, format.type, NULL);
    if (!dataset) {
        kz_error_set(error, KZ_FAILED, "cannot hold %s: %s", from->map->name, CPLGetLastErrorMsg());
        return NULL;
    }
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    GDALSetRasterNoDataValue(band, format.nodata);
    GDALSetGeoTransform(
        dataset, (double[]){grid->west, grid->cell_width, 0, grid->north, 0, -grid->cell_height});
    if (fill_band(band, from, format.nodata, error))
        return dataset;
    GDALClose(dataset);
    return NULL;
}

/* GDAL keeps in a side file what the format cannot hold. An older map's would mislead. */
static void move_side_file(const kz_temporary_file *temporary, const char *temporary_side) {
    char side[PATH_MAX];
    snprintf(side, sizeof side, "%s.aux.xml", temporary->target);
    if (rename(temporary_side, side) != 0)
        remove(side);
}

static bool save_map(GDALDatasetH dataset, const char *driver, const char *const *options,
                     kz_temporary_file *temporary, kz_error *error) {
    char side[PATH_MAX];
    snprintf(side, sizeof side, "%s.aux.xml", temporary->path);
    CPLErrorReset();
    GDALDatasetH copy = GDALCreateCopy(kz_gdal_driver(driver), temporary->path, dataset, FALSE,
                                       (char **)options, NULL, NULL);
    if (copy)
        GDALClose(copy);
    bool ok = ((copy && CPLGetLastErrorType() < CE_Failure) || cannot_write(temporary, error)) &&
              kz_temporary_file_commit(temporary, error);
    if (ok)
        move_side_file(temporary, side);
    remove(side);
    return ok;
}

static kz_type type_of(const kz_exported_map *from) {
    return from->form == KZ_AS_STORED ? from->map->type : KZ_INT32;
}

static void label_map(GDALDatasetH dataset, const kz_exported_map *from) {
    const kz_result *result = from->result;
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    GDALSetDescription(band, from->map->name);
    if (from->form != KZ_AS_STORED)
        GDALSetRasterUnitType(band, from->form == KZ_AS_YEAR ? "year" : "YYYYMMDD");
    if (!from->map->timed)
        return;
    int step = result->snapshot_steps[from->snapshot];
    char date[KZ_RESULT_DATE_SIZE];
    GDALSetMetadataItem(dataset, "step", CPLSPrintf("%d", step), NULL);
    if (kz_result_date(result, step, date))
        GDALSetMetadataItem(dataset, "date", date, NULL);
}

bool kz_export_geotiff(const kz_exported_map *from, kz_temporary_file *temporary, kz_error *error) {
    static const char *const options[] = {"COMPRESS=DEFLATE", "TILED=YES", "BIGTIFF=IF_SAFER",
                                          NULL};
    const char *crs = from->result->header.grid.crs;
    kz_gdal_enter();
    GDALDatasetH dataset = load_map(from, stored_formats[type_of(from)], error);
    bool ok = dataset;
    if (dataset) {
        label_map(dataset, from);
        ok = (!crs || GDALSetProjection(dataset, crs) == CE_None ||
              cannot_write(temporary, error)) &&
             save_map(dataset, "GTiff", options, temporary, error);
        GDALClose(dataset);
    }
    kz_gdal_leave();
    return ok;
}

const char *kz_projection_path(const char *path, char *text, size_t size) {
    snprintf(text, size, "%s", CPLResetExtension(path, "prj"));
    return text;
}

static bool write_projection(const kz_temporary_file *temporary, const char *crs, kz_error *error) {
    static const char *const options[] = {"FORMAT=WKT1_ESRI", "MULTILINE=NO", NULL};
    OGRSpatialReferenceH reference = kz_gdal_crs(crs, error);
    char *lines[] = {NULL, NULL};
    bool ok = reference &&
              (OSRExportToWktEx(reference, &lines[0], options) == OGRERR_NONE ||
               kz_refuse(error, "a .prj file cannot hold this CRS; export a .tif")) &&
              (CSLSave(lines, temporary->path) == 1 || cannot_write(temporary, error));
    CPLFree(lines[0]);
    OSRRelease(reference);
    return ok;
}

bool kz_export_ascii(const kz_exported_map *from, kz_temporary_file *temporary,
                     kz_temporary_file *projection, kz_error *error) {
    /* Ten digits hold any count, and any float32. */
    static const char *const options[] = {"SIGNIFICANT_DIGITS=10", NULL};
    cell_format format = {type_of(from) == KZ_UINT32 ? GDT_Float64 : GDT_Int32, -9999};
    if (type_of(from) == KZ_FLOAT32)
        format.type = GDT_Float32;
    const char *crs = from->result->header.grid.crs;
    kz_gdal_enter();
    GDALDatasetH dataset = load_map(from, format, error);
    /* The name goes in a side file, and keeps steps from being scored as counts. */
    if (dataset && kz_is_arrival_map(from->map->name))
        label_map(dataset, from);
    bool ok = dataset && (!crs || write_projection(projection, crs, error)) &&
              save_map(dataset, "AAIGrid", options, temporary, error) &&
              (!crs || kz_temporary_file_commit(projection, error));
    if (ok && !crs)
        remove(projection->target);
    if (dataset)
        GDALClose(dataset);
    kz_gdal_leave();
    return ok;
}
