/* Runs the clear runs of freedom.h, after an ensemble's replicates. */
#pragma once

#include "ensemble/freedom.h"
#include "ensemble/runner.h"

/* Every rank calls it, and rank 0 has the list. They are `are_done` unless a stop came first. */
bool kz_do_clear_runs(kz_clear_runs *list, kz_ensemble_runner *runner, kz_ranks *ranks,
                      kz_stop stop, kz_error *error);
