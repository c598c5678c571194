/* How well a forecast map agrees with the truth. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Above 0, and no less than the threshold. */
bool kz_is_occupied(double value, double threshold);

/* A cell that is NaN in either map has no part in any score. */
typedef struct {
    size_t cells;
    const double *forecast, *truth;
    double forecast_threshold, truth_threshold;
    /* Optional maps from which `overlap` and `squared_error` are taken instead; NaN counts as 0. */
    const double *forecast_amounts, *truth_amounts;
} kz_comparison;

/* A score that is undefined, such as the precision of an empty forecast, is NaN. */
typedef struct {
    uint64_t cells;
    uint64_t hits, misses, false_alarms, correct_absences;
    double precision, recall, specificity, mcc, jaccard;
    double quantity_disagreement, allocation_disagreement; /* shares of `cells` */
    long double overlap, squared_error;                    /* whole numbers are exact to 2^64 */
    double mean_distance, max_distance;                    /* need a grid, so kz_score gives NaN */
    double auc;
    double brier; /* of a forecast that lies within 0 to 1 */
} kz_scores;

bool kz_score(const kz_comparison *comparison, kz_scores *scores, kz_error *error);

/* Fills in the scores that follow from hits, misses, false alarms and correct absences. */
void kz_score_table(kz_scores *scores);
