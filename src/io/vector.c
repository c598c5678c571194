#include "io/vector.h"

#include "base/units.h"
#include "io/vector_features.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <math.h>
#include <ogr_api.h>
#include <stdlib.h>

/* Cells are burned with the index of a part, which a float must hold. */
enum { MOST_PARTS = 1 << 24 };

void kz_features_free(kz_features *file) {
    for (kz_shapes *list = file->by_dimension; list < file->by_dimension + 3; list++) {
        for (size_t i = 0; i < list->count; i++)
            OGR_G_DestroyGeometry(list->shapes[i]);
        free(list->shapes);
        free(list->parts);
    }
    free(file->parts);
    kz_way_free(file->way);
    if (file->dataset)
        GDALClose(file->dataset);
    kz_grid_free(&file->extent);
}

static bool choose_layer(kz_features *file, const kz_vector_source *source, kz_error *error) {
    int count = GDALDatasetGetLayerCount(file->dataset);
    if (source->layer)
        file->layer = GDALDatasetGetLayerByName(file->dataset, source->layer);
    else if (count == 1)
        file->layer = GDALDatasetGetLayer(file->dataset, 0);
    char list[600] = "";
    for (int i = 0; !file->layer && i < count; i++) {
        CPLStrlcat(list, i ? ", " : "", sizeof list);
        CPLStrlcat(list, OGR_L_GetName(GDALDatasetGetLayer(file->dataset, i)), sizeof list);
    }
    return file->layer ||
           kz_refuse(error, "%s: set variable to one of its layers: %s", source->path, list);
}

static bool choose_field(kz_features *file, const kz_vector_source *source, kz_error *error) {
    OGRFeatureDefnH fields = OGR_L_GetLayerDefn(file->layer);
    file->field = source->field ? OGR_FD_GetFieldIndex(fields, source->field) : -1;
    if (!source->field || file->field >= 0)
        return true;
    char list[600] = "";
    for (int i = 0; i < OGR_FD_GetFieldCount(fields); i++) {
        CPLStrlcat(list, i ? ", " : "", sizeof list);
        CPLStrlcat(list, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(fields, i)), sizeof list);
    }
    return kz_refuse(error, "%s has no attribute \"%s\". It has: %s", source->path, source->field,
                     *list ? list : "none");
}

static bool open_features(kz_features *file, const kz_vector_source *source, kz_error *error) {
    file->dataset = kz_gdal_open(source->path, GDAL_OF_VECTOR, error);
    if (!file->dataset || !choose_layer(file, source, error) || !choose_field(file, source, error))
        return false;
    OGREnvelope box;
    if (OGR_L_GetExtent(file->layer, &box, TRUE) != OGRERR_NONE)
        return kz_refuse(error, "%s holds no points, lines or polygons", source->path);
    file->extent =
        (kz_grid){1, 1, box.MinX, box.MaxY, box.MaxX - box.MinX, box.MaxY - box.MinY, 1, NULL};
    return source->crs ? kz_grid_set_crs(&file->extent, source->crs, error)
                       : kz_gdal_adopt_crs(&file->extent, OGR_L_GetSpatialRef(file->layer), error);
}

static bool find_way(kz_features *file, const char *path, const kz_grid *grid,
                     const kz_notes *notes, kz_error *error) {
    const kz_grid *own = &file->extent;
    bool fit_degrees = own->west >= -181 && own->west + own->cell_width <= 361 &&
                       own->north <= 91 && own->north - own->cell_height >= -91;
    bool said_degrees = own->metres_per_unit == 0;
    /* GeoJSON without a CRS claims to be in degrees, whatever it holds. */
    if (said_degrees && !fit_degrees && grid->crs)
        return kz_refuse(error,
                         "%s claims to be in degrees, but reaches (%.10g, %.10g). Give it its crs",
                         path, own->west, own->north);
    if (said_degrees && fit_degrees && !grid->crs)
        return kz_refuse(error,
                         "%s is in degrees, and the grid has no CRS. Give the grid's layer a "
                         "crs, or this file crs = \"metres\"",
                         path);
    if (!own->crs && grid->crs && fit_degrees)
        return kz_refuse(error,
                         "%s has no CRS, and (%g, %g) looks like degrees. Give it a crs, such "
                         "as \"" KZ_LON_LAT "\"",
                         path, own->west, own->north);
    if (!own->crs && grid->crs)
        kz_note(notes, KZ_NOTE, "%s has no CRS, and is taken to have the grid's", path);
    if (!own->crs || !grid->crs || kz_grid_way(own, grid, &file->way, error))
        return true;
    kz_error_prefix(error, "%s", path);
    return false;
}

static bool make_room(kz_shapes *list, kz_error *error) {
    if (list->count < list->room)
        return true;
    list->room = 2 * list->room + 64;
    OGRGeometryH *shapes = realloc(list->shapes, list->room * sizeof *shapes);
    list->shapes = shapes ? shapes : list->shapes;
    double *parts = realloc(list->parts, list->room * sizeof *parts);
    list->parts = parts ? parts : list->parts;
    return (shapes && parts) || kz_fail(error, "out of memory for %zu features", list->room);
}

static bool make_room_for_part(kz_features *file, kz_error *error) {
    if (file->part_count == MOST_PARTS)
        return kz_refuse(error, "it has more than %d shapes; clip it to the map", MOST_PARTS);
    if (file->part_count < file->part_room)
        return true;
    file->part_room = 2 * file->part_room + 64;
    kz_part *parts = realloc(file->parts, file->part_room * sizeof *parts);
    file->parts = parts ? parts : file->parts;
    return parts || kz_fail(error, "out of memory for %zu features", file->part_room);
}

/* An edge that is straight in the file, such as a border along a parallel, bends on the grid. */
static bool carry_to_grid(const kz_features *file, OGRGeometryH shape) {
    enum { STRAIGHT_METRES = 2000, DEGREE_METRES = 111000, MOST_PIECES = 10000 };
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    double unit = file->extent.metres_per_unit;
    double size = hypot(box.MaxX - box.MinX, box.MaxY - box.MinY);
    double straight = STRAIGHT_METRES / (unit > 0 ? unit : DEGREE_METRES);
    /* An edge from 179 to -179 is meant to go the short way. */
    bool crosses_seam = unit == 0 && box.MaxX - box.MinX > 180;
    if (size > straight && !crosses_seam)
        OGR_G_Segmentize(shape, fmax(straight, size / MOST_PIECES));
    return OGR_G_Transform(shape, (OGRCoordinateTransformationH)file->way) == OGRERR_NONE;
}

static bool add_shape(kz_features *file, OGRGeometryH shape, kz_part part, kz_error *error) {
    if (OGR_GT_IsSubClassOf(wkbFlatten(OGR_G_GetGeometryType(shape)), wkbGeometryCollection)) {
        for (int i = 0; i < OGR_G_GetGeometryCount(shape); i++)
            if (!add_shape(file, OGR_G_GetGeometryRef(shape, i), part, error))
                return false;
        return true;
    }
    int dimension = OGR_G_GetDimension(shape);
    if (OGR_G_IsEmpty(shape) || (dimension == 1 && OGR_G_Length(shape) == 0))
        return true;
    kz_shapes *list = &file->by_dimension[dimension];
    if (!make_room(list, error) || !make_room_for_part(file, error))
        return false;
    OGRGeometryH copy = OGR_G_GetLinearGeometry(shape, 0, NULL);
    if (!copy || (file->way && !carry_to_grid(file, copy))) {
        OGR_G_DestroyGeometry(copy);
        file->dropped++;
        return true;
    }
    list->shapes[list->count] = copy;
    list->parts[list->count++] = (double)file->part_count;
    part.dimension = dimension;
    file->parts[file->part_count++] = part;
    return true;
}

static bool add_feature(kz_features *file, const kz_vector_source *source, OGRFeatureH feature,
                        kz_error *error) {
    OGRGeometryH shape = OGR_F_GetGeometryRef(feature);
    double value = source->legend ? source->legend->burn : 1;
    if (!shape || (file->field >= 0 && !OGR_F_IsFieldSetAndNotNull(feature, file->field))) {
        file->dropped++;
        return true;
    }
    if (file->field >= 0) {
        const char *text = OGR_F_GetFieldAsString(feature, file->field);
        if (!kz_parse_number(text, &value))
            return kz_refuse(error,
                             "%s: %s of feature %lld is \"%s\", which is not a number. Name an "
                             "attribute that holds numeric codes, or add one to the file, as with "
                             "$id in QGIS's field calculator",
                             source->path, source->field, (long long)OGR_F_GetFID(feature), text);
    }
    if (source->legend)
        source->legend->recode(source->legend->rules, &value, 1);
    return add_shape(file, shape,
                     (kz_part){.feature = OGR_F_GetFID(feature), .value = (float)value}, error);
}

bool kz_features_read(kz_features *file, const kz_vector_source *source, const kz_grid *grid,
                      const kz_notes *notes, kz_error *error) {
    bool ok =
        open_features(file, source, error) && find_way(file, source->path, grid, notes, error);
    if (ok)
        OGR_L_ResetReading(file->layer);
    while (ok) {
        CPLErrorReset();
        OGRFeatureH feature = OGR_L_GetNextFeature(file->layer);
        if (CPLGetLastErrorType() == CE_Failure)
            ok = kz_refuse(error, "%s is damaged (%s)", source->path, CPLGetLastErrorMsg());
        if (!feature)
            break;
        ok = ok && add_feature(file, source, feature, error);
        OGR_F_Destroy(feature);
    }
    if (ok && file->dropped)
        kz_note(notes, KZ_NOTE,
                "%s: %zu features are left out, having no shape, no value or no place "
                "in the grid's CRS",
                source->path, file->dropped);
    return ok;
}

static bool copy_lines(const kz_shapes *list, kz_lines *lines, kz_error *error) {
    lines->starts = kz_allocate(list->count + 1, sizeof *lines->starts, error);
    if (!lines->starts)
        return false;
    lines->count = list->count;
    for (size_t i = 0; i < list->count; i++)
        lines->starts[i + 1] = lines->starts[i] + (size_t)OGR_G_GetPointCount(list->shapes[i]);
    lines->x = kz_allocate(lines->starts[list->count], sizeof *lines->x, error);
    lines->y = kz_allocate(lines->starts[list->count], sizeof *lines->y, error);
    for (size_t i = 0; lines->x && lines->y && i < list->count; i++)
        OGR_G_GetPoints(list->shapes[i], lines->x + lines->starts[i], sizeof(double),
                        lines->y + lines->starts[i], sizeof(double), NULL, 0);
    return lines->x && lines->y;
}

bool kz_lines_read(const kz_vector_source *source, const kz_grid *grid, kz_lines *lines,
                   const kz_notes *notes, kz_error *error) {
    kz_features file = {0};
    *lines = (kz_lines){0};
    kz_gdal_enter();
    bool ok = kz_features_read(&file, source, grid, notes, error) &&
              (file.by_dimension[1].count > 0 ||
               kz_refuse(error, "%s holds no lines, only points or polygons", source->path)) &&
              copy_lines(&file.by_dimension[1], lines, error);
    kz_features_free(&file);
    kz_gdal_leave();
    return ok;
}

void kz_lines_free(kz_lines *lines) {
    if (!lines)
        return;
    free(lines->x);
    free(lines->y);
    free(lines->starts);
    *lines = (kz_lines){0};
}

bool kz_is_vector(const char *path) {
    kz_error ignored;
    if (kz_gdal_is_features_in_text(path))
        return true;
    kz_gdal_enter();
    GDALDatasetH dataset = kz_gdal_open(path, GDAL_OF_VECTOR, &ignored);
    bool vector = dataset && GDALDatasetGetLayerCount(dataset) > 0;
    if (dataset)
        GDALClose(dataset);
    kz_gdal_leave();
    return vector;
}

bool kz_vector_extent(const kz_vector_source *source, kz_grid *extent, kz_error *error) {
    kz_features file = {0};
    kz_gdal_enter();
    bool ok = open_features(&file, source, error) && kz_grid_copy(extent, &file.extent, error);
    kz_features_free(&file);
    kz_gdal_leave();
    return ok;
}
