/* Builds the sums of attraction that jump_blocks.h reads. */
#pragma once

#include "geo/grid.h"
#include "kernels/model/dispersal/jump_table.h"

/* Makes the table, with no attraction anywhere. */
bool kz_blocks_make(kz_lookup *table, const kz_grid *grid, kz_error *error);

/* `map` is rows x cols, without padding. */
void kz_blocks_sum(const kz_lookup *table, const kz_grid *grid, const float *map);
