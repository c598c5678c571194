/* Warps counts, so that they keep their total and are whole numbers. */
#pragma once

#include "geo/warp_scatter.h"

/* Fills the target's part of the grid's `values`. What is fractional in the file stays so. */
bool kz_counts_scatter(const kz_scattering *maps, float *values, kz_error *error);

/* Rounds each value above 0 up or down, so that the total is kept, in each neighbourhood too. */
void kz_counts_round(const kz_grid *grid, float *values);
