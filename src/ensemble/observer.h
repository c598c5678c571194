/* How a simulation is watched: by the writer, the progress bar and the window. */
#pragma once

#include "engine/run.h"

/* Where a simulation stands. Observers may read maps from `run`, but must not move it. */
typedef struct {
    kz_run *run; /* NULL for a replicate that ran in a batch */
    int replicate, step;
    /* This replicate's series for steps 0..measured - 1. They are fetched in batches, some twenty
     * times a second, so that a GPU need not wait: `measured` may lag behind `step` + 1. */
    kz_series *series;
    int measured;
    /* kz_account_count for each step, once the replicate has ended. */
    const kz_account *accounts;
    bool stop; /* an observer sets it to end the simulation at this step */
} kz_moment;

/* Waits for the back end, and fetches the series up to the current step. */
static inline bool kz_moment_catch_up(kz_moment *moment, kz_error *error) {
    int first = moment->measured;
    if (first <= moment->step &&
        !kz_run_series(moment->run, first, moment->step + 1 - first, moment->series + first, error))
        return false;
    moment->measured = moment->step + 1;
    return true;
}

/* Either function may be NULL. Both run on the caller's thread, and may take as long as they like.
 * Returning false fails the simulation. */
typedef struct {
    /* At step 0, or the step resumed, and after each update, of the replicates that run alone.
     * Replicate 0 always does. */
    bool (*after_step)(void *self, kz_moment *moment, kz_error *error);
    /* For every replicate in order, after its last step or the step at which it was stopped; its
     * series are complete. */
    bool (*after_replicate)(void *self, kz_moment *moment, kz_error *error);
    void *self;
} kz_observer;
