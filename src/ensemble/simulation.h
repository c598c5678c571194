/* Takes a scenario through its replicates, in rounds that all ranks share. In a round each rank
 * runs either one replicate, whose steps the observers see, or a batch of them side by side. */
#pragma once

#include "ensemble/checkpoint.h"

/* Only `runner` is required. Ranks above 0 have no observers, `checkpoint`, `recorder` or
 * `resumed`. */
typedef struct {
    kz_ensemble_runner *runner; /* its own run at step 0 of replicate 0, or else at the position */
    kz_ranks *ranks;
    kz_stop stop;
    bool observe_every_step; /* no batches */
    const kz_observer *observers;
    int observer_count;
    /* Saved by the clock, as the scenario says, and on a stop. The recorder must be among the
     * observers. */
    kz_checkpoint *checkpoint;
    kz_replicate_checkpoints *replicate_checkpoints;
    double checkpoint_seconds; /* 0: not by the clock */
    kz_stop restart; /* asked on a stop: the work is about to be dropped, so is not saved */
    kz_recorder *recorder;
    const kz_run_position *resumed;
    const kz_notes *notes;
} kz_simulation;

/* Being stopped is no failure, nor then an interrupt of the back end. It leaves the sums of the
 * finished replicates on rank 0. */
bool kz_simulate(const kz_simulation *plan, kz_error *error);
