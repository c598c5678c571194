/* What the world works out once its layers are read. */
#pragma once

#include "world/world.h"

/* Sets `used` for each layer that the population reads. */
void kz_find_habitat_layers(const kz_population *population, bool *used);

/* Sets `inside` and `inside_count`. */
bool kz_world_find_inside(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error);

/* Checks every quantity in every inside cell, season and date, and sets `max_capacity` and
 * `mean_capacity`. */
bool kz_world_check(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                    kz_error *error);
