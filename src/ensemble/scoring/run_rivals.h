/* The rivals of a run, from the dates that its scenario's own files give to the cells that it
 * starts from. Nothing that was found after the start reaches them. */
#pragma once

#include "ensemble/scoring/dated_rivals.h"
#include "world/world.h"

/* For all the dates of an observation's entry, in a scenario with a calendar. */
kz_dated_rivals *kz_run_rivals(const kz_scenario *scenario, const kz_world *world, int observation,
                               kz_error *error);
