/* Where the cells lie on the ground. Row 0 is north and column 0 is west. */
#pragma once

#include "base/error.h"

enum { KZ_MAX_SIDE = 1 << 20 };

typedef struct {
    int rows, cols;
    double west, north;             /* the map's outer corner, in the units of the CRS */
    double cell_width, cell_height; /* positive, in the units of the CRS */
    double metres_per_unit;         /* 0 for degrees, which a world's grid never is in */
    char *crs;                      /* WKT; NULL if there is none */
} kz_grid;

typedef struct {
    int row, col, rows, cols;
} kz_raster_window;

/* Leaves one half of the longer side, and returns the other. */
kz_raster_window kz_window_halve(kz_raster_window *window);

/* The window's cells as a grid, which borrows the CRS. */
kz_grid kz_grid_part(const kz_grid *grid, kz_raster_window window);

/* Whether it is in degrees, and its columns go all the way round. */
bool kz_grid_circles_earth(const kz_grid *grid);

size_t kz_grid_cells(const kz_grid *grid);

/* A cell's sides in metres. */
double kz_grid_cell_width(const kz_grid *grid);
double kz_grid_cell_height(const kz_grid *grid);

/* A cell's centre, in the units of the CRS. */
double kz_grid_x(const kz_grid *grid, int col);
double kz_grid_y(const kz_grid *grid, int row);

/* False if the point is off the map or not a number. A point between two cells belongs to the one
 * east or south of it; the map's own edges belong to the map. */
bool kz_grid_cell_at(const kz_grid *grid, double x, double y, int *row, int *col);

/* The same cells, give or take rounding. A grid with no CRS may be the same as one with. */
bool kz_grid_same(const kz_grid *a, const kz_grid *b);

/* Whether each cell of `part` is a cell of `whole`, were that endless, and where `part` starts. */
bool kz_grid_aligned(const kz_grid *whole, const kz_grid *part, int *first_row, int *first_col);

/* "321 x 429 cells of 100 m, NAD27 / UTM zone 10N" */
void kz_grid_describe(const kz_grid *grid, char *text, size_t size);

bool kz_grid_copy(kz_grid *copy, const kz_grid *grid, kz_error *error);

/* Frees the CRS, not `grid` itself. */
void kz_grid_free(kz_grid *grid);

/* Gives the grid the CRS that a user wrote ("EPSG:5070", WKT or PROJ), and its unit. "metres" is
 * a plane with no place on Earth. */
bool kz_grid_set_crs(kz_grid *grid, const char *crs, kz_error *error);

/* An equal-area grid that covers `area`, which has a CRS. Its cells are squares of `side` metres
 * or, if that is 0, as large on the ground as the middle cell of `area`. */
bool kz_grid_equal_area_of(const kz_grid *area, double side, kz_grid *grid, kz_error *error);

/* West, south, east and north of what `other` covers, in the grid's coordinates. Where one of them
 * has no CRS, it is taken to share the other's. */
bool kz_grid_extent_of(const kz_grid *grid, const kz_grid *other, double box[4], kz_error *error);

/* Sets the corner, rows and columns so that cells of the size already set cover the box. */
bool kz_grid_cover(kz_grid *grid, const double box[4], kz_error *error);

/* The largest shares by which what is on the ground differs from what the grid makes of it. */
typedef struct {
    double distance, area;
} kz_distortion;

/* Of distances. An azimuthal map of any continent stays within it. */
#define KZ_MOST_DISTORTION 0.15

/* Over what `area` covers. It is 0 for a grid that is not on Earth. */
kz_distortion kz_grid_distortion(const kz_grid *grid, const kz_grid *area);

#define KZ_LON_LAT "EPSG:4326"

/* Turns points of `crs` into the grid's coordinates, in place; x is east or longitude. A point with
 * no place in the grid's CRS becomes NaN. A grid with no CRS is refused. Setting up takes
 * milliseconds, so pass all the points at once. */
bool kz_grid_project(const kz_grid *grid, const char *crs, size_t count, double *x, double *y,
                     kz_error *error);

/* The inverse. */
bool kz_grid_unproject(const kz_grid *grid, const char *crs, size_t count, double *x, double *y,
                       kz_error *error);
