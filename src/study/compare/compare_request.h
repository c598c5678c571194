/* What is to be compared, and how. */
#pragma once

#include "study/compare/map_source.h"

typedef enum { KZ_FORECAST, KZ_TRUTH, KZ_MASK, KZ_BASELINE, KZ_ROLES } kz_role;

/* What a raster's cells without data mean. */
typedef enum { KZ_GAPS_UNSTATED, KZ_GAPS_EMPTY, KZ_GAPS_UNKNOWN } kz_gaps;

/* What the values of a raster B are. */
typedef enum { KZ_TRUTH_UNSTATED, KZ_TRUTH_YEARS, KZ_TRUTH_AMOUNTS } kz_truth_values;

typedef struct {
    kz_map_source_spec maps[KZ_ROLES]; /* a mask or baseline with no path is not used */
    double threshold;                  /* NaN: 0.5 if the forecast holds chances, or else 0 */
    bool has_range;
    double range[2]; /* the forecast's values that stand for 0 and 1 */
    bool counts;     /* the forecast holds amounts, not chances */
    int replicates;  /* of which a raster's chances are shares; 0 if not stated */
    kz_gaps gaps;
    kz_truth_values truth;
    bool baseline_is_earlier; /* it is the truth's own file, before `from` */
    const char *date_option;  /* one that was given, and that only a raster of years can heed */
} kz_compare_request;
