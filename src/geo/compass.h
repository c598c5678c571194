/* How the compass's directions lie on a grid, at its centre. */
#pragma once

#include "geo/grid.h"

/* Zeroed, it is the grid's own: north is up and east is right. */
typedef struct {
    bool on_earth;
    bool undefined; /* the centre is a pole, or beyond the projection; the rest is then zeroed */
    /* Unit vectors, right and up on the grid. Unlike one angle of convergence, they also serve a
     * grid that is sheared or mirrored. Lengths are the grid's, as they are for a kernel's
     * distances. */
    double east[2], north[2];
} kz_compass;

/* The grid's own if it has no CRS, or one with no place on Earth. It takes milliseconds. */
kz_compass kz_grid_compass(const kz_grid *grid);

/* The degrees clockwise from the grid's up at which a compass bearing points. */
double kz_bearing_on_grid(const kz_compass *compass, double degrees);

/* Turns an offset right and up on the grid into one east and north, in place. */
void kz_offset_by_compass(const kz_compass *compass, double *x, double *y);
