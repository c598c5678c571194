/* The parts of grid.h that need to know about projections. */
#include "io/projection.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define RADIANS (M_PI / 180)

bool kz_grid_set_crs(kz_grid *grid, const char *crs, kz_error *error) {
    if (strcasecmp(crs, "metres") == 0 || strcasecmp(crs, "meters") == 0) {
        kz_grid_free(grid);
        grid->metres_per_unit = 1;
        return true;
    }
    return kz_projection_adopt(grid, crs, NULL, error);
}

static bool find_way(const char *from, const char *to, kz_way **way, kz_error *error) {
    *way = NULL;
    return strcmp(from, to) == 0 || (*way = kz_way_find(from, to, error));
}

bool kz_grid_way(const kz_grid *from, const kz_grid *to, kz_way **way, kz_error *error) {
    *way = NULL;
    if (from->crs && to->crs)
        return find_way(from->crs, to->crs, way, error);
    return (from->metres_per_unit == 0) == (to->metres_per_unit == 0) ||
           kz_refuse(error, "one map is in degrees and the other has no CRS, so they cannot be "
                            "laid together. Give that one a crs, such as \"EPSG:5070\"");
}

static bool transform(const char *from, const char *to, size_t count, double *x, double *y,
                      kz_error *error) {
    if (!from || !to)
        return kz_refuse(error, "the grid has no CRS, so coordinates in one have no place on it. "
                                "Give the grid's layer a crs, such as \"EPSG:5070\"");
    kz_way *way;
    if (!find_way(from, to, &way, error))
        return false;
    kz_way_follow(way, count, x, y);
    kz_way_free(way);
    return true;
}

bool kz_grid_project(const kz_grid *grid, const char *crs, size_t count, double *x, double *y,
                     kz_error *error) {
    return transform(crs, grid->crs, count, x, y, error);
}

bool kz_grid_unproject(const kz_grid *grid, const char *crs, size_t count, double *x, double *y,
                       kz_error *error) {
    return transform(grid->crs, crs, count, x, y, error);
}

/* side x side points of `other`, from corner to corner and row by row, at the way's end. */
static void sample(kz_way *way, const kz_grid *other, int side, double *x, double *y) {
    for (int i = 0; i < side * side; i++) {
        int down = i / side;
        x[i] = other->west + other->cell_width * other->cols * (i % side) / (side - 1);
        y[i] = other->north - other->cell_height * other->rows * down / (side - 1);
    }
    kz_way_follow(way, (size_t)side * (size_t)side, x, y);
}

bool kz_grid_aligned(const kz_grid *whole, const kz_grid *part, int *first_row, int *first_col) {
    /* Points are compared and not names, as one CRS has many spellings. */
    const double slack = 0.01;
    double x[9];
    double y[9];
    kz_error ignored;
    kz_way *way;
    if (!kz_grid_way(part, whole, &way, &ignored))
        return false;
    sample(way, part, 3, x, y);
    kz_way_free(way);
    double col = round((x[0] - whole->west) / whole->cell_width);
    double row = round((whole->north - y[0]) / whole->cell_height);
    for (int i = 0; i < 9; i++) {
        int down = i / 3;
        double east = (x[i] - whole->west) / whole->cell_width - col - part->cols * (i % 3 / 2.0);
        double south = (whole->north - y[i]) / whole->cell_height - row - part->rows * (down / 2.0);
        if (!(fabs(east) < slack && fabs(south) < slack && fabs(row) + fabs(col) < 1e9))
            return false;
    }
    *first_row = (int)row;
    *first_col = (int)col;
    return true;
}

bool kz_grid_extent_by(kz_way *way, const kz_grid *grid, const kz_grid *other, double box[4]) {
    enum { MOST = 33, FEWEST = 5, STRAIGHT_METRES = 100000 };
    double x[MOST * MOST];
    double y[MOST * MOST];
    double metres =
        fmax(other->cols * kz_grid_cell_width(other), other->rows * kz_grid_cell_height(other));
    int side = metres > 0 && metres < STRAIGHT_METRES ? FEWEST : MOST;
    sample(way, other, side, x, y);
    double middle = x[side * side / 2];
    box[0] = box[1] = box[2] = box[3] = NAN;
    bool placed = true;
    for (int i = 0; i < side * side; i++) {
        placed = placed && !isnan(x[i]);
        /* A map that crosses the 180th meridian stays in one piece. */
        if (grid->metres_per_unit == 0 && fabs(x[i] - middle) > 180.001)
            x[i] = middle + remainder(x[i] - middle, 360);
        box[0] = fmin(box[0], x[i]);
        box[1] = fmin(box[1], y[i]);
        box[2] = fmax(box[2], x[i]);
        box[3] = fmax(box[3], y[i]);
    }
    return placed;
}

bool kz_grid_extent_of(const kz_grid *grid, const kz_grid *other, double box[4], kz_error *error) {
    kz_way *way;
    if (!kz_grid_way(other, grid, &way, error))
        return false;
    kz_grid_extent_by(way, grid, other, box);
    kz_way_free(way);
    return true;
}

/* Metres on the WGS 84 ellipsoid between two points that lie close together. */
static double ground_distance(double lon, double lat, double to_lon, double to_lat) {
    const double radius = 6378137;
    const double eccentricity2 = 0.00669437999014;
    double middle = (lat + to_lat) / 2 * RADIANS;
    double w = 1 - eccentricity2 * sin(middle) * sin(middle);
    double east = remainder(to_lon - lon, 360) * cos(middle) / sqrt(w);
    double north = (to_lat - lat) * (1 - eccentricity2) / pow(w, 1.5);
    return hypot(east, north) * radius * RADIANS;
}

/* The side of a square as large as a cell at that latitude, to three digits. */
static double square_side(const kz_grid *lon_lat, double lat) {
    double side = sqrt(ground_distance(0, lat, 1, lat) * lon_lat->cell_width *
                       ground_distance(0, lat - 0.5, 0, lat + 0.5) * lon_lat->cell_height);
    double digit = pow(10, floor(log10(side)) - 2);
    return round(side / digit) * digit;
}

bool kz_grid_equal_area(const kz_grid *lon_lat, kz_grid *grid, kz_error *error) {
    return kz_grid_equal_area_of(lon_lat, 0, grid, error);
}

bool kz_grid_equal_area_of(const kz_grid *lon_lat, double side, kz_grid *grid, kz_error *error) {
    double span = lon_lat->cols * lon_lat->cell_width;
    double lon = lon_lat->west + span / 2;
    double lat = lon_lat->north - lon_lat->rows * lon_lat->cell_height / 2;
    *grid = (kz_grid){0};
    grid->cell_width = grid->cell_height = side > 0 ? side : square_side(lon_lat, lat);
    if (!kz_grid_unproject(lon_lat, KZ_LON_LAT, 1, &lon, &lat, error))
        return false;
    if (!(fabs(lat) < 90))
        return kz_refuse(error,
                         "its CRS is in degrees, but its coordinates (%g, %g) are not. "
                         "Give the right crs",
                         lon_lat->west, lon_lat->north);

    /* An azimuthal map is truest near its centre, but cannot show much past a hemisphere. */
    bool wide = span > 180;
    char text[128];
    char name[128];
    int east = span > 359 ? 0 : (int)lround(remainder(lon, 360) * 100);
    snprintf(text, sizeof text, "+proj=%s +%s=%de-2 +lon_0=%de-2 +datum=WGS84 +units=m",
             wide ? "cea" : "laea", wide ? "lat_ts" : "lat_0", (int)lround(lat * 100), east);
    snprintf(name, sizeof name, "WGS 84 / Lambert %s Equal Area",
             wide ? "Cylindrical" : "Azimuthal");
    bool ok = kz_projection_adopt(grid, text, name, error);

    kz_grid covered = *lon_lat;
    if (span > 359) {
        covered.west = -180;
        covered.cell_width = 360.0 / covered.cols;
    }
    double box[4];
    return ok && kz_grid_extent_of(grid, &covered, box, error) && kz_grid_cover(grid, box, error);
}

void kz_grid_check_distances(const kz_grid *grid, const kz_notes *notes) {
    enum { PLACES = 9, POINTS = 3 * PLACES };
    if (!notes || !grid->crs || grid->metres_per_unit == 0)
        return;
    /* At each place, a point and its neighbours 100 m east and north on the grid. */
    double x[POINTS];
    double y[POINTS];
    double stride = 100 / grid->metres_per_unit;
    for (int i = 0; i < POINTS; i++) {
        x[i] = kz_grid_x(grid, (grid->cols - 1) * (i / 3 % 3) / 2) + (i % 3 == 1 ? stride : 0);
        y[i] = kz_grid_y(grid, (grid->rows - 1) * (i / 9) / 2) + (i % 3 == 2 ? stride : 0);
    }
    kz_error ignored;
    if (!kz_grid_unproject(grid, KZ_LON_LAT, POINTS, x, y, &ignored))
        return;
    double worst = 100;
    for (int i = 0; i < POINTS; i++) {
        int from = i - i % 3;
        double ground = ground_distance(x[from], y[from], x[i], y[i]);
        if (i != from && fabs(ground - 100) > fabs(worst - 100))
            worst = ground;
    }
    bool web = strstr(grid->crs, "Pseudo Mercator") || strstr(grid->crs, "Auxiliary_Sphere");
    if (web || fabs(worst - 100) > 10)
        kz_note(notes, KZ_WARNING,
                "the grid's %s distorts distances: 100 m on the grid is %.0f m on the ground in "
                "places, and dispersal and areas follow the grid. Set grid.crs and grid.cell_size "
                "to a projection made for the region, or grid.bounds to a smaller one",
                web ? "Web Mercator projection" : "projection", worst);
}
