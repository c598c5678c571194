/* Takes a run through its replicates and steps, and shows each step to observers. */
#pragma once

#include "engine/run.h"

/* Where a simulation stands. Observers may read maps from `run`, but must not move it. */
typedef struct {
    kz_run *run;
    int replicate, step;
    /* This replicate's series for steps 0..measured - 1. They are fetched in batches, some twenty
     * times a second, so that a GPU need not wait: `measured` may lag behind `step` + 1. */
    kz_series *series;
    int measured;
    bool stop; /* an observer sets it to end the simulation at this step */
} kz_moment;

/* Waits for the back end, and fetches the series up to the current step. */
bool kz_moment_catch_up(kz_moment *moment, kz_error *error);

/* Either function may be NULL. Both run on the caller's thread, and may take as long as they like.
 * Returning false fails the simulation. */
typedef struct {
    /* At step 0 and after each update. */
    bool (*after_step)(void *self, kz_moment *moment, kz_error *error);
    /* After a replicate's last step, or the step at which it was stopped; its series are whole. */
    bool (*after_replicate)(void *self, kz_moment *moment, kz_error *error);
    void *self;
} kz_observer;

/* `run` must be at step 0 of replicate 0. It is left at the last step reached. Being stopped by an
 * observer is no failure. */
bool kz_simulate(const kz_scenario *scenario, kz_run *run, const kz_observer *observers,
                 int observer_count, kz_error *error);
