/* The weather of `kudzu bench weather`. */
#pragma once

#include "scenario/scenario.h"

/* Fills `weather` with a year of weekly bands of bytes on cells of 8 km, which cover the grid with
 * a margin. It borrows the grid's CRS, and the caller frees its cells. */
bool kz_bench_weather(const kz_grid_spec *grid, kz_memory_raster *weather, kz_error *error);
