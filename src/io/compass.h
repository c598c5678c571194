/* How the compass's directions lie on a grid, at its centre. */
#pragma once

#include "io/grid.h"

/* Zeroed, it is the grid's own: north is up and east is right. */
typedef struct {
    bool on_earth;
    bool undefined; /* the centre is a pole, or beyond the projection; the rest is then zeroed */
    /* Metres east and north on the ground for a metre right, and for one up, on the grid. Unlike
     * one angle of convergence, they also serve a grid that is sheared or mirrored. */
    double right[2], up[2];
} kz_compass;

/* The grid's own if it has no CRS, or one with no place on Earth. It takes milliseconds. */
kz_compass kz_grid_compass(const kz_grid *grid);

/* The degrees clockwise from the grid's up at which a compass bearing points. */
double kz_bearing_on_grid(const kz_compass *compass, double degrees);

/* Turns an offset right and up on the grid into one east and north, in place. */
void kz_offset_by_compass(const kz_compass *compass, double *x, double *y);
