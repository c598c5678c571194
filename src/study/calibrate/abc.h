/* Sequential Monte Carlo approximate Bayesian computation, under a uniform prior on the unit cube.
 *
 * Each generation proposes points around the best runs so far. The best of all generations are
 * then weighted by the prior over the mixture of all proposals, so no run is wasted. It runs no
 * model: the caller does, between kz_abc_propose and kz_abc_learn. */
#pragma once

#include "stats/generator.h"
#include "study/calibrate/abc_distance.h"

typedef struct {
    int parameters, statistics;
    int runs, generations, samples; /* a generation has at least `samples` runs */
    uint64_t seed;
    const float *observed; /* must outlive it */
} kz_abc_plan;

/* All of it is read-only, but for the statistics of the generation under way. */
typedef struct {
    kz_abc_plan plan;
    int generation;    /* how many are learnt */
    int done, next;    /* runs in those, and in the one under way */
    double *points;    /* a row for each run */
    float *statistics; /* a row for each run; NaN first if it failed */

    /* The posterior so far, nearest first. The weights sum to 1. */
    int *kept; /* runs */
    double *kept_points, *weights, *distances;
    double effective_samples;

    kz_generator generator;
    kz_abc_distance metric;
    struct kz_proposal *proposals;
    bool borrows; /* its runs, proposals and room */
    void *room;   /* for learning; fresh pages for each generation would cost more than the work */
} kz_abc;

kz_abc *kz_abc_create(kz_abc_plan plan, kz_error *error);
void kz_abc_free(kz_abc *abc);

/* Sets `next`, and that many points from row `done`. */
bool kz_abc_propose(kz_abc *abc, kz_error *error);

/* Once their statistics are filled in. Too many failed runs are bad input. */
bool kz_abc_learn(kz_abc *abc, kz_error *error);

/* The posterior that the runs so far give if the `unused` statistics were never observed. Their
 * weights allow for the proposals, which did see them. It borrows the runs of `abc`, and can only
 * be read, and freed. */
kz_abc *kz_abc_without(const kz_abc *abc, const bool *unused, kz_error *error);
