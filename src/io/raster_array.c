/* netCDF variables and HDF5 datasets, which GDAL sees as arrays with coordinates. */
#include "base/text.h"
#include "base/units.h"
#include "io/gdal.h"
#include "io/raster_file.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 8, TEXT = 4096 };

typedef struct {
    GDALDatasetH dataset;
    GDALGroupH root;
    GDALMDArrayH array;
    GDALExtendedDataTypeH doubles;
    GDALDimensionH *dimensions;
    size_t rank;
    int x, y, band; /* which dimension each is; there may be no `band` */
    kz_coding coding;
} array_file;

static const char *const x_names[] = {"x", "lon", "longitude", "easting", "rlon", NULL};
static const char *const y_names[] = {"y", "lat", "latitude", "northing", "rlat", NULL};

static void release(GDALMDArrayH array) {
    if (array)
        GDALMDArrayRelease(array);
}

static GDALMDArrayH open_named(const array_file *file, const char *name) {
    /* Cells that were never written hold netCDF's own fill. */
    char *options[] = {"USE_DEFAULT_FILL_AS_NODATA=YES", NULL};
    return *name ? GDALGroupOpenMDArrayFromFullname(
                       file->root, CPLSPrintf("/%s", name + (*name == '/')), options)
                 : NULL;
}

/* Empty if the array or the attribute is missing. */
static char *text_of(GDALMDArrayH array, const char *name, char *text, size_t size) {
    GDALAttributeH attribute = array ? GDALMDArrayGetAttribute(array, name) : NULL;
    const char *value = attribute ? GDALAttributeReadAsString(attribute) : NULL;
    CPLStrlcpy(text, value ? value : "", size);
    if (attribute)
        GDALAttributeRelease(attribute);
    return text;
}

static double number_of(GDALMDArrayH array, const char *name, size_t index, double otherwise) {
    GDALAttributeH attribute = GDALMDArrayGetAttribute(array, name);
    if (!attribute)
        return otherwise;
    size_t count = 0;
    double *values = GDALAttributeReadAsDoubleArray(attribute, &count);
    double value = values && index < count ? values[index] : otherwise;
    CPLFree(values);
    GDALAttributeRelease(attribute);
    return value;
}

/* All of an array of `rows` x `cols` values, or NULL. */
static double *values_of(const array_file *file, GDALMDArrayH array, size_t rows, size_t cols) {
    if (!array || GDALMDArrayGetDimensionCount(array) != (cols > 1 ? 2 : 1) ||
        GDALMDArrayGetTotalElementsCount(array) != rows * cols)
        return NULL;
    const GUInt64 start[2] = {0, 0};
    const size_t count[2] = {rows, cols};
    double *values = calloc(rows * cols, sizeof *values);
    if (values && GDALMDArrayRead(array, start, count, NULL, NULL, file->doubles, values, NULL, 0))
        return values;
    free(values);
    return NULL;
}

static bool is_map(const array_file *file, const char *name) {
    GDALMDArrayH array = open_named(file, name);
    bool map = array && GDALMDArrayGetDimensionCount(array) >= 2 && !strstr(name, "bnds") &&
               !strstr(name, "bounds") && CSLFindString((char **)x_names, name) < 0 &&
               CSLFindString((char **)y_names, name) < 0;
    release(array);
    return map;
}

static bool choose_array(array_file *file, const char *variable, kz_error *error) {
    file->array = variable ? open_named(file, variable) : NULL;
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
    file->array = count == 1 ? open_named(file, list) : NULL;
    return file->array ||
           kz_refuse(error, "it holds several maps. Set variable to one of: %s", list);
}

static size_t size_of(const array_file *file, int dimension) {
    return (size_t)GDALDimensionGetSize(file->dimensions[dimension]);
}

/* 'X' or 'Y' by the dimension's name or what CF says of its coordinates; else 0. */
static char direction_of(GDALDimensionH dimension) {
    static const char *const signs[][3] = {
        {"axis", "X", "Y"},
        {"standard_name", "longitude|projection_x_coordinate|grid_longitude",
         "latitude|projection_y_coordinate|grid_latitude"},
        {"units", "degrees_east|degree_east|degrees_E|degree_E|degreesE|degreeE",
         "degrees_north|degree_north|degrees_N|degree_N|degreesN|degreeN"}};
    if (CSLFindString((char **)x_names, GDALDimensionGetName(dimension)) >= 0)
        return 'X';
    if (CSLFindString((char **)y_names, GDALDimensionGetName(dimension)) >= 0)
        return 'Y';
    GDALMDArrayH axis = GDALDimensionGetIndexingVariable(dimension);
    char direction = 0;
    for (size_t i = 0; !direction && i < sizeof signs / sizeof *signs; i++) {
        char text[64];
        text_of(axis, signs[i][0], text, sizeof text);
        if (kz_is_among(text, signs[i][1]))
            direction = 'X';
        if (kz_is_among(text, signs[i][2]))
            direction = 'Y';
    }
    release(axis);
    return direction;
}

static bool choose_dimensions(array_file *file, kz_error *error) {
    const char *name = GDALMDArrayGetName(file->array);
    file->dimensions = GDALMDArrayGetDimensions(file->array, &file->rank);
    if (file->rank < 2 || file->rank > MOST_DIMENSIONS)
        return kz_refuse(error, "\"%s\" is no map: it has %zu dimensions", name, file->rank);
    int rank = (int)file->rank;
    file->x = file->y = file->band = -1;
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
        size_t size = size_of(file, i);
        if (size == 0 || size > 100000000)
            return kz_refuse(error, "a dimension of \"%s\" has the length %zu", name, size);
        if (i == file->x || i == file->y || (size == 1 && file->band >= 0))
            continue;
        if (file->band >= 0 && size_of(file, file->band) > 1)
            return kz_refuse(error, "\"%s\" varies along both %s and %s. Save one of them alone",
                             name, GDALDimensionGetName(file->dimensions[file->band]),
                             GDALDimensionGetName(file->dimensions[i]));
        file->band = i;
    }
    return true;
}

/* A dimension's coordinates; in plain HDF5, a dataset of the right length with a usual name. */
static GDALMDArrayH open_axis(const array_file *file, int dimension, const char *const *names) {
    GDALMDArrayH axis = GDALDimensionGetIndexingVariable(file->dimensions[dimension]);
    for (; !axis && *names; names++) {
        axis = open_named(file, *names);
        if (axis && GDALMDArrayGetTotalElementsCount(axis) != size_of(file, dimension)) {
            release(axis);
            axis = NULL;
        }
    }
    return axis;
}

typedef struct {
    double first, step; /* `step` is 0 for a single cell */
    char name[64], units[64];
} axis_rule;

/* Leaves `first` NaN if there are no coordinates. */
static bool read_axis(const array_file *file, int dimension, const char *const *names,
                      axis_rule *rule, kz_error *error) {
    size_t count = size_of(file, dimension);
    GDALMDArrayH axis = open_axis(file, dimension, names);
    double *values = values_of(file, axis, count, 1);
    *rule = (axis_rule){.first = values ? values[0] : NAN};
    text_of(axis, "units", rule->units, sizeof rule->units);
    CPLStrlcpy(rule->name, axis ? GDALMDArrayGetName(axis) : "", sizeof rule->name);
    release(axis);
    bool even = true;
    if (values && count > 1) {
        rule->step = (values[count - 1] - values[0]) / (double)(count - 1);
        for (size_t i = 0; i < count; i++)
            even &= fabs(values[i] - values[0] - (double)i * rule->step) < 0.05 * fabs(rule->step);
    }
    free(values);
    return even || kz_refuse(error,
                             "its coordinates \"%s\" are not evenly spaced. Put it on a "
                             "regular grid, with gdalwarp or cdo",
                             rule->name);
}

/* Of units like "km", "feet" or "1000 m"; 0 if they are no length. */
static double metres_in(const char *units) {
    double metres;
    if (EQUAL(units, "US_survey_foot") || EQUAL(units, "US_survey_feet"))
        return 1200.0 / 3937;
    bool known = isalpha((unsigned char)*units)
                     ? kz_parse_distance(CPLSPrintf("1 %s", units), &metres)
                     : kz_parse_distance(units, &metres);
    return known ? metres : 0;
}

static bool read_crs(const array_file *file, GDALMDArrayH mapping, const axis_rule *x,
                     kz_raster_file *raster, kz_error *error) {
    char text[TEXT];
    raster->unit_known = true;
    raster->axis_metres = metres_in(x->units);
    if (*text_of(mapping, "crs_wkt", text, TEXT) || *text_of(mapping, "spatial_ref", text, TEXT))
        return kz_grid_set_crs(&raster->grid, text, error);
    OGRSpatialReferenceH crs = GDALMDArrayGetSpatialRef(file->array);
    bool ok = kz_gdal_adopt_crs(&raster->grid, crs, error);
    if (crs) {
        OSRRelease(crs);
        return ok;
    }
    if (STARTS_WITH_CI(x->units, "degree") || STARTS_WITH_CI(x->name, "lon"))
        return kz_grid_set_crs(&raster->grid, KZ_LON_LAT, error);
    raster->unit_known = raster->axis_metres > 0;
    return ok;
}

static bool place(const array_file *file, bool has_crs, kz_raster_file *raster, kz_error *error) {
    axis_rule x;
    axis_rule y;
    if (!read_axis(file, file->x, x_names, &x, error) ||
        !read_axis(file, file->y, y_names, &y, error))
        return false;
    if (x.step < 0)
        return kz_refuse(error, "its columns run from east to west. Sort them by \"%s\"", x.name);
    char text[TEXT];
    text_of(file->array, "grid_mapping", text, TEXT);
    GDALMDArrayH mapping = open_named(file, *text ? text : "crs");
    /* One cell's coordinate does not give its size. */
    char **transform = CSLTokenizeString(text_of(mapping, "GeoTransform", text, TEXT));
    bool sized = CSLCount(transform) == 6;
    kz_grid *grid = &raster->grid;
    grid->cell_width = x.step != 0 ? x.step : sized ? CPLAtof(transform[1]) : fabs(y.step);
    grid->cell_height = fabs(y.step != 0 ? y.step : sized ? CPLAtof(transform[5]) : x.step);
    CSLDestroy(transform);
    raster->placed = !isnan(x.first + y.first) && grid->cell_width > 0;
    raster->south_first = y.step > 0;
    grid->west = x.first - grid->cell_width / 2;
    grid->north = y.first + fmax(y.step, 0) * (grid->rows - 1) + grid->cell_height / 2;
    bool ok = !raster->placed || read_crs(file, mapping, &x, raster, error);
    release(mapping);
    /* Degrees around a rotated pole must not pass for longitude and latitude. */
    if (ok && raster->placed && !has_crs && EQUAL(x.name, "rlon") &&
        !(grid->crs && strstr(grid->crs, "DERIVINGCONVERSION")))
        return kz_refuse(error, "its grid lies around a rotated pole that it does not state. Give "
                                "it a crs, or regrid it with cdo remapbil");
    return ok;
}

static void read_time(const array_file *file, kz_time_axis *time) {
    static const char *const names[] = {"time", NULL};
    size_t count = size_of(file, file->band);
    GDALMDArrayH axis = open_axis(file, file->band, names);
    if (strstr(text_of(axis, "units", time->units, sizeof time->units), " since ")) {
        char name[256];
        GDALMDArrayH bounds = open_named(file, text_of(axis, "bounds", name, sizeof name));
        text_of(axis, "calendar", time->calendar, sizeof time->calendar);
        time->climatology = *text_of(axis, "climatology", name, sizeof name);
        time->times = values_of(file, axis, count, 1);
        time->bounds = values_of(file, bounds, count, 2);
        release(bounds);
    }
    release(axis);
}

static void read_coding(array_file *file) {
    GDALMDArrayH array = file->array;
    kz_coding *coding = &file->coding;
    *coding = KZ_PLAIN_CODING;
    int has_fill = 0;
    double fill = GDALMDArrayGetNoDataValueAsDouble(array, &has_fill);
    coding->nodata[0] = has_fill ? fill : number_of(array, "_FillValue", 0, NAN);
    for (size_t i = 1; i < KZ_NODATA_MARKS; i++)
        coding->nodata[i] = number_of(array, "missing_value", i - 1, NAN);
    coding->scale = number_of(array, "scale_factor", 0, 1);
    coding->offset = number_of(array, "add_offset", 0, 0);
    /* Packed files disagree on whether the valid range is packed too. */
    if (coding->scale != 1 || coding->offset != 0)
        return;
    double lowest = number_of(array, "valid_range", 0, number_of(array, "valid_min", 0, -INFINITY));
    double highest = number_of(array, "valid_range", 1, number_of(array, "valid_max", 0, INFINITY));
    if (lowest < highest) {
        coding->lowest = lowest;
        coding->highest = highest;
    }
}

static bool read_array(void *state, int band, kz_raster_window window, double *values,
                       kz_coding *coding, kz_error *error) {
    const array_file *file = state;
    GUInt64 start[MOST_DIMENSIONS] = {0};
    size_t count[MOST_DIMENSIONS] = {1, 1, 1, 1, 1, 1, 1, 1};
    GPtrDiff_t stride[MOST_DIMENSIONS] = {0};
    if (file->band >= 0)
        start[file->band] = (GUInt64)band - 1;
    start[file->x] = (GUInt64)window.col;
    start[file->y] = (GUInt64)window.row;
    count[file->x] = (size_t)window.cols;
    count[file->y] = (size_t)window.rows;
    stride[file->x] = 1;
    stride[file->y] = window.cols;
    *coding = file->coding;
    return GDALMDArrayRead(file->array, start, count, NULL, file->y < file->x ? NULL : stride,
                           file->doubles, values, NULL, 0) ||
           kz_refuse(error, "it is damaged, or holds no numbers (%s)", CPLGetLastErrorMsg());
}

static void close_array(void *state) {
    array_file *file = state;
    if (file->dimensions)
        GDALReleaseDimensions(file->dimensions, file->rank);
    release(file->array);
    if (file->root)
        GDALGroupRelease(file->root);
    if (file->dataset)
        GDALClose(file->dataset);
    GDALExtendedDataTypeRelease(file->doubles);
    free(file);
}

bool kz_open_array(const kz_raster_source *source, kz_raster_file *raster, kz_error *error) {
    array_file *file = kz_allocate(1, sizeof *file, error);
    if (!file)
        return false;
    *raster = (kz_raster_file){.state = file, .read = read_array, .close = close_array};
    file->doubles = GDALExtendedDataTypeCreate(GDT_Float64);
    file->dataset = kz_gdal_open(source->path, GDAL_OF_MULTIDIM_RASTER, error);
    if (!file->dataset)
        return false;
    file->root = GDALDatasetGetRootGroup(file->dataset);
    if (!file->root)
        return kz_refuse(error, "it is damaged (%s)", CPLGetLastErrorMsg());
    if (!choose_array(file, source->variable, error) || !choose_dimensions(file, error))
        return false;
    raster->grid.rows = (int)size_of(file, file->y);
    raster->grid.cols = (int)size_of(file, file->x);
    raster->bands = file->band < 0 ? 1 : (int)size_of(file, file->band);
    size_t rank = 0;
    GUInt64 *chunk = GDALMDArrayGetBlockSize(file->array, &rank);
    raster->block_rows = chunk ? (int)chunk[file->y] : 1;
    CPLFree(chunk);
    if (!isnan(number_of(file->array, "missing_value", KZ_NODATA_MARKS - 1, NAN)))
        return kz_refuse(error, "its missing_value lists more than %d numbers. Save it with one",
                         KZ_NODATA_MARKS - 1);
    read_coding(file);
    if (file->band >= 0)
        read_time(file, &raster->time);
    return place(file, source->crs != NULL, raster, error);
}
