/* The points of traps, on the grid. */
#pragma once

#include "kernels/model/management/traps.h"
#include "world/world.h"

enum { KZ_MAX_TRAP_SITES = 10000000 };

/* Of one survey, as kz_traps has them. */
typedef struct kz_trap_sites {
    kz_trap *sites; /* NULL if it has none */
    uint32_t *first;
    size_t count, square_count;
} kz_trap_sites;

/* Reads the `sites` of each survey, and the points of `design`. */
bool kz_trap_sites_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                        kz_error *error);
void kz_trap_sites_free(kz_world *world);

kz_trap_reach kz_trap_reach_of(double half_distance, const kz_grid *grid);

/* Refuses one that reaches too far. */
bool kz_half_distance_fits(double half_distance, const kz_grid *grid, const char *source,
                           kz_error *error);
