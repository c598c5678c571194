/* Proper scores and reliability of chances, against what then happened. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { KZ_RELIABILITY_BINS = 10 };

/* The bins' bounds: 0, 0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, 1. */
extern const double KZ_RELIABILITY_BOUNDS[KZ_RELIABILITY_BINS + 1];

/* Sums, so that tables add up. */
typedef struct {
    double cases[KZ_RELIABILITY_BINS], expected[KZ_RELIABILITY_BINS], events[KZ_RELIABILITY_BINS];
} kz_reliability;

/* A score that is undefined is NaN. */
typedef struct {
    uint64_t cases, events;
    double expected; /* the sum of the chances */
    double log_loss; /* the mean, in nats, with chances clipped by kz_clip_chance */
    double brier, auc;
    kz_reliability reliability;
} kz_probability_scores;

/* To 1e-5 ... 1 - 1e-4. */
double kz_clip_chance(double chance);

/* A case whose chance is NaN has no part in any score. */
bool kz_score_probabilities(size_t count, const float *chances, const uint8_t *happened,
                            kz_probability_scores *scores, kz_error *error);
