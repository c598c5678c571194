#include "geo/compass.h"

#include <math.h>

#define RADIANS (M_PI / 180)

static const double EARTH_RADIUS = 6378137;
static const double ECCENTRICITY_SQUARED = 0.00669437999014;

/* Metres east and north on the WGS 84 ellipsoid, from a point to the next, which is 1 m away. */
static void ground_offset(const double lon[2], const double lat[2], double offset[2]) {
    double middle = (lat[0] + lat[1]) / 2 * RADIANS;
    double w = 1 - ECCENTRICITY_SQUARED * sin(middle) * sin(middle);
    double metres = EARTH_RADIUS * RADIANS / sqrt(w);
    offset[0] = remainder(lon[1] - lon[0], 360) * metres * cos(middle);
    offset[1] = (lat[1] - lat[0]) * metres * (1 - ECCENTRICITY_SQUARED) / w;
}

static double cross(const double a[2], const double b[2]) {
    return a[0] * b[1] - a[1] * b[0];
}

/* `right` and `up` are the grid's axes on the ground. */
static kz_compass compass_of(const double right[2], const double up[2]) {
    double east = copysign(hypot(up[1], right[1]), cross(right, up));
    double north = copysign(hypot(up[0], right[0]), cross(right, up));
    return (kz_compass){.on_earth = true,
                        .east = {up[1] / east, -right[1] / east},
                        .north = {-up[0] / north, right[0] / north}};
}

kz_compass kz_grid_compass(const kz_grid *grid) {
    if (!grid->crs || grid->metres_per_unit == 0)
        return (kz_compass){0};
    double x = grid->west + grid->cols * grid->cell_width / 2;
    double y = grid->north - grid->rows * grid->cell_height / 2;
    double half = 0.5 / grid->metres_per_unit;
    double lon[] = {x - half, x + half, x, x};
    double lat[] = {y, y, y - half, y + half};
    kz_error ignored;
    if (!kz_grid_unproject(grid, KZ_LON_LAT, 4, lon, lat, &ignored))
        return (kz_compass){0};
    double right[2];
    double up[2];
    ground_offset(lon, lat, right);
    ground_offset(lon + 2, lat + 2, up);
    double from_pole = (90 - fabs(lat[0])) * RADIANS * EARTH_RADIUS;
    double cell = hypot(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    return from_pole > fmax(cell, 10) && fabs(cross(right, up)) > 0
               ? compass_of(right, up)
               : (kz_compass){.undefined = true};
}

double kz_bearing_on_grid(const kz_compass *compass, double degrees) {
    if (!compass->on_earth)
        return degrees;
    double east = sin(degrees * RADIANS);
    double north = cos(degrees * RADIANS);
    double right = east * compass->east[0] + north * compass->north[0];
    double up = east * compass->east[1] + north * compass->north[1];
    /* Rounded, so that the last digits of a projection library change no draw. */
    return round(atan2(right, up) / RADIANS * 100) / 100;
}

void kz_offset_by_compass(const kz_compass *compass, double *x, double *y) {
    if (!compass->on_earth)
        return;
    const double offset[] = {*x, *y};
    *x = cross(offset, compass->north) / cross(compass->east, compass->north);
    *y = cross(compass->east, offset) / cross(compass->east, compass->north);
}
