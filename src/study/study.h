/* What a calibration, a sweep and a search are given. */
#pragma once

#include "ensemble/runner.h"
#include "ensemble/trials.h"
#include "result/arrays.h"

/* Every rank has one, alike but for the journal and the findings. */
typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_backend *backend;
    kz_ranks *ranks;
    const kz_notes *notes;
    kz_stop stop;
    void (*progress)(void *listener, int done, int runs); /* may be NULL */
    void *listener;

    kz_trial_journal *journal; /* rank 0's; may be NULL */
    kz_arrays *findings;       /* gets them; nothing, if it was stopped before it had any */
    bool stopped_early;
    const kz_parameter_draws *posterior;  /* a calibration's; may be NULL */
    const char *keys[KZ_MAX_VARIED_KEYS]; /* of its trials */
} kz_study;

/* Every rank calls it. First tries each key at both ends, so that a wrong one is refused at once.
 * A trial's values are those that the posterior draws, and then the priors'. */
kz_trials *kz_study_trials(kz_study *study, const kz_priors *priors, int most, kz_error *error);

/* The axis `parameter`, and each one's prior. */
void kz_describe_priors(kz_arrays *arrays, const kz_priors *priors);

bool kz_calibrate(kz_study *study, kz_error *error);
bool kz_sweep(kz_study *study, kz_error *error);

/* A sweep's runs have the replicates' numbers below this. */
int kz_sweep_replicates(const kz_scenario *scenario);

/* Refuses a key that the scenario does not take at its least or greatest value. */
bool kz_priors_check(const kz_priors *priors, const kz_scenario *scenario, const kz_world *world,
                     kz_error *error);

/* The same, until the study is stopped: each try may read the world's files again. */
bool kz_study_check_priors(const kz_study *study, const kz_priors *priors, kz_error *error);
