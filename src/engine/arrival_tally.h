/* How an ensemble keeps its arrivals. It follows from the scenario and the grid alone, so that
 * every machine gives the same maps. */
#pragma once

#include "kernels/model/observe/arrival_tally.h"
#include "scenario/scenario.h"

/* `every` is the number of steps between snapshots. */
kz_arrival_tally kz_plan_arrival_tally(const kz_scenario *scenario, size_t cells, int every);
