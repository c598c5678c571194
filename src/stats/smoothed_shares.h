/* Chances from the shares of a finite ensemble. A cell that none of n replicates reached is not
 * safe, and is less so the nearer it lies to those that they did reach. */
#pragma once

#include "geo/grid.h"

/* Adds one replicate that reaches each cell with a chance q, which gives (n share + q) / (n + 1).
 * So cells keep the order of their shares, and only ties are broken. q is the mean of the shares
 * blurred by a Gaussian of 3 cells, and of 1 / (1 + d)², where d is the distance in cells to the
 * nearest share of at least half the highest. NaN stays NaN. */
bool kz_smooth_shares(const kz_grid *grid, const double *shares, int replicates, float *chances,
                      kz_error *error);
