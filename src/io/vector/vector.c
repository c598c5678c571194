#include "io/vector/vector.h"

#include "base/units.h"
#include "io/code_names.h"
#include "io/vector/vector_features.h"

#include <cpl_conv.h>
#include <math.h>
#include <ogr_api.h>
#include <stdlib.h>
#include <string.h>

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
    kz_coordinate_transform_free(file->transform);
    if (file->dataset)
        GDALClose(file->dataset);
    kz_grid_free(&file->extent);
}

static bool find_transform(kz_features *file, const char *path, const kz_grid *grid,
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
    if (!own->crs || !grid->crs || kz_grid_transform(own, grid, &file->transform, error))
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
static bool project_to_grid(const kz_features *file, OGRGeometryH shape) {
    enum { STRAIGHT_METRES = 2000, DEGREE_METRES = 111000, MOST_PIECES = 10000 };
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    double unit = file->extent.metres_per_unit;
    double size = hypot(box.MaxX - box.MinX, box.MaxY - box.MinY);
    double straight = STRAIGHT_METRES / (unit > 0 ? unit : DEGREE_METRES);
    /* An edge from 179 to -179 is meant to go the short way. */
    bool crosses_antimeridian = unit == 0 && box.MaxX - box.MinX > 180;
    if (size > straight && !crosses_antimeridian)
        OGR_G_Segmentize(shape, fmax(straight, size / MOST_PIECES));
    return OGR_G_Transform(shape, (OGRCoordinateTransformationH)file->transform) == OGRERR_NONE;
}

/* A line of no length is a point. NULL if the shape has no place in the grid's CRS. */
static OGRGeometryH copy_to_grid(const kz_features *file, OGRGeometryH shape) {
    OGRGeometryH copy = OGR_G_GetLinearGeometry(shape, 0, NULL);
    if (copy && wkbFlatten(OGR_G_GetGeometryType(copy)) == wkbLineString &&
        OGR_G_Length(copy) == 0) {
        OGRGeometryH point = OGR_G_CreateGeometry(wkbPoint);
        OGR_G_SetPoint_2D(point, 0, OGR_G_GetX(copy, 0), OGR_G_GetY(copy, 0));
        OGR_G_DestroyGeometry(copy);
        copy = point;
    }
    if (copy && (!file->transform || project_to_grid(file, copy)))
        return copy;
    OGR_G_DestroyGeometry(copy);
    return NULL;
}

typedef struct {
    kz_features *file;
    const kz_vector_source *source;
    const kz_grid *grid;
    const kz_notes *notes;
    kz_error *error;
    bool told_of_gap;
} reading;

/* `part` is the pattern for each of the shape's. */
static bool add_shape(const reading *job, OGRGeometryH shape, kz_part *part) {
    kz_features *file = job->file;
    if (OGR_GT_IsSubClassOf(wkbFlatten(OGR_G_GetGeometryType(shape)), wkbGeometryCollection)) {
        for (int i = 0; i < OGR_G_GetGeometryCount(shape); i++)
            if (!add_shape(job, OGR_G_GetGeometryRef(shape, i), part))
                return false;
        return true;
    }
    if (OGR_G_IsEmpty(shape))
        return true;
    OGRGeometryH copy = copy_to_grid(file, shape);
    if (!copy) {
        file->dropped++;
        return true;
    }
    int dimension = OGR_G_GetDimension(copy);
    kz_shapes *list = &file->by_dimension[dimension];
    bool unread = job->source->as_in_0_1 && dimension != OGR_G_GetDimension(shape);
    if (unread || !make_room(list, job->error) || !make_room_for_part(file, job->error)) {
        OGR_G_DestroyGeometry(copy);
        return unread;
    }
    list->shapes[list->count] = part->shape = copy;
    list->parts[list->count++] = (double)file->part_count;
    part->dimension = dimension;
    part->size = dimension == 2 ? kz_measure_polygon(copy, job->grid) : (kz_polygon_width){0};
    file->parts[file->part_count++] = *part;
    part->begins_feature = false;
    return true;
}

/* Its cells would get the background, which is a number like any other. */
static bool leave_out_gap(reading *job, OGRFeatureH feature) {
    const kz_vector_source *source = job->source;
    job->file->dropped++;
    if (source->legend->may_lack_value || job->told_of_gap)
        return true;
    OGRGeometryH copy = copy_to_grid(job->file, OGR_F_GetGeometryRef(feature));
    job->told_of_gap = copy && kz_shape_meets_grid(copy, job->grid);
    OGR_G_DestroyGeometry(copy);
    return !job->told_of_gap ||
           kz_refuse_doubtful(job->notes, job->error,
                              "%s: feature %lld has no value of %s. Complete the file, or give the "
                              "layer a fill, such as fill = 0, for the cells of such features and "
                              "those of none",
                              source->path, (long long)OGR_F_GetFID(feature), source->field);
}

/* NaN if the feature has none. */
static bool read_value(const reading *job, OGRFeatureH feature, double *value) {
    const kz_vector_source *source = job->source;
    const char *text = kz_feature_text(job->file, feature);
    if (!text)
        *value = NAN;
    else if (source->legend->names)
        *value = kz_code_numbered(source->legend->names, text);
    else if (!kz_parse_number(text, value))
        return kz_refuse(
            job->error,
            "%s: %s of feature %lld is \"%s\", which is not a number. Name an "
            "attribute that holds numeric codes. Only a zone with by_code = true, or a "
            "forecast's regions, can take names, and then without classes",
            source->path, source->field, (long long)OGR_F_GetFID(feature), text);
    for (size_t i = 0; i < source->legend->nodata_count; i++)
        *value = *value == source->legend->nodata[i] ? NAN : *value;
    if (source->legend->fill_search)
        kz_fill_search_add(source->legend->fill_search, value, 1);
    return true;
}

static bool add_feature(reading *job, OGRFeatureH feature) {
    const kz_legend *legend = job->source->legend;
    OGRGeometryH shape = OGR_F_GetGeometryRef(feature);
    double value = legend ? legend->burn : 1;
    if (!shape) {
        job->file->dropped++;
        return true;
    }
    if (legend && job->file->field >= 0) {
        if (!read_value(job, feature, &value))
            return false;
        if (isnan(value))
            return leave_out_gap(job, feature);
    }
    if (legend)
        legend->recode(legend->rules, &value, 1);
    if (isnan(value))
        return true;
    kz_part part = {
        .feature = OGR_F_GetFID(feature), .value = (float)value, .begins_feature = true};
    return add_shape(job, shape, &part);
}

bool kz_features_read(kz_features *file, const kz_vector_source *source, const kz_grid *grid,
                      const kz_notes *notes, kz_error *error) {
    reading job = {file, source, grid, notes, error, false};
    bool ok = kz_features_open(file, source, error) &&
              find_transform(file, source->path, grid, notes, error);
    if (ok)
        OGR_L_ResetReading(file->layer);
    while (ok) {
        CPLErrorReset();
        OGRFeatureH feature = OGR_L_GetNextFeature(file->layer);
        if (CPLGetLastErrorType() == CE_Failure)
            ok = kz_refuse(error, "%s is damaged (%s)", source->path, CPLGetLastErrorMsg());
        if (!feature)
            break;
        ok = ok && add_feature(&job, feature);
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
