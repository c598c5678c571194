/* Refuses a life cycle that its seasons and layers break, so that a stage never advances or nobody
 * is ever born, where no written 0 says so. */
#pragma once

#include "scenario/varied.h"
#include "world/world.h"

bool kz_check_vital_rates(const kz_scenario *scenario, const kz_world *world,
                          const kz_varied *varied, const kz_notes *notes, kz_error *error);
