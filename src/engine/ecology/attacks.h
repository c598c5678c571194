/* The deaths that come before anyone breeds: by attack, and under `survive_first`. */
#pragma once

#include "engine/run_internals.h"

void kz_want_attacks(kz_state *state, const kz_scenario *scenario, const kz_population *population);

/* Of all the top-level run's populations. */
bool kz_draw_early_deaths(kz_run *run, kz_error *error);
