/* How fast an invasion moves: least-squares slopes of distance against time. */
#pragma once

#include "geo/grid.h"

#include <stdint.h>

/* Sectors of 45 degrees, clockwise from the one centred on the compass's north. */
enum { KZ_DIRECTIONS = 8 };

/* A fit starts with the invasion, and ends early if that runs out of map. */
typedef struct {
    double speed; /* metres a step; NaN with fewer than two steps to fit */
    int first_step, last_step;
} kz_spread;

/* The growth in radius of a disc as large as the occupied area. `occupied` counts cells at steps 0
 * to `steps`, out of `inside`. */
kz_spread kz_radial_spread(const kz_grid *grid, const double *occupied, int steps, double inside);

/* The farthest cell yet reached in each direction from an origin. */
typedef struct kz_fronts kz_fronts;

/* The origin is in the grid's coordinates. `grid` must outlive the fronts. */
kz_fronts *kz_fronts_create(const kz_grid *grid, double origin_x, double origin_y, int steps,
                            kz_error *error);
void kz_fronts_free(kz_fronts *fronts);

/* Takes in one row of an arrival map: a step, -1 for never, or NaN outside. */
void kz_fronts_add_row(kz_fronts *fronts, int row, const double *arrival);

kz_spread kz_front_spread(const kz_fronts *fronts, int direction);

enum { KZ_MOST_FASTEST = 3 };

/* The neighbouring directions, clockwise, that are clearly faster than the others. Gives their
 * number, which is 0 if chance or the size of the cells could explain the differences. */
int kz_fastest_fronts(const kz_fronts *fronts, int directions[KZ_MOST_FASTEST]);
