/* The statistics by which calibration compares a run with the observations to fit. They are summed
 * where the grid lives, so a run downloads a few hundred bytes. */
#pragma once

#include "ensemble/trials.h"

/* Of each observation. The later ones are of counts, and 0 for an observation without. */
enum { KZ_PRESENCE_STATISTICS = 8, KZ_STATISTICS = 13 };
extern const char *const kz_statistic_names[KZ_STATISTICS];

typedef struct {
    int count;    /* of observations to fit */
    int *indices; /* theirs, among the scenario's */
    int last_step;
    int each;        /* statistics of each: those of presence alone, unless one has counts */
    float *observed; /* their statistics */
    struct kz_statistics_parts *parts;
} kz_summary_statistics;

/* The arguments must outlive it. It serves trials on up to `workers` execution contexts. */
kz_summary_statistics *kz_summary_statistics_create(const kz_scenario *scenario,
                                                    const kz_world *world, kz_backend *backend,
                                                    int workers, kz_error *error);

/* Gives back the memory on the trials' back ends, before those are closed. It then measures no
 * more. */
void kz_summary_statistics_release(kz_summary_statistics *summaries);
void kz_summary_statistics_free(kz_summary_statistics *summaries);

/* Takes the trial's run to the last step, and gives its statistics. */
bool kz_summary_statistics_measure(kz_summary_statistics *summaries, const kz_trial *trial,
                                   float *statistics, kz_error *error);
