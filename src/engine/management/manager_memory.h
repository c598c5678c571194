/* Management's memory: measured, laid out, filled and emptied. Without management, these do
 * nothing. */
#pragma once

#include "engine/run_internals.h"

/* Adds its fields to the population's. */
void kz_want_management(kz_state *state, const kz_scenario *scenario, const kz_world *world,
                        kz_run_options options);

/* Back-end memory for the maps of zones, which all runs share. */
size_t kz_zone_bytes(const kz_scenario *scenario, const kz_world *world, const kz_shape *shape);

bool kz_manager_open(kz_run *run, kz_error *error);

/* Zeroes the scratch maps that must be 0 away from detections. */
void kz_manager_reset(kz_run *run);

/* At step 0: puts the cells that a fitted model has as recorded, and not treated, in the backlog of
 * every response. */
bool kz_manager_take_known_cells(kz_run *run, kz_error *error);

void kz_manager_close(kz_run *run);
