/* Generated landscapes. */
#pragma once

#include "geo/grid.h"

#include <stdint.h>

/* Fills the grid with values that are uniform on 0..1, and alike within about `patch` metres. A
 * patch no larger than a cell gives independent cells. */
bool kz_noise(const kz_grid *grid, uint64_t seed, double patch, float *values, kz_error *error);
