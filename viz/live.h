/* Shows a simulation as it runs. */
#pragma once

#include "api/window_calls.h"

/* Opens the window; no display is KZ_BAD_INPUT. The arguments must outlive it. */
kz_live *kz_live_open(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                      kz_run *run, kz_live_options options, kz_error *error);

/* It only reads the run, and holds it up as the user pauses or slows it. */
kz_observer kz_live_observer(kz_live *live);

/* The first scenario with every stroke so far. Run it from step 0, after kz_live_follow: the window
 * stands still until the run is back where the user painted. */
kz_scenario *kz_live_painted(const kz_live *live, kz_error *error);
void kz_live_follow(kz_live *live, kz_run *run);

kz_live_outcome kz_live_result(const kz_live *live);

/* After the simulation, shows its last step until the user closes the window. */
bool kz_live_hold(kz_live *live, kz_error *error);

/* Closes and frees it. False if the window had failed. */
bool kz_live_close(kz_live *live, kz_error *error);
