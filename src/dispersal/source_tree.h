/* Sums of a kernel over the sources of a map, by a quadtree of their numbers. A sum is only worked
 * out as closely as it takes to compare it with a threshold, so the cost does not depend on its
 * size.
 */
#pragma once

#include "dispersal/cell_shares.h"

#include <stdint.h>

enum { KZ_SOURCE_LEVELS = 21 };

typedef struct {
    kz_cell_shares shares;
    const uint8_t *cells; /* 1 at a source */
    const float *weights; /* optional: what each source counts for */
    int rows, cols;
    double *counts[KZ_SOURCE_LEVELS]; /* in squares of 2^level cells a side, from level 1 */
    int top;                          /* the level with one square */
} kz_source_tree;

/* `cells` and `weights` must outlive it. Free it also after a failure. */
bool kz_source_tree_build(kz_source_tree *tree, kz_cell_shares shares, const uint8_t *cells,
                          const float *weights, int rows, int cols, kz_error *error);
void kz_source_tree_free(kz_source_tree *tree);

typedef struct {
    double low, high;
} kz_sum_bounds;

/* Rough bounds that hold for every cell of the window. */
kz_sum_bounds kz_source_tree_bounds(const kz_source_tree *tree, kz_raster_window window);

/* Whether the sum of the relative shares that reach a cell is above the threshold. */
bool kz_source_tree_exceeds(const kz_source_tree *tree, int row, int col, double threshold);
