/* Rules 1 to 7 of docs/model.md, for one population. */
#pragma once

#include "engine/run_internals.h"

bool kz_update_population(kz_run *run, kz_error *error);

/* Where the step's sums of the run's population go. */
kz_sums *kz_sums_of(const kz_run *run);
