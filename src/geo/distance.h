/* The exact distance from each cell's centre to that of the nearest source, in linear time. */
#pragma once

#include "geo/grid.h"

#include <stdint.h>

typedef struct kz_distances kz_distances;

/* A source is a cell of `marks`, rows x cols, that has the bit `source` set. Distances are straight
 * lines, or great circles on a grid in degrees. `grid` must outlive the result. */
kz_distances *kz_distances_create(const kz_grid *grid, const uint8_t *marks, uint8_t source,
                                  kz_error *error);
void kz_distances_free(kz_distances *distances);

/* Metres for each row of one column, good until the next call; INFINITY if there is no source. */
const double *kz_distances_column(kz_distances *distances, int col);

/* A cell's height over its width on the ground; for degrees, in the middle row. */
double kz_cell_aspect(const kz_grid *grid);
