/* The deaths that come before anyone breeds: by attack, and under `survive_first`. */
#pragma once

#include "engine/run_internals.h"

void kz_want_attacks(kz_state *state, const kz_scenario *scenario, const kz_population *population);

/* Of all the top-level run's populations. */
bool kz_draw_early_deaths(kz_run *run, kz_error *error);

/* The offspring of the population's attacks join it. They do so before movement, since a parasitoid
 * that lives for one step could otherwise never leave its cell. */
void kz_let_offspring_emerge(kz_run *run);
