/* Scores one file against another, on the grid of the first result or else raster among them. */
#pragma once

#include "study/evidence.h"
#include "study/scores.h"

typedef enum { KZ_FORECAST, KZ_TRUTH, KZ_MASK, KZ_BASELINE, KZ_ROLES } kz_role;

typedef struct {
    kz_evidence_spec maps[KZ_ROLES]; /* a mask or baseline with no path is not used */
    double threshold;                /* NaN: 0.5 if the forecast lies within 0 to 1, or else 0 */
    bool has_range;
    double range[2]; /* the forecast's values that stand for 0 and 1 */
} kz_compare_request;

typedef struct {
    kz_scores scores;
    uint64_t left_out;
    double threshold;
} kz_verdict;

bool kz_compare(const kz_compare_request *request, kz_verdict *verdict, const kz_notes *notes,
                kz_error *error);
