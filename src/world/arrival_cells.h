/* From an introduction's points to its cells. */
#pragma once

#include "world/world.h"

static inline bool kz_has_data(const kz_world *world, int row, int col) {
    return !world->inside || world->inside[(size_t)row * (size_t)world->grid.cols + (size_t)col];
}

/* Sets `cells` and `count`, row by row. The points are on the map, in the grid's coordinates. */
bool kz_arrivals_list(const kz_scenario *scenario, const kz_world *world,
                      const kz_introduction *entry, const kz_record *points, size_t count,
                      kz_arrivals *arrivals, kz_error *error);

/* The most cells that so many points can give, wherever they lie. */
size_t kz_arrivals_most(const kz_grid *grid, const kz_introduction *entry, size_t count);
