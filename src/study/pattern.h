/* The statistics by which calibration compares a run with the observations to fit. They are summed
 * where the grid lives, so a run downloads a few hundred bytes. */
#pragma once

#include "study/trials.h"

enum { KZ_STATISTICS = 8 }; /* of each observation */
extern const char *const kz_statistic_names[KZ_STATISTICS];

typedef struct {
    int count;    /* of observations to fit */
    int *indices; /* theirs, among the scenario's */
    int last_step;
    float *observed; /* their statistics */
    struct kz_pattern_parts *parts;
} kz_patterns;

/* The arguments must outlive it. It serves trials on up to `hands` branches of the back end. */
kz_patterns *kz_patterns_create(const kz_scenario *scenario, const kz_world *world,
                                kz_backend *backend, int hands, kz_error *error);

/* Before the trials' back ends are closed. */
void kz_patterns_free(kz_patterns *patterns);

/* Takes the trial's run to the last step, and gives its statistics. */
bool kz_patterns_measure(kz_patterns *patterns, const kz_trial *trial, float *statistics,
                         kz_error *error);
