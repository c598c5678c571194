/* Rule 2: where a population's propagules go. */
#pragma once

#include "engine/run_internals.h"

/* Launches the jumps of the update's parents and the passes of their own stencils, and gives the
 * update the stencil and the added pressure that are left to it. */
bool kz_send_propagules(kz_run *run, kz_update *update, kz_error *error);

/* All of it, for a population that is not fused: its pressure and the jumps that have landed are
 * then in the state's maps, in tiles that are flagged as live. */
bool kz_disperse(kz_run *run, kz_parents parents, kz_error *error);
