/* netCDF variables and HDF5 datasets, which GDAL sees as arrays with coordinates. */
#include "base/text.h"
#include "io/raster/array_file.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 8 };

/* Whether the coordinate along its first dimension names it so. */
static bool is_bounds(GDALMDArrayH array) {
    size_t rank = 0;
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &rank);
    GDALMDArrayH axis = rank == 2 ? GDALDimensionGetIndexingVariable(*dimensions) : NULL;
    char text[256];
    const char *name = GDALMDArrayGetName(array);
    bool named = EQUAL(kz_array_text(axis, "bounds", text, sizeof text), name) ||
                 EQUAL(kz_array_text(axis, "climatology", text, sizeof text), name);
    kz_array_release(axis);
    GDALReleaseDimensions(dimensions, rank);
    return named || strstr(name, "bnds") || strstr(name, "bounds");
}

static bool is_map(const kz_array_file *file, const char *name) {
    GDALMDArrayH array = kz_array_open(file, name);
    bool map = array && GDALMDArrayGetDimensionCount(array) >= 2 && !is_bounds(array) &&
               CSLFindString((char **)kz_x_names, name) < 0 &&
               CSLFindString((char **)kz_y_names, name) < 0;
    kz_array_release(array);
    return map;
}

static bool choose_array(kz_array_file *file, const char *variable, kz_error *error) {
    file->array = variable ? kz_array_open(file, variable) : NULL;
    if (file->array)
        return true;
    char **names = GDALGroupGetMDArrayNames(file->root, NULL);
    char list[600] = "";
    int count = 0;
    for (char **name = names; name && *name; name++)
        if (is_map(file, *name)) {
            CPLStrlcat(list, count++ ? ", " : "", sizeof list);
            CPLStrlcat(list, *name, sizeof list);
        }
    CSLDestroy(names);
    if (variable)
        return kz_refuse(error, "it has no variable \"%s\". It holds: %s", variable,
                         count ? list : "no map at its top level");
    if (count == 0)
        return kz_refuse(error, "it holds no map at its top level. Give variable = \"group/name\"");
    file->array = count == 1 ? kz_array_open(file, list) : NULL;
    return file->array ||
           kz_refuse(error, "it holds several maps. Set variable to one of: %s", list);
}

/* 'X' or 'Y' by the dimension's name or what CF says of its coordinates; else 0. */
static char direction_of(GDALDimensionH dimension) {
    static const char *const signs[][3] = {
        {"axis", "X", "Y"},
        {"standard_name", "longitude|projection_x_coordinate|grid_longitude",
         "latitude|projection_y_coordinate|grid_latitude"},
        {"units", "degrees_east|degree_east|degrees_E|degree_E|degreesE|degreeE",
         "degrees_north|degree_north|degrees_N|degree_N|degreesN|degreeN"}};
    if (CSLFindString((char **)kz_x_names, GDALDimensionGetName(dimension)) >= 0)
        return 'X';
    if (CSLFindString((char **)kz_y_names, GDALDimensionGetName(dimension)) >= 0)
        return 'Y';
    GDALMDArrayH axis = GDALDimensionGetIndexingVariable(dimension);
    char direction = 0;
    for (size_t i = 0; !direction && i < sizeof signs / sizeof *signs; i++) {
        char text[64];
        kz_array_text(axis, signs[i][0], text, sizeof text);
        if (kz_is_among(text, signs[i][1]))
            direction = 'X';
        if (kz_is_among(text, signs[i][2]))
            direction = 'Y';
    }
    kz_array_release(axis);
    return direction;
}

static bool choose_dimensions(kz_array_file *file, kz_error *error) {
    const char *name = GDALMDArrayGetName(file->array);
    file->dimensions = GDALMDArrayGetDimensions(file->array, &file->rank);
    if (file->rank < 2 || file->rank > MOST_DIMENSIONS)
        return kz_refuse(error, "\"%s\" is no map: it has %zu dimensions", name, file->rank);
    int rank = (int)file->rank;
    file->x = file->y = file->band = file->expver = -1;
    for (int i = 0; i < rank; i++) {
        char direction = direction_of(file->dimensions[i]);
        if (direction == 'X')
            file->x = i;
        if (direction == 'Y')
            file->y = i;
    }
    if (file->x < 0 || file->y < 0) {
        file->x = rank - 1;
        file->y = rank - 2;
    }
    for (int i = 0; i < rank; i++) {
        size_t size = kz_array_size(file, i);
        if (size == 0 || size > 100000000)
            return kz_refuse(error, "a dimension of \"%s\" has the length %zu", name, size);
        if (EQUAL(GDALDimensionGetName(file->dimensions[i]), "expver") && i != file->x &&
            i != file->y)
            file->expver = i;
        if (i == file->x || i == file->y || i == file->expver || (size == 1 && file->band >= 0))
            continue;
        if (file->band >= 0 && kz_array_size(file, file->band) > 1)
            return kz_refuse(error, "\"%s\" varies along both %s and %s. Save one of them alone",
                             name, GDALDimensionGetName(file->dimensions[file->band]),
                             GDALDimensionGetName(file->dimensions[i]));
        file->band = i;
    }
    return true;
}

/* Columns that lie together in the file, into rows of `row_length` values. */
static bool read_block(const kz_array_file *file, int band, size_t expver, kz_raster_window window,
                       int row_length, double *values) {
    GUInt64 start[MOST_DIMENSIONS] = {0};
    size_t count[MOST_DIMENSIONS] = {1, 1, 1, 1, 1, 1, 1, 1};
    GPtrDiff_t stride[MOST_DIMENSIONS] = {0};
    if (file->band >= 0)
        start[file->band] = (GUInt64)band - 1;
    if (file->expver >= 0)
        start[file->expver] = expver;
    start[file->x] = (GUInt64)window.col;
    start[file->y] = (GUInt64)window.row;
    count[file->x] = (size_t)window.cols;
    count[file->y] = (size_t)window.rows;
    stride[file->x] = 1;
    stride[file->y] = row_length;
    bool in_order = file->y < file->x && row_length == window.cols;
    return window.cols == 0 ||
           GDALMDArrayRead(file->array, start, count, NULL, in_order ? NULL : stride, file->doubles,
                           values, NULL, 0);
}

static bool read_version(const kz_array_file *file, int band, size_t expver,
                         kz_raster_window window, double *values, kz_error *error) {
    int cols = (int)kz_array_size(file, file->x);
    kz_raster_window west = window;
    west.col = (window.col + file->west_col) % cols;
    west.cols = window.cols < cols - west.col ? window.cols : cols - west.col;
    kz_raster_window east = {window.row, 0, window.rows, window.cols - west.cols};
    if (!read_block(file, band, expver, west, window.cols, values) ||
        !read_block(file, band, expver, east, window.cols, values + west.cols))
        return kz_refuse(error, "it is damaged, or holds no numbers (%s)", CPLGetLastErrorMsg());
    size_t count = file->unsigned_count > 0 ? (size_t)window.rows * (size_t)window.cols : 0;
    for (size_t i = 0; i < count; i++)
        values[i] += values[i] < 0 ? file->unsigned_count : 0;
    return true;
}

static bool is_missing(const kz_coding *coding, double number) {
    for (int i = 0; i < KZ_NODATA_MARKS; i++)
        if (number == coding->nodata[i] || (float)number == (float)coding->nodata[i])
            return true;
    return !(number >= coding->lowest && number <= coding->highest &&
             fabs(number) < KZ_NO_DATA_BEYOND);
}

/* ERA5 keeps its final values under the first expver, and those of recent months under the next. */
static bool read_array(void *state, int band, kz_raster_window window, double *values,
                       kz_coding *coding, kz_error *error) {
    const kz_array_file *file = state;
    *coding = file->coding;
    bool ok = read_version(file, band, 0, window, values, error);
    if (!ok || file->expver < 0)
        return ok;
    size_t count = (size_t)window.rows * (size_t)window.cols;
    double *later = kz_allocate(count, sizeof *later, error);
    ok = later;
    for (size_t expver = 1; ok && expver < kz_array_size(file, file->expver); expver++) {
        ok = read_version(file, band, expver, window, later, error);
        for (size_t i = 0; i < count; i++)
            values[i] = is_missing(coding, values[i]) ? later[i] : values[i];
    }
    free(later);
    return ok;
}

static void close_array(void *state) {
    kz_array_file *file = state;
    if (file->dimensions)
        GDALReleaseDimensions(file->dimensions, file->rank);
    kz_array_release(file->array);
    if (file->root)
        GDALGroupRelease(file->root);
    if (file->dataset)
        GDALClose(file->dataset);
    GDALExtendedDataTypeRelease(file->doubles);
    free(file);
}

bool kz_open_array(const kz_raster_source *source, kz_raster_file *raster, const kz_notes *notes,
                   kz_error *error) {
    kz_array_file *file = kz_allocate(1, sizeof *file, error);
    if (!file)
        return false;
    *raster = (kz_raster_file){.state = file, .read = read_array, .close = close_array};
    file->as_in_0_1 = source->as_in_0_1;
    file->doubles = GDALExtendedDataTypeCreate(GDT_Float64);
    file->dataset = kz_gdal_open(source->path, GDAL_OF_MULTIDIM_RASTER, error);
    if (!file->dataset)
        return false;
    file->root = GDALDatasetGetRootGroup(file->dataset);
    if (!file->root)
        return kz_refuse(error, "it is damaged (%s)", CPLGetLastErrorMsg());
    if (!choose_array(file, source->variable, error) || !choose_dimensions(file, error))
        return false;
    raster->grid.rows = (int)kz_array_size(file, file->y);
    raster->grid.cols = (int)kz_array_size(file, file->x);
    raster->bands = file->band < 0 ? 1 : (int)kz_array_size(file, file->band);
    size_t rank = 0;
    GUInt64 *chunk = GDALMDArrayGetBlockSize(file->array, &rank);
    raster->block_rows = chunk ? (int)chunk[file->y] : 1;
    CPLFree(chunk);
    kz_array_read_time(file, &raster->time);
    char unit[32];
    raster->temperature_unit =
        kz_temperature_unit_named(kz_array_text(file->array, "units", unit, sizeof unit));
    return kz_array_read_coding(file, notes, error) &&
           kz_array_place(file, source->crs != NULL, raster, error);
}
