/* The sum of the shares of a list of `dispersal` or `movement`, where some vary. */
#pragma once

#include "world/layers/landscape.h"

/* In every cell, in the landscape's step. A curve of density or a random layer counts as its
 * highest value. */
bool kz_check_shares(const kz_scenario *scenario, const kz_world *world,
                     const kz_landscape *landscape, int step, kz_error *error);
