/* The parts of grid.h that need to know about projections. */
#include "geo/projection.h"

#include <math.h>
#include <string.h>
#include <strings.h>

bool kz_grid_set_crs(kz_grid *grid, const char *crs, kz_error *error) {
    if (strcasecmp(crs, "metres") == 0 || strcasecmp(crs, "meters") == 0) {
        kz_grid_free(grid);
        grid->metres_per_unit = 1;
        return true;
    }
    return kz_projection_adopt(grid, crs, NULL, error);
}

static bool find_transform(const char *from, const char *to, kz_coordinate_transform **transform,
                           kz_error *error) {
    *transform = NULL;
    return strcmp(from, to) == 0 || (*transform = kz_coordinate_transform_find(from, to, error));
}

bool kz_grid_transform(const kz_grid *from, const kz_grid *to, kz_coordinate_transform **transform,
                       kz_error *error) {
    *transform = NULL;
    if (from->crs && to->crs)
        return find_transform(from->crs, to->crs, transform, error);
    return (from->metres_per_unit == 0) == (to->metres_per_unit == 0) ||
           kz_refuse(error, "one map is in degrees and the other has no CRS, so they cannot be "
                            "laid together. Give that one a crs, such as \"EPSG:5070\"");
}

static bool transform(const char *from, const char *to, size_t count, double *x, double *y,
                      kz_error *error) {
    if (!from || !to)
        return kz_refuse(error, "the grid has no CRS, so coordinates in one have no place on it. "
                                "Give the grid's layer a crs, such as \"EPSG:5070\"");
    kz_coordinate_transform *transform;
    if (!find_transform(from, to, &transform, error))
        return false;
    kz_coordinate_transform_apply(transform, count, x, y);
    kz_coordinate_transform_free(transform);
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

/* side x side points of `other`, from corner to corner and row by row, transformed. */
static void sample(kz_coordinate_transform *transform, const kz_grid *other, int side, double *x,
                   double *y) {
    for (int i = 0; i < side * side; i++) {
        int down = i / side;
        x[i] = other->west + other->cell_width * other->cols * (i % side) / (side - 1);
        y[i] = other->north - other->cell_height * other->rows * down / (side - 1);
    }
    kz_coordinate_transform_apply(transform, (size_t)side * (size_t)side, x, y);
}

bool kz_grid_aligned(const kz_grid *whole, const kz_grid *part, int *first_row, int *first_col) {
    /* Points are compared and not names, as one CRS has many spellings. */
    const double slack = 0.01;
    double x[9];
    double y[9];
    kz_error ignored;
    kz_coordinate_transform *transform;
    if (!kz_grid_transform(part, whole, &transform, &ignored))
        return false;
    sample(transform, part, 3, x, y);
    kz_coordinate_transform_free(transform);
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

bool kz_grid_extent_by(kz_coordinate_transform *transform, const kz_grid *grid,
                       const kz_grid *other, double box[4]) {
    enum { MOST = 33, FEWEST = 5, STRAIGHT_METRES = 100000 };
    double x[MOST * MOST];
    double y[MOST * MOST];
    double metres =
        fmax(other->cols * kz_grid_cell_width(other), other->rows * kz_grid_cell_height(other));
    int side = metres > 0 && metres < STRAIGHT_METRES ? FEWEST : MOST;
    sample(transform, other, side, x, y);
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
    kz_coordinate_transform *transform;
    if (!kz_grid_transform(other, grid, &transform, error))
        return false;
    kz_grid_extent_by(transform, grid, other, box);
    kz_coordinate_transform_free(transform);
    return true;
}
