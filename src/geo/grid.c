#include "geo/grid.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kz_raster_window kz_window_halve(kz_raster_window *window) {
    kz_raster_window other = *window;
    if (window->rows >= window->cols) {
        window->rows /= 2;
        other.row += window->rows;
        other.rows -= window->rows;
    } else {
        window->cols /= 2;
        other.col += window->cols;
        other.cols -= window->cols;
    }
    return other;
}

kz_grid kz_grid_part(const kz_grid *grid, kz_raster_window window) {
    kz_grid part = *grid;
    part.rows = window.rows;
    part.cols = window.cols;
    part.west += window.col * grid->cell_width;
    part.north -= window.row * grid->cell_height;
    return part;
}

bool kz_grid_circles_earth(const kz_grid *grid) {
    return grid->metres_per_unit == 0 &&
           grid->cols * grid->cell_width >= 360 - grid->cell_width / 2;
}

size_t kz_grid_cells(const kz_grid *grid) {
    return (size_t)grid->rows * (size_t)grid->cols;
}

double kz_grid_cell_width(const kz_grid *grid) {
    return grid->cell_width * grid->metres_per_unit;
}

double kz_grid_cell_height(const kz_grid *grid) {
    return grid->cell_height * grid->metres_per_unit;
}

double kz_grid_x(const kz_grid *grid, int col) {
    return grid->west + (col + 0.5) * grid->cell_width;
}

double kz_grid_y(const kz_grid *grid, int row) {
    return grid->north - (row + 0.5) * grid->cell_height;
}

bool kz_grid_cell_at(const kz_grid *grid, double x, double y, int *row, int *col) {
    double across = (x - grid->west) / grid->cell_width;
    double down = (grid->north - y) / grid->cell_height;
    if (!(across >= 0 && across <= grid->cols && down >= 0 && down <= grid->rows))
        return false;
    *col = (int)fmin(across, grid->cols - 1);
    *row = (int)fmin(down, grid->rows - 1);
    return true;
}

bool kz_grid_same(const kz_grid *a, const kz_grid *b) {
    int row = 0;
    int col = 0;
    return a->rows == b->rows && a->cols == b->cols && kz_grid_aligned(a, b, &row, &col) &&
           row == 0 && col == 0;
}

bool kz_grid_cover(kz_grid *grid, const double box[4], kz_error *error) {
    /* Rounding must not add a row or a column. */
    double cols = fmax(1, ceil((box[2] - box[0]) / grid->cell_width - 1e-3));
    double rows = fmax(1, ceil((box[3] - box[1]) / grid->cell_height - 1e-3));
    if (!(rows <= KZ_MAX_SIDE && cols <= KZ_MAX_SIDE))
        return kz_refuse(error,
                         "cells of %g m make a grid of %.0f x %.0f, and the longest side is %d. "
                         "Use larger cells or smaller bounds",
                         kz_grid_cell_width(grid), rows, cols, KZ_MAX_SIDE);
    grid->rows = (int)rows;
    grid->cols = (int)cols;
    grid->west = box[0];
    grid->north = box[3];
    return true;
}

void kz_grid_describe(const kz_grid *grid, char *text, size_t size) {
    bool degrees = grid->metres_per_unit == 0;
    double width = degrees ? grid->cell_width : kz_grid_cell_width(grid);
    double height = degrees ? grid->cell_height : kz_grid_cell_height(grid);
    char sides[64];
    if (fabs(width - height) <= 1e-6 * width)
        snprintf(sides, sizeof sides, "%g", width);
    else
        snprintf(sides, sizeof sides, "%g x %g", width, height);
    /* In WKT the first quoted text is the name. */
    const char *quote = grid->crs ? strchr(grid->crs, '"') : NULL;
    const char *name = quote ? quote + 1 : "no CRS";
    snprintf(text, size, "%d x %d cells of %s %s, %.*s", grid->rows, grid->cols, sides,
             degrees ? "degrees" : "m", (int)strcspn(name, "\""), name);
}

bool kz_grid_copy(kz_grid *copy, const kz_grid *grid, kz_error *error) {
    *copy = *grid;
    copy->crs = grid->crs ? kz_copy_text(grid->crs, error) : NULL;
    return copy->crs || !grid->crs;
}

void kz_grid_free(kz_grid *grid) {
    if (!grid)
        return;
    free(grid->crs);
    grid->crs = NULL;
}
