/* What the stencil of an entry with permeability costs. */
#pragma once

#include "kernels/model/dispersal/path_tree.h"
#include "world/world.h"

/* Whether it is the same in every cell and step. */
bool kz_is_one_number(const kz_quantity *permeability);

/* About what share of the cells need the tree of paths, at each reach. */
typedef struct {
    double at[KZ_MAX_PATH_REACH + 1];
} kz_flagged_shares;

kz_flagged_shares kz_estimate_flagged(const kz_quantity *permeability, const kz_world *world);

/* For a cell, with that of the plain stencil. */
double kz_barrier_stencil_cost(const kz_flagged_shares *flagged, int reach_rows, int reach_cols);

/* For a cell that is expected to send so many. */
double kz_barrier_jumps_cost(double jumps);
