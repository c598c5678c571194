/* Lines over a grid, in cells from its north-west corner: x runs east, and y south. */
#pragma once

#include "geo/grid.h"

#include <stdint.h>

typedef struct {
    double x, y;
} kz_position;

/* Starts as zeros. Line i runs through the points starts[i] to starts[i + 1] - 1. */
typedef struct {
    kz_position *points;
    size_t *starts;
    size_t count, point_room, line_room;
} kz_polylines;

/* From the units of the grid's CRS. */
kz_position kz_position_of(const kz_grid *grid, double x, double y);

/* Adds the part of a segment that lies on the grid, to the last line if that ends where it begins.
 * A segment with an end that is not a number is left out. */
bool kz_polylines_add(kz_polylines *lines, const kz_grid *grid, kz_position from, kz_position to,
                      kz_error *error);

bool kz_polylines_append(kz_polylines *lines, const kz_polylines *more, const kz_grid *grid,
                         kz_error *error);

/* Sets the cells that the lines pass through to `value`. */
void kz_polylines_mark(const kz_polylines *lines, const kz_grid *grid, float value, float *cells);

/* Drops points for as long as no line moves by more than `tolerance`. */
void kz_polylines_simplify(kz_polylines *lines, double tolerance);

static inline size_t kz_polylines_points(const kz_polylines *lines) {
    return lines->count ? lines->starts[lines->count] : 0;
}

/* Frees the arrays, and leaves `lines` empty. */
void kz_polylines_free(kz_polylines *lines);
