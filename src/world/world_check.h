/* What the world works out once its layers are read. */
#pragma once

#include "world/world.h"

/* Sets `used` for each layer that a population reads. */
void kz_find_habitat_layers(const kz_scenario *scenario, bool *used);

/* Sets `inside` and `inside_count`. */
bool kz_world_find_inside(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error);

/* Checks every quantity in every inside cell, season and date, and raises `capacities`. */
bool kz_world_check(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                    kz_error *error);
