/* The trap sites of `kudzu bench traps`. */
#pragma once

#include "scenario/scenario.h"

/* Fills `sites` with a point for every 10,000 cells, spread evenly. The caller frees its text. */
bool kz_bench_sites(const kz_grid_spec *grid, kz_memory_table *sites, kz_error *error);
