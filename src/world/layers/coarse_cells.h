/* A layer that changes is often far coarser than the grid. A coarse cell is a set of the grid's
 * cells that take the same cell of each such layer's file, and are all inside or all outside. The
 * bands of those layers, and what is made of them alone, have one value for each. */
#pragma once

#include "io/raster/warp_lookup.h"
#include "scenario/quantity.h"
#include "world/world.h"

/* They are numbered in the order of their first cells. */
typedef struct kz_coarse_cells {
    size_t count;
    kz_plane of_cell;     /* rows x cols; its type also holds `count` */
    size_t *first, *size; /* of each, its first cell and how many it has */
    uint8_t *inside;      /* of each; NULL if all are */
    kz_grid list;         /* one row of them, to read onto */
} kz_coarse_cells;

/* Makes the layer coarse, unless there would be too many coarse cells. It takes over the lookup,
 * with which the layer's values were read. */
bool kz_add_coarse_layer(kz_world *world, int layer, kz_warp_lookup *lookup, kz_error *error);

/* After the last layer, and once the inside cells are known. */
bool kz_finish_coarse_cells(kz_world *world, kz_error *error);
void kz_coarse_cells_free(kz_coarse_cells *coarse);

/* The grid that the layer's bands are read onto: the world's, or the list of coarse cells. */
const kz_grid *kz_band_grid(const kz_world *world, int layer);

/* The layer's first band on that grid. */
const float *kz_first_band(const kz_world *world, int layer);

/* What a band of the layer holds in one of the world's cells. */
float kz_band_value(const kz_world *world, int layer, const float *band, size_t cell);

/* A product in a run of cells, where `maps` has a map for each term; NaN where one has no data. The
 * maps with a bit in `coarse_terms` are looked up, and the others have the cells of the run. */
void kz_product_values(const kz_world *world, const kz_product *product, const float *const *maps,
                       uint64_t coarse_terms, size_t first, size_t count, double *values);
