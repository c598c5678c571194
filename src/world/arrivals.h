/* Finds the cells of the introductions that name places. */
#pragma once

#include "world/world.h"

/* Fills the world's `arrivals`, from its grid and `inside`. Call it last: it also opens a landscape
 * on the world, to see which cells have hosts. kz_world_free frees them. */
bool kz_arrivals_resolve(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                         kz_error *error);
