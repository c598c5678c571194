/* Scores one file against another, on the grid of the first result or else raster among them. */
#pragma once

#include "stats/scores.h"
#include "study/compare/map_source.h"

typedef enum { KZ_FORECAST, KZ_TRUTH, KZ_MASK, KZ_BASELINE, KZ_ROLES } kz_role;

/* What a raster's cells without data mean. */
typedef enum { KZ_GAPS_UNSTATED, KZ_GAPS_EMPTY, KZ_GAPS_UNKNOWN } kz_gaps;

typedef struct {
    kz_map_source_spec maps[KZ_ROLES]; /* a mask or baseline with no path is not used */
    double threshold;                  /* NaN: 0.5 if the forecast holds chances, or else 0 */
    bool has_range;
    double range[2]; /* the forecast's values that stand for 0 and 1 */
    bool counts;     /* the forecast holds amounts, not chances */
    kz_gaps gaps;
} kz_compare_request;

typedef struct {
    kz_scores scores;
    uint64_t left_out;
    double threshold;
    int step;     /* of the forecast or else the truth, if that is a result; or -1 */
    kz_date date; /* of that step, or KZ_NO_DATE */
} kz_verdict;

bool kz_compare(const kz_compare_request *request, kz_verdict *verdict, const kz_notes *notes,
                kz_error *error);
