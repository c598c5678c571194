#include "io/compass.h"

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

static double determinant(const kz_compass *compass) {
    return compass->right[0] * compass->up[1] - compass->right[1] * compass->up[0];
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
    kz_compass compass = {.on_earth = true};
    ground_offset(lon, lat, compass.right);
    ground_offset(lon + 2, lat + 2, compass.up);
    double from_pole = (90 - fabs(lat[0])) * RADIANS * EARTH_RADIUS;
    double cell = hypot(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    return from_pole > fmax(cell, 10) && fabs(determinant(&compass)) > 0
               ? compass
               : (kz_compass){.undefined = true};
}

double kz_bearing_on_grid(const kz_compass *compass, double degrees) {
    if (!compass->on_earth)
        return degrees;
    double east = sin(degrees * RADIANS) / determinant(compass);
    double north = cos(degrees * RADIANS) / determinant(compass);
    double right = east * compass->up[1] - north * compass->up[0];
    double up = north * compass->right[0] - east * compass->right[1];
    /* Rounded, so that the last digits of a projection library change no draw. */
    return round(atan2(right, up) / RADIANS * 100) / 100;
}

void kz_offset_by_compass(const kz_compass *compass, double *x, double *y) {
    if (!compass->on_earth)
        return;
    double east = *x * compass->right[0] + *y * compass->up[0];
    *y = *x * compass->right[1] + *y * compass->up[1];
    *x = east;
}
