/* Networks and links as the tables that jump_route.h reads. No parameter has a part in them, so
 * they belong to the world. */
#pragma once

#include "io/vector/vector.h"
#include "kernels/model/dispersal/jump_route.h"
#include "world/world.h"

bool kz_has_routes(const kz_kernel *kernel);

/* Reads the files of all entries, each once. */
bool kz_routes_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                    kz_error *error);
void kz_routes_free(kz_world *world);

/* Fails if the world was loaded for other files than the entry's. */
bool kz_routes_find(const kz_world *world, const kz_kernel *kernel, kz_lookup *table,
                    kz_error *error);

typedef struct {
    double cell, weight, target;
} kz_departure;

/* Cells are counted row by row; -1 is off the map. */
double kz_route_cell(const kz_grid *grid, double x, double y);

/* Sorts the departures into a new table, and returns where `extra` more numbers follow them. */
double *kz_routes_tabulate(kz_lookup *table, kz_departure *departures, size_t count, size_t extra,
                           kz_error *error);

bool kz_links_read(kz_lookup *table, const kz_links_spec *spec, const kz_world *world,
                   const kz_notes *notes, kz_error *error);

bool kz_network_tabulate(kz_lookup *table, const kz_lines *lines, bool directed,
                         const kz_grid *grid, kz_error *error);
