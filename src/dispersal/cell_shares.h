/* What a 2dt kernel sends from a cell's centre to one other cell, relative to the cell three
 * columns away. Such ratios keep their precision where the shares themselves are tiny. */
#pragma once

#include "geo/grid.h"

typedef struct {
    double width, height; /* of a cell, in units of the scale */
    double shape;
    double log_unit;  /* of the density whose relative share is 1 */
    double log_share; /* of all that is sent, which lands three columns away */
} kz_cell_shares;

kz_cell_shares kz_cell_shares_of(double scale, double shape, const kz_grid *grid);

/* Of the cell at that offset. */
double kz_relative_share(const kz_cell_shares *shares, int rows, int cols);

/* Of a cell that had all over the density of that point. It falls with distance, so a cell's
 * nearest and furthest points bound its share. */
double kz_relative_density(const kz_cell_shares *shares, double rows, double cols);
