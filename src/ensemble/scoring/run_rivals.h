/* The rivals of a run, from the dates that its scenario's own files give to the cells that it
 * starts from. Nothing that was found after the start reaches them. */
#pragma once

#include "ensemble/scoring/dated_rivals.h"
#include "world/world.h"

/* The step from which a run forecasts an observation: 0, or that of a stored state before it. */
int kz_origin_of(const kz_scenario *scenario, const kz_world *world, int observation);

/* For all the dates of an observation's entry that have its origin, in a scenario with a calendar.
 */
kz_dated_rivals *kz_run_rivals(const kz_scenario *scenario, const kz_world *world, int observation,
                               kz_error *error);
