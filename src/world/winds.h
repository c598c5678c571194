/* Directions and concentrations that change with time. */
#pragma once

#include "world/world.h"

/* Reads every band of the run from the layers that give one, and refuses a band that differs from
 * cell to cell. */
bool kz_wind_layers_load(kz_world *world, const kz_scenario *scenario, kz_error *error);

/* Its value on the first of `days`, whose season is that of `month`. They are cut short where the
 * next date begins. A direction is that of travel, from 0 to 360. */
double kz_wind_value(const kz_wind_series *series, const kz_world *world, int month,
                     kz_period *days);
