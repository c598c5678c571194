/* Rates that treatments scale. For a population that none does, these do nothing. */
#pragma once

#include "engine/run_internals.h"
#include "scenario/management.h"

void kz_want_scaling(kz_state *state, const kz_scenario *scenario, const kz_population *population);

kz_scaled_cells kz_scaled_cells_of(const kz_run *run, const kz_treatment *treatment);

/* Gives the run's pass its fecundities, in the live tiles, and its establishment. */
void kz_scale_rates(kz_run *run);

/* The factors on an entry of dispersal that is scaled, in the live tiles. They last until the next
 * call. */
const float *kz_dispersal_factors(kz_run *run, int entry);
