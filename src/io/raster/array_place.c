/* Where a netCDF variable or HDF5 dataset lies: its coordinates and CRS. */
#include "base/text.h"
#include "base/units.h"
#include "io/raster/array_file.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT = 4096 };

typedef struct {
    double first, step; /* `step` is 0 for a single cell */
    size_t start;       /* the cell that is `first` */
    char name[64], units[64];
} axis_rule;

static bool is_in_degrees(const axis_rule *rule) {
    return STARTS_WITH_CI(rule->units, "degree") || STARTS_WITH_CI(rule->name, "lon");
}

/* Whether the values are even from the rule's start round to the cell before it. Longitudes may
 * `wrap` from 360 to 0, or from 180 to -180. */
static bool fit_step(const double *values, size_t count, bool wrap, axis_rule *rule) {
    if (count < 2)
        return true;
    double first = values[rule->start];
    double last = values[(rule->start + count - 1) % count];
    rule->step = (last - first + (wrap && last < first ? 360 : 0)) / (double)(count - 1);
    rule->first = wrap && first >= 180 ? first - 360 : first;
    for (size_t i = 0; i < count; i++) {
        double miss = values[(rule->start + i) % count] - first - (double)i * rule->step;
        if (!(fabs(wrap ? remainder(miss, 360) : miss) < 0.05 * fabs(rule->step)))
            return false;
    }
    return true;
}

/* A cut across the meridian from a file of 0 to 360 may keep its order: 0, 1, 358, 359. */
static size_t after_widest_gap(const double *values, size_t count) {
    size_t found = 1;
    for (size_t i = 2; i < count; i++)
        if (values[i] - values[i - 1] > values[found] - values[found - 1])
            found = i;
    return found;
}

/* Leaves `first` NaN if there are no coordinates. */
static bool read_axis(const kz_array_file *file, int dimension, const char *const *names,
                      axis_rule *rule, kz_error *error) {
    size_t count = kz_array_size(file, dimension);
    GDALMDArrayH axis = kz_array_axis(file, dimension, names);
    bool is_list = axis && GDALMDArrayGetDimensionCount(axis) == 1;
    double *values = is_list ? kz_array_values(file, axis, count) : NULL;
    double scale = kz_array_number(axis, "scale_factor", 0, 1);
    double offset = kz_array_number(axis, "add_offset", 0, 0);
    for (size_t i = 0; values && i < count; i++)
        values[i] = values[i] * scale + offset;
    *rule = (axis_rule){.first = values ? values[0] : NAN};
    kz_array_text(axis, "units", rule->units, sizeof rule->units);
    CPLStrlcpy(rule->name, axis ? GDALMDArrayGetName(axis) : "", sizeof rule->name);
    kz_array_release(axis);
    bool even = !values || fit_step(values, count, false, rule);
    /* Two longitudes are even either way round, and mean the short way. */
    if (values && (!even || fabs(rule->step) > 180) && dimension == file->x &&
        is_in_degrees(rule)) {
        even = fit_step(values, count, true, rule) && rule->step < 180;
        rule->start = even ? 0 : after_widest_gap(values, count);
        even = even || fit_step(values, count, true, rule);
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

/* CF gives them in the unit of the axes, and GDAL takes some units for metres. */
static void set_false_origin(OGRSpatialReferenceH crs, GDALMDArrayH mapping, double axis_metres) {
    double east = kz_array_number(mapping, "false_easting", 0, 0);
    double north = kz_array_number(mapping, "false_northing", 0, 0);
    if (!crs || !OSRIsProjected(crs) || axis_metres == 0 || (east == 0 && north == 0))
        return;
    /* Some files give metres beside axes in km. No real origin lies that far away. */
    double metres = fmax(fabs(east), fabs(north)) * axis_metres > 65e6 ? 1 : axis_metres;
    if (metres == 1 && OSRGetLinearUnits(crs, NULL) == 1)
        return;
    OSRSetNormProjParm(crs, SRS_PP_FALSE_EASTING, east * metres);
    OSRSetNormProjParm(crs, SRS_PP_FALSE_NORTHING, north * metres);
}

/* The first of these attributes that the mapping or the variable has. */
static bool find_text(const kz_array_file *file, GDALMDArrayH mapping, const char *const *names,
                      char text[TEXT]) {
    for (; *names; names++)
        if (*kz_array_text(mapping, *names, text, TEXT) ||
            *kz_array_text(file->array, *names, text, TEXT))
            return true;
    return false;
}

static bool read_crs(const kz_array_file *file, GDALMDArrayH mapping, const axis_rule *x,
                     kz_raster_file *raster, kz_error *error) {
    static const char *const standard[] = {"crs_wkt", "spatial_ref", NULL};
    /* As ArcGIS, R and weather services write it. */
    static const char *const customary[] = {"esri_pe_string", "proj4",     "proj4string",
                                            "proj4_params",   "proj4text", NULL};
    char text[TEXT];
    raster->unit_known = true;
    raster->axis_metres = metres_in(x->units);
    if (find_text(file, mapping, standard, text))
        return kz_grid_set_crs(&raster->grid, text, error);
    OGRSpatialReferenceH crs = GDALMDArrayGetSpatialRef(file->array);
    if (!file->as_in_0_1)
        set_false_origin(crs, mapping, raster->axis_metres);
    bool ok = kz_gdal_adopt_crs(&raster->grid, crs, error);
    bool projected = crs && OSRIsProjected(crs);
    bool found = crs;
    if (crs)
        OSRRelease(crs);
    if (!ok || projected)
        return ok;
    if (is_in_degrees(x))
        return found || kz_grid_set_crs(&raster->grid, KZ_LON_LAT, error);
    if (!file->as_in_0_1 && find_text(file, mapping, customary, text) &&
        kz_grid_set_crs(&raster->grid, text, &(kz_error){0}))
        return true;
    /* Of a projection that GDAL does not know, it keeps the ellipsoid, as if for degrees. */
    raster->unknown_projection =
        !kz_is_among(kz_array_text(mapping, "grid_mapping_name", text, TEXT),
                     "|latitude_longitude|rotated_latitude_longitude");
    raster->unit_known = found || raster->axis_metres > 0;
    return !raster->unknown_projection || kz_gdal_adopt_crs(&raster->grid, NULL, error);
}

static bool has_latitude_of_each_cell(const kz_array_file *file) {
    char text[TEXT];
    char **names = CSLTokenizeString(kz_array_text(file->array, "coordinates", text, TEXT));
    bool found = false;
    for (char **name = names; *name; name++) {
        GDALMDArrayH array = kz_array_open(file, *name);
        found |= STARTS_WITH_CI(kz_array_text(array, "units", text, TEXT), "degree") &&
                 GDALMDArrayGetDimensionCount(array) >= 2;
        kz_array_release(array);
    }
    CSLDestroy(names);
    return found;
}

bool kz_array_place(kz_array_file *file, bool has_crs, kz_raster_file *raster, kz_error *error) {
    axis_rule x;
    axis_rule y;
    if (!read_axis(file, file->x, kz_x_names, &x, error) ||
        !read_axis(file, file->y, kz_y_names, &y, error))
        return false;
    if (x.step < 0)
        return kz_refuse(error, "its columns run from east to west. Sort them by \"%s\"", x.name);
    char text[TEXT];
    kz_array_text(file->array, "grid_mapping", text, TEXT);
    /* The long form is "crs: x y". */
    text[strcspn(text, ":")] = '\0';
    GDALMDArrayH mapping = kz_array_open(file, *text ? text : "crs");
    /* One cell's coordinate does not give its size. */
    char **transform = CSLTokenizeString(kz_array_text(mapping, "GeoTransform", text, TEXT));
    bool sized = CSLCount(transform) == 6;
    kz_grid *grid = &raster->grid;
    grid->cell_width = x.step != 0 ? x.step : sized ? CPLAtof(transform[1]) : fabs(y.step);
    grid->cell_height = fabs(y.step != 0 ? y.step : sized ? CPLAtof(transform[5]) : x.step);
    CSLDestroy(transform);
    raster->placed = !isnan(x.first + y.first) && grid->cell_width > 0;
    raster->curvilinear = has_latitude_of_each_cell(file) && metres_in(x.units) == 0;
    file->west_col = (int)x.start;
    raster->south_first = y.step > 0;
    grid->west = x.first - grid->cell_width / 2;
    grid->north = y.first + fmax(y.step, 0) * (grid->rows - 1) + grid->cell_height / 2;
    bool ok = !raster->placed || read_crs(file, mapping, &x, raster, error);
    kz_array_release(mapping);
    /* Degrees around a rotated pole must not pass for longitude and latitude. */
    if (ok && raster->placed && !has_crs && EQUAL(x.name, "rlon") &&
        !(grid->crs && strstr(grid->crs, "DERIVINGCONVERSION")))
        return kz_refuse(error, "its grid lies around a rotated pole that it does not state. Give "
                                "it a crs, or regrid it with cdo remapbil");
    return ok;
}
