/* The world's layers, as they are at the start. */
#pragma once

#include "world/world.h"

/* Makes room for them, and gives each layer of rasters its timeline, from headers alone. */
bool kz_world_date_layers(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error);

/* Reads them. Only those that change keep their timeline. */
bool kz_world_read_layers(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error);

/* Gives the layers of degree-days their first step's values, once the coarse cells are known. */
bool kz_world_sum_degree_days(kz_world *world, kz_error *error);

void kz_world_free_layers(kz_world *world);
