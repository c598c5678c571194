/* How far a run's statistics are from those observed, by a measure that is learnt from runs.
 *
 * Among dozens of statistics, most of a plain distance is chance. So the differences are first
 * turned into the shift in the parameters that they suggest, by a linear fit in which each
 * statistic counts by its precision. A little of the plain distance is added, to rule out the runs
 * on which a linear fit is no guide. */
#pragma once

#include "base/error.h"

typedef struct {
    int parameters, statistics;
    double *shifts;     /* for each statistic, the shift in each parameter, in its own spreads */
    double *precisions; /* 1 / variance of each statistic; 0 if it never varies */
    const bool *unused; /* optional: the statistics that are to have no part in it */
} kz_abc_distance;

/* How many numbers of `room` it takes to learn from `count` runs. */
size_t kz_abc_distance_room(const kz_abc_distance *metric, int count);

/* Rows of points and of statistics. A run whose first statistic is NaN failed, and is left out. */
bool kz_abc_distance_learn(kz_abc_distance *metric, const double *points, const float *statistics,
                           int count, double *room, kz_error *error);
void kz_abc_distance_free(kz_abc_distance *metric);

/* INFINITY for a run that failed; else it also gives the shift in each parameter. */
double kz_abc_distance_of(const kz_abc_distance *metric, const float *statistics,
                          const float *observed, double *shift);
