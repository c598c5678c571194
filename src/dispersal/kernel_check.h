/* Kernels that are ambiguous on their grid. */
#pragma once

#include "world/world.h"

/* Refuses, as kz_refuse_doubtful does, an entry of dispersal or movement that leaves out `start`
 * where the other one would change the share that leaves a cell twofold, or that has a compass
 * direction at a pole. */
bool kz_check_kernels(const kz_scenario *scenario, const kz_world *world, const kz_notes *notes,
                      kz_error *error);
