/* Many runs of one scenario, each with its own values for some keys and its own replicate: side by
 * side on the back end, and shared among ranks. Calibration, sweeps and searches are made of it. */
#pragma once

#include "base/ranks.h"
#include "base/stop.h"
#include "ensemble/variant.h"

typedef struct kz_trials kz_trials;

/* Every rank calls it. `variation` is copied; the rest must outlive it. `ranks` may be NULL. `most`
 * is the length of the longest list, or more. */
kz_trials *kz_trials_create(const kz_variation *variation, kz_backend *backend, kz_ranks *ranks,
                            kz_run_options options, int most, kz_error *error);
void kz_trials_free(kz_trials *trials);

/* How many runs this rank has under way at once. */
int kz_trials_workers(const kz_trials *trials);

typedef struct {
    int index;  /* in the list */
    int worker; /* no two trials under way share one, so it can index scratch memory */
    const double *values;
    const kz_scenario *scenario; /* with those values */
    const kz_world *world;
    kz_backend *backend; /* the worker's own, for as long as the kz_trials lives */
    kz_run *run;         /* at step 0 of its replicate */
} kz_trial;

typedef struct {
    int count;
    const double *values;  /* a row of the variation's keys for each trial */
    const int *replicates; /* one for each trial */

    /* Takes the run as far as it likes, and fills the trial's outcome, which starts zeroed. It is
     * called on many threads at once. Each read of a run waits for a GPU, so read seldom. */
    bool (*carry_out)(void *self, const kz_trial *trial, void *outcome, kz_error *error);
    void *self;
    void *outcomes; /* gets `outcome_bytes` for each trial, on every rank */
    size_t outcome_bytes;

    /* Both may be NULL. They are called on the caller's thread, a few times a second. */
    kz_stop stop;
    void (*progress)(void *self, int done);
    int done; /* gets how many trials were carried out, in a row: `count` unless halted, as
               * the back end's interrupt also does */
} kz_trial_list;

/* Every rank calls it with the same list, and gets the same outcomes or the same error. Trials in a
 * row with the same values cost less. */
bool kz_trials_run(kz_trials *trials, kz_trial_list *list, kz_error *error);

/* For `carry_out`: advances to `step`, and gives its series. */
bool kz_trial_advance(const kz_trial *trial, int step, kz_series *series, kz_error *error);
