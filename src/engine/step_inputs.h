/* What the passes read in one step: rates, habitat and the place of each map. */
#pragma once

#include "engine/run_internals.h"

/* Reads the landscape for the run's step into its pass. */
bool kz_prepare_step(kz_run *run, kz_error *error);

/* The population's rates are right only in the tiles that these have filled in the step: the live
 * ones, and those that a fused update will visit. */
void kz_fill_live_rates(kz_run *run);
void kz_fill_update_rates(kz_run *run, const kz_update *update);

bool kz_is_same_reading(kz_quantity_in_step a, kz_quantity_in_step b);
