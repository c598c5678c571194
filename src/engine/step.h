/* The order of a step. The rules' numbers are those of docs/model.md. */
#pragma once

#include "engine/run_internals.h"

/* Step 0, from an empty map or a stored state, which has rules 8 and 9 alone. */
bool kz_take_first_step(kz_run *run, kz_error *error);

/* The next step, with all its rules. */
bool kz_take_step(kz_run *run, kz_error *error);

/* Sums each population's stages into its abundance, and flags afresh the tiles that hold anyone. */
void kz_count_populations(kz_run *run);

/* Rule 9 again, after the counts were set from outside. The step's counts of events stay. */
bool kz_measure_again(kz_run *run, kz_error *error);
