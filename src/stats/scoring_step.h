/* A Metropolis-Hastings step whose proposal is a step of Fisher scoring with noise. It needs no
 * tuning, and for a nearly normal density it is nearly always accepted. */
#pragma once

#include "stats/generator.h"

#include <stdbool.h>

enum { KZ_MAX_SCORED_PARAMETERS = 20 };

/* Returns the log density, or -INFINITY. It adds its gradient to `score`, and a positive definite
 * measure of its curvature to the lower triangle of `information`, which is n x n. Both start at 0.
 */
typedef double kz_log_density(void *self, const double *at, double *score, double *information);

/* Whether `at` has moved. The density is called for `at` first, and last for the proposal. With
 * `climb`, every gain is accepted too: that finds the mode from afar, and is for warm-up alone. */
bool kz_scoring_step(int n, double *at, kz_log_density *density, void *self, bool climb,
                     kz_generator *generator);

/* For a kz_log_density: adds `pull` times the slopes to the score, and `weight` times their
 * products to the information. */
static inline void kz_add_observation(int n, const double *slopes, double pull, double weight,
                                      double *score, double *information) {
    for (int i = 0; i < n; i++) {
        score[i] += pull * slopes[i];
        for (int j = 0; j <= i; j++)
            information[i * n + j] += weight * slopes[i] * slopes[j];
    }
}

typedef struct {
    double mean, sd;
} kz_normal;

/* Up to a constant. */
double kz_normal_log_density(double value, kz_normal normal);

/* For a kz_log_density: adds a prior on parameter i, and returns its log density. */
double kz_add_normal_prior(int n, int i, double value, kz_normal prior, double *score,
                           double *information);
