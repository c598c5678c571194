/* The simple ways to place as many traps, or to spend as much, that a design is scored beside. */
#pragma once

#include "study/design/infestations.h"

/* Each cell's share of the replicates that have it infested at some visit, and NaN outside. The
 * caller frees it. */
float *kz_map_risk(const kz_design_problem *problem, const kz_infestations *all, kz_error *error);

/* Each adds to the sites that there are, as far as kz_design_room allows. */
bool kz_place_by_risk(kz_sites *sites, const kz_design_problem *problem, const float *risk,
                      kz_error *error);
bool kz_place_on_lattice(kz_sites *sites, const kz_design_problem *problem, kz_error *error);
bool kz_place_at_random(kz_sites *sites, const kz_design_problem *problem, uint64_t seed,
                        kz_error *error);
