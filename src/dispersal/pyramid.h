/* Builds the pyramid of attraction that jump_pyramid.h reads. */
#pragma once

#include "geo/grid.h"
#include "kernels/model/dispersal/jump_table.h"

/* Makes the table, with no attraction anywhere. */
bool kz_pyramid_make(kz_lookup *table, const kz_grid *grid, kz_error *error);

/* `map` is rows x cols, without padding. */
void kz_pyramid_sum(const kz_lookup *table, const kz_grid *grid, const float *map);
