/* Runs of a calibration's scenario whose maps are wanted. This rank makes them all, and no
 * checkpoint keeps them. */
#pragma once

#include "study/study.h"

/* The replicate of a calibration's run. They count from the far end, so that none repeats a
 * replicate that was taken as the observations. */
int kz_calibration_replicate(int run);

/* From step 0. */
bool kz_advance_and_sight(kz_run *run, int step, uint8_t *seen, kz_error *error);

typedef struct {
    kz_trials *trials; /* the calibration's, whose runs are ready */
    const kz_world *world;
    int count;
    const double *points; /* a row for each, on the unit cube of the priors */
    const int *replicates;
    int step;

    /* Called on many threads at once for each run that reaches the step, which one that overflows
     * does not. `seen` has its sightings, on its back end. */
    bool (*visit)(void *self, const kz_trial *trial, uint8_t *seen, kz_error *error);
    void *self;
} kz_replay;

/* A stop leaves some out, and sets the study's `stopped_early`. */
bool kz_replay_runs(kz_study *study, const kz_replay *replay, kz_error *error);

/* Waits, and gives how many an observation found in each cell, or 1 for any if it has no counts. */
bool kz_read_sightings(const kz_trial *trial, uint8_t *seen, int observation, uint32_t *cells,
                       kz_error *error);
