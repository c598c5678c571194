/* The parts of grid.h that measure how a projection distorts, and find one that keeps areas. */
#include "geo/projection.h"

#include <math.h>
#include <stdio.h>

#define RADIANS (M_PI / 180)

typedef struct {
    double east, north;
} offset;

/* Metres on the WGS 84 ellipsoid between two points that lie close together. */
static offset ground_offset(double lon, double lat, double to_lon, double to_lat) {
    const double radius = 6378137;
    const double eccentricity2 = 0.00669437999014;
    double middle = (lat + to_lat) / 2 * RADIANS;
    double w = 1 - eccentricity2 * sin(middle) * sin(middle);
    double east = remainder(to_lon - lon, 360) * cos(middle) / sqrt(w);
    double north = (to_lat - lat) * (1 - eccentricity2) / pow(w, 1.5);
    return (offset){east * radius * RADIANS, north * radius * RADIANS};
}

static double three_digits(double value) {
    double digit = pow(10, floor(log10(value)) - 2);
    return round(value / digit) * digit;
}

/* The side of a square as large as a cell at that latitude. */
static double square_side(const kz_grid *lon_lat, double lat) {
    return three_digits(sqrt(ground_offset(0, lat, 1, lat).east * lon_lat->cell_width *
                             ground_offset(0, lat - 0.5, 0, lat + 0.5).north *
                             lon_lat->cell_height));
}

/* An azimuthal map is truest near its centre, but cannot show much past a hemisphere. */
static bool centre_projection(kz_grid *grid, bool wide, double lon, double lat, kz_error *error) {
    char text[128];
    char name[128];
    snprintf(text, sizeof text, "+proj=%s +%s=%de-2 +lon_0=%de-2 +datum=WGS84 +units=m",
             wide ? "cea" : "laea", wide ? "lat_ts" : "lat_0", (int)lround(lat * 100),
             (int)lround(remainder(lon, 360) * 100));
    snprintf(name, sizeof name, "WGS 84 / Lambert %s Equal Area",
             wide ? "Cylindrical" : "Azimuthal");
    return kz_projection_adopt(grid, text, name, error);
}

static bool cover_degrees(const kz_grid *lon_lat, double side, kz_grid *grid, kz_error *error) {
    double span = lon_lat->cols * lon_lat->cell_width;
    double lon = lon_lat->west + span / 2;
    double lat = lon_lat->north - lon_lat->rows * lon_lat->cell_height / 2;
    grid->cell_width = grid->cell_height = side > 0 ? side : square_side(lon_lat, lat);
    if (!kz_grid_unproject(lon_lat, KZ_LON_LAT, 1, &lon, &lat, error))
        return false;
    if (!(fabs(lat) < 90))
        return kz_refuse(error,
                         "its CRS is in degrees, but its coordinates (%g, %g) are not. "
                         "Give the right crs",
                         lon_lat->west, lon_lat->north);
    kz_grid covered = *lon_lat;
    if (span > 359) {
        lon = 0;
        covered.west = -180;
        covered.cell_width = 360.0 / covered.cols;
    }
    double box[4];
    return centre_projection(grid, span > 180, lon, lat, error) &&
           kz_grid_extent_of(grid, &covered, box, error) && kz_grid_cover(grid, box, error);
}

/* Metres on the ground for one on the grid, and the same for square metres. */
typedef struct {
    double lon, lat, least, most, area;
} scale;

/* By the axes of Tissot's ellipse. NaN where the point is not on Earth. */
static scale scale_at(kz_coordinate_transform *to_lon_lat, const kz_grid *grid, double x,
                      double y) {
    double metre = 1 / grid->metres_per_unit;
    double lon[] = {x - metre / 2, x + metre / 2, x, x};
    double lat[] = {y, y, y - metre / 2, y + metre / 2};
    kz_coordinate_transform_apply(to_lon_lat, 4, lon, lat);
    offset right = ground_offset(lon[0], lat[0], lon[1], lat[1]);
    offset up = ground_offset(lon[2], lat[2], lon[3], lat[3]);
    double sum = hypot(right.east + up.north, right.north - up.east);
    double difference = hypot(right.east - up.north, right.north + up.east);
    scale at = {lon[0], lat[0], fabs(sum - difference) / 2, (sum + difference) / 2, 0};
    at.area = at.least * at.most;
    return at;
}

static bool cover_projected(const kz_grid *area, double side, kz_grid *grid, kz_error *error) {
    kz_grid lon_lat = {.rows = 1, .cols = 1};
    double box[4];
    kz_coordinate_transform *transform = kz_coordinate_transform_find(area->crs, KZ_LON_LAT, error);
    if (!transform)
        return false;
    /* Off the very centre, which may be a pole. */
    double aside = 100 / area->metres_per_unit;
    scale middle = scale_at(transform, area, area->west + area->cols * area->cell_width / 2 + aside,
                            area->north - area->rows * area->cell_height / 2);
    kz_grid_extent_by(transform, &lon_lat, area, box);
    kz_coordinate_transform_free(transform);
    if (!(middle.area > 0))
        return kz_refuse(error, "the middle of the map has no place on Earth. Check its crs");
    if (side == 0)
        side =
            three_digits(sqrt(middle.area * kz_grid_cell_width(area) * kz_grid_cell_height(area)));
    bool polar = fabs(middle.lat) > 60;
    if (box[2] - box[0] > 180 && !polar) {
        lon_lat = (kz_grid){1, 1, box[0], box[3], box[2] - box[0], box[3] - box[1], 0, NULL};
        bool ok = kz_grid_set_crs(&lon_lat, KZ_LON_LAT, error) &&
                  cover_degrees(&lon_lat, side, grid, error);
        kz_grid_free(&lon_lat);
        return ok;
    }
    grid->cell_width = grid->cell_height = side;
    return centre_projection(grid, false, middle.lon, middle.lat, error) &&
           kz_grid_extent_of(grid, area, box, error) && kz_grid_cover(grid, box, error);
}

bool kz_grid_equal_area_of(const kz_grid *area, double side, kz_grid *grid, kz_error *error) {
    *grid = (kz_grid){0};
    return (area->metres_per_unit == 0 ? cover_degrees : cover_projected)(area, side, grid, error);
}

kz_distortion kz_grid_distortion(const kz_grid *grid, const kz_grid *area) {
    /* An even number keeps the points off a pole in the middle. */
    enum { SIDE = 10, POINTS = SIDE * SIDE };
    double x[POINTS];
    double y[POINTS];
    for (int i = 0; i < POINTS; i++) {
        int down = i / SIDE;
        x[i] = area->west + area->cols * area->cell_width * (i % SIDE + 0.5) / SIDE;
        y[i] = area->north - area->rows * area->cell_height * (down + 0.5) / SIDE;
    }
    kz_error ignored;
    kz_distortion worst = {0};
    kz_coordinate_transform *transform =
        grid->crs && kz_grid_project(grid, area->crs, POINTS, x, y, &ignored)
            ? kz_coordinate_transform_find(grid->crs, KZ_LON_LAT, &ignored)
            : NULL;
    for (int i = 0; transform && i < POINTS; i++) {
        scale at = scale_at(transform, grid, x[i], y[i]);
        worst.distance = fmax(worst.distance, fmax(at.most - 1, 1 - at.least));
        worst.area = fmax(worst.area, fabs(at.area - 1));
    }
    kz_coordinate_transform_free(transform);
    return worst;
}
