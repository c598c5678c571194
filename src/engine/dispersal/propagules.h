/* Rule 2: where a population's propagules go. */
#pragma once

#include "engine/run_internals.h"

/* Plans it on the host, for the layout of the state. */
bool kz_plan_propagules(kz_transport *dispersal, const kz_scenario *scenario,
                        const kz_population *population, const kz_world *world, kz_error *error);

/* Of the back end's memory, beside the state, after that. */
size_t kz_propagules_bytes(const kz_transport *dispersal, const kz_scenario *scenario,
                           const kz_population *population, const kz_world *world);

/* Once the run has that plan and its state. */
bool kz_propagules_open(kz_run *run, kz_error *error);
void kz_propagules_close(kz_run *run);

/* Launches the jumps of the update's parents and the passes of their own stencils, and gives the
 * update the stencil and the added pressure that are left to it. */
bool kz_send_propagules(kz_run *run, kz_update *update, kz_error *error);

/* All of it, for a population that is not fused: its pressure and the jumps that have landed are
 * then in the state's maps, in tiles that are flagged as live. */
bool kz_disperse(kz_run *run, kz_parents parents, kz_error *error);
