/* Takes a scenario through its replicates, in rounds that all ranks share. In a round each rank
 * runs one replicate in sight of the observers, or its runner runs a batch out of sight. */
#pragma once

#include "ensemble/checkpoint.h"

/* Only `runner` is required, and on ranks above 0 only `ranks`, `stop` and `in_sight` join it.
 */
typedef struct {
    kz_ensemble_runner *runner; /* its own run at step 0 of replicate 0, or else at the bookmark */
    kz_ranks *ranks;
    kz_stop stop;
    bool in_sight; /* no batches */
    const kz_observer *observers;
    int observer_count;
    /* Saved as the scenario says, and on a stop. The recorder must be among the observers. */
    kz_checkpoint *checkpoint;
    kz_recorder *recorder;
    const kz_bookmark *resumed;
    const kz_notes *notes;
} kz_simulation;

/* Being stopped is no failure, nor then an interrupt of the back end. It leaves the sums of the
 * whole replicates on rank 0. */
bool kz_simulate(const kz_simulation *plan, kz_error *error);
