/* What the choice of a scenario's grid rests on. world.h has the choice itself. */
#pragma once

#include "world/world.h"

/* The layer that a grid takes after. */
typedef struct {
    enum { KZ_TEMPLATE_BARE_ARRAY, KZ_TEMPLATE_FEATURES, KZ_TEMPLATE_RASTER } kind;
    const char *file;
    int bands;
    kz_grid grid; /* of one cell, for features */
} kz_grid_template;

/* From the file's header. The caller frees the grid, also after a failure. */
bool kz_grid_template_read(const kz_layer_spec *layer, kz_grid_template *like, kz_error *error);

/* Whether a projected grid is true enough to need no other projection. */
bool kz_grid_keeps_distances(const kz_grid *grid);

/* One cell over west, south, east and north, which borrows the CRS of `system`. */
kz_grid kz_grid_area(const kz_grid *system, const double box[4]);

/* The inverse. */
void kz_grid_box(const kz_grid *grid, double box[4]);

/* The same ground and CRS with that many times the rows and columns, or as near to that as
 * `most_cells` allows. */
kz_grid kz_grid_rescaled(const kz_grid *grid, double times, double most_cells);
