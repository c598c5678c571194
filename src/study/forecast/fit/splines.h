/* Cubic B-splines over the grid, at levels whose nodes lie 2, 4, 8 ... cells apart. Spreading a map
 * onto a level's nodes and interpolating it back blurs it almost as a Gaussian does. A sum of such
 * blurs gives a kernel's far field in linear time, and one cell changes only 16 nodes a level. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { KZ_MAX_SPLINE_LEVELS = 24, KZ_SPLINE_SPAN = 4 };

/* The nodes of one axis that a row or column has a share in. */
typedef struct {
    int32_t first;
    float shares[KZ_SPLINE_SPAN];
} kz_spline_span;

typedef struct {
    int rows, cols;
    size_t first_node;
    double spacing;

    /* Of the grid's rows and columns. Shares are multiples of 1/256, so that small sums of their
     * products are exact, and taking away the last source leaves 0. */
    kz_spline_span *row_spans, *col_spans;

} kz_spline_level;

/* Lengths are in units of a cell's shorter side. */
typedef struct {
    int rows, cols;
    double cell_width, cell_height, diagonal;
    int level_count;
    kz_spline_level levels[KZ_MAX_SPLINE_LEVELS];
    size_t nodes;   /* of all levels */
    size_t scratch; /* the floats that the two functions on maps need */
} kz_splines;

/* `aspect` is a cell's height over its width. Free them also after a failure. */
bool kz_splines_init(kz_splines *splines, int rows, int cols, double aspect, kz_error *error);
void kz_splines_free(kz_splines *splines);

/* Sets each node to the sum of the cells' values times their shares in it. Each level is made from
 * the map, and not from the one before, so that the shares are exactly a cell's own: a sampler
 * magnifies any mismatch many times. */
void kz_splines_spread(const kz_splines *splines, const float *map, float *nodes, float *scratch);

/* The transpose, with a weight for each level. */
void kz_splines_interpolate(const kz_splines *splines, const double *weights, const float *nodes,
                            float *map, float *scratch);

/* What one level carries between two cells so far apart, on average over their places. */
double kz_splines_mean_blur(double spacing, double across, double down);
