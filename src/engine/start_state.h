/* A run that goes on from a stored state. */
#pragma once

#include "engine/run_internals.h"
#include "world/start_states.h"

/* Sets the counts to the replicate's, if the world has start states of this step, which must be
 * prepared. After step 0 it must be done too, and is then to be measured again. */
bool kz_take_start_state(kz_run *run, kz_error *error);

/* Waits, and gives a population's counts of a stage or KZ_HOSTS_KILLED, `cols` to a row and 0
 * outside. */
bool kz_run_read_state(kz_run *run, int population, int stage, uint32_t *cells, kz_error *error);
