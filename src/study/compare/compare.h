/* Scores one file against another, on the grid of the first result or else raster among them. */
#pragma once

#include "result/arrays.h"
#include "stats/scores.h"
#include "study/compare/compare_request.h"

typedef struct {
    kz_scores scores;
    double log_loss; /* NaN unless the forecast holds chances */
    uint64_t left_out;
    double threshold;
    int step;        /* of the forecast or else the truth, if that is a result; or -1 */
    kz_date date;    /* of that step, or KZ_NO_DATE */
    kz_arrays skill; /* on dated maps, the arrays that a run has for its observations */
} kz_compare_result;

/* Free `skill` also after a failure. */
bool kz_compare(const kz_compare_request *request, kz_compare_result *result, const kz_notes *notes,
                kz_error *error);
