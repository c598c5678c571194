/* Many runs of one scenario, each with its own values for some keys and its own replicate: side by
 * side on the back end, and shared among ranks. Calibration, sweeps and searches are made of it. */
#pragma once

#include "base/ranks.h"
#include "base/stop.h"
#include "ensemble/trial_journal.h"
#include "ensemble/variant.h"

typedef struct kz_trials kz_trials;

/* Every rank calls it. `variation` is copied; the rest must outlive it. `ranks` may be NULL. `most`
 * is the length of the longest list, or more. Rank 0 may have a `journal`, which gives the outcomes
 * that it has saved, and keeps the others. */
kz_trials *kz_trials_create(const kz_variation *variation, kz_backend *backend, kz_ranks *ranks,
                            kz_trial_journal *journal, int most, kz_error *error);
void kz_trials_free(kz_trials *trials);

/* Later lists are this rank's alone, without the journal, and on a `world` with the same grid. That
 * must last until they have been run. */
void kz_trials_go_on_alone(kz_trials *trials, const kz_world *world);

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
    bool (*evaluate)(void *self, const kz_trial *trial, void *outcome, kz_error *error);
    void *self;
    void *outcomes; /* gets `outcome_length` numbers for each trial, on every rank */
    kz_number_type outcome_type;
    size_t outcome_length;

    /* Both may be NULL. They are called on the caller's thread, a few times a second. */
    kz_stop stop;
    void (*progress)(void *self, int done);
    /* Optional, zeroed, and one for each trial. `evaluate` may allocate its own, and rank 0 gets
     * them all. The caller frees them. */
    kz_trial_words *words;
    bool repeats; /* trials that were run before: the journal has no part in it */
    int done;     /* gets how many trials have an outcome, in a row: `count`, unless a stop or the
                   * back end's interrupt came first */
} kz_trial_list;

/* Every rank calls it with the same list, and gets the same outcomes or the same error. Trials in a
 * row with the same values cost less. */
bool kz_trials_run(kz_trials *trials, kz_trial_list *list, kz_error *error);

/* For `evaluate`: advances to `step`, and gives its series. */
bool kz_trial_advance(const kz_trial *trial, int step, kz_series *series, kz_error *error);
