#include "io/basemap/basemap_file.h"

#include <math.h>

#define RADIANS (M_PI / 180)

/* An edge is straight in degrees, and so is cut into pieces of this length before it is projected.
 */
#define PIECE_DEGREES 0.02

/* No piece is this long on a map, unless the projection is cut between its ends. */
#define JUMP_METRES 1e5

static double degrees_between(double lon, double lat, double other_lon, double other_lat) {
    double cosine =
        sin(lat * RADIANS) * sin(other_lat * RADIANS) +
        cos(lat * RADIANS) * cos(other_lat * RADIANS) * cos((lon - other_lon) * RADIANS);
    return acos(cosine > 1 ? 1 : cosine < -1 ? -1 : cosine) / RADIANS;
}

/* It is the whole globe if some of the grid lies off it. */
static void find_circle(kz_basemap_file *file) {
    enum { SIDE = 9, POINTS = SIDE * SIDE };
    const kz_grid *grid = file->grid;
    double x[POINTS];
    double y[POINTS];
    for (int row = 0; row < SIDE; row++)
        for (int col = 0; col < SIDE; col++) {
            x[row * SIDE + col] = grid->west + grid->cols * grid->cell_width * col / (SIDE - 1);
            y[row * SIDE + col] = grid->north - grid->rows * grid->cell_height * row / (SIDE - 1);
        }
    kz_coordinate_transform_apply(file->to_degrees, POINTS, x, y);
    file->lon = isnan(x[POINTS / 2]) ? 0 : x[POINTS / 2];
    file->lat = isnan(y[POINTS / 2]) ? 0 : y[POINTS / 2];
    for (int i = 0; i < POINTS; i++) {
        double distance = degrees_between(file->lon, file->lat, x[i], y[i]);
        file->radius = fmax(file->radius, isnan(distance) ? 180 : 1.2 * distance);
    }
}

static bool aim(kz_basemap_file *file, kz_error *error) {
    const char *crs = file->grid->crs;
    if (!crs)
        return kz_refuse(error, "the basemap has no place on a grid without a CRS. Give the grid, "
                                "or its layer, a crs");
    file->to_grid = kz_coordinate_transform_find(KZ_LON_LAT, crs, error);
    file->to_degrees = file->to_grid ? kz_coordinate_transform_find(crs, KZ_LON_LAT, error) : NULL;
    if (!file->to_degrees)
        return false;
    find_circle(file);
    OGR_L_SetSpatialFilterRect(file->layer, -181, file->lat - file->radius, 181,
                               file->lat + file->radius);
    return true;
}

bool kz_basemap_open(kz_basemap_file *file, kz_basemap_part part, const kz_grid *grid,
                     kz_error *error) {
    char path[PATH_MAX];
    *file = (kz_basemap_file){.grid = grid};
    kz_gdal_enter();
    if (!kz_basemap_require(part, error) ||
        !(file->dataset = kz_gdal_open(kz_basemap_path(part, path), GDAL_OF_VECTOR, error)))
        return false;
    const char *name = part == KZ_BASEMAP_COUNTRIES ? "countries"
                       : part == KZ_BASEMAP_STATES  ? "states_provinces"
                                                    : NULL;
    file->layer = name ? GDALDatasetGetLayerByName(file->dataset, name)
                       : GDALDatasetGetLayer(file->dataset, 0);
    if (!file->layer)
        return kz_refuse(error, "%s lacks the basemap's layer %s", path, name ? name : "of shapes");
    return !grid || aim(file, error);
}

void kz_basemap_close(kz_basemap_file *file) {
    kz_coordinate_transform_free(file->to_grid);
    kz_coordinate_transform_free(file->to_degrees);
    if (file->dataset)
        GDALClose(file->dataset);
    kz_gdal_leave();
}

static kz_position project(const kz_basemap_file *file, double lon, double lat) {
    kz_coordinate_transform_apply(file->to_grid, 1, &lon, &lat);
    return kz_position_of(file->grid, lon, lat);
}

static bool is_seam(kz_position a, kz_position b) {
    return (fabs(a.x) > 179.9999 && fabs(b.x) > 179.9999) || (a.y < -89.99 && b.y < -89.99);
}

/* `a` and `b` are in degrees. `last` is where `a` lies on the grid, if that is known, and then `b`.
 */
static bool trace_edge(const kz_basemap_file *file, kz_position a, kz_position b, kz_position *last,
                       kz_polylines *lines, kz_error *error) {
    double length = fabs(b.x - a.x) + fabs(b.y - a.y);
    if (!(length <= 540) || fabs(a.y - file->lat) > file->radius + length ||
        degrees_between(file->lon, file->lat, a.x, a.y) > file->radius + length) {
        last->x = NAN;
        return true;
    }
    if (isnan(last->x))
        *last = project(file, a.x, a.y);
    int pieces = (int)(length / PIECE_DEGREES) + 1;
    for (int i = 1; i <= pieces; i++) {
        kz_position next =
            project(file, a.x + (b.x - a.x) * i / pieces, a.y + (b.y - a.y) * i / pieces);
        double metres = hypot((next.x - last->x) * kz_grid_cell_width(file->grid),
                              (next.y - last->y) * kz_grid_cell_height(file->grid));
        if (metres < JUMP_METRES && !kz_polylines_add(lines, file->grid, *last, next, error))
            return false;
        *last = next;
    }
    return true;
}

bool kz_basemap_trace(const kz_basemap_file *file, OGRGeometryH shape, bool with_seams,
                      kz_polylines *lines, kz_error *error) {
    if (!shape)
        return true;
    if (wkbFlatten(OGR_G_GetGeometryType(shape)) != wkbLineString) {
        for (int i = 0; i < OGR_G_GetGeometryCount(shape); i++)
            if (!kz_basemap_trace(file, OGR_G_GetGeometryRef(shape, i), with_seams, lines, error))
                return false;
        return true;
    }
    kz_position before = {0};
    kz_position last = {NAN, NAN};
    for (int i = 0, count = OGR_G_GetPointCount(shape); i < count; i++) {
        kz_position point = {OGR_G_GetX(shape, i), OGR_G_GetY(shape, i)};
        if (i == 0 || (!with_seams && is_seam(before, point)))
            last.x = NAN;
        else if (!trace_edge(file, before, point, &last, lines, error))
            return false;
        before = point;
    }
    return true;
}
