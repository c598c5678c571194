/* What the passes read in one step: rates, habitat and the place of each map. */
#pragma once

#include "engine/run_internals.h"

/* Reads the landscape for the run's step into each population's pass. */
bool kz_prepare_step(kz_run *run, kz_error *error);
