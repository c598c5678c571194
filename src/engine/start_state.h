/* Step 0 from a stored state. */
#pragma once

#include "engine/run_internals.h"

/* Sets the counts to the replicate's, if the world has start states. Step 0 must be prepared. */
bool kz_take_start_state(kz_run *run, kz_error *error);
