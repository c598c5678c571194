/* What is to be compared, and how. */
#pragma once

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
