/* What a forecast is fitted to: an invasion's records by period, and layers as the user gave them.
 * Every map is rows x cols, and has a number in each inside cell. */
#pragma once

#include "scenario/forecast_spec.h"
#include "stats/first_records.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const float *values;
} kz_covariate;

typedef struct {
    const char *name;
    const float *const *values; /* a map for each period up to the origin; periods may share one */
} kz_effort_layer;

typedef struct {
    kz_first_records records;      /* none is later than the origin */
    const uint8_t *recorded_later; /* first, in an incomplete period after the origin; or NULL */
    int origin;                    /* the period of `until` */
    int horizon;                   /* the periods to forecast */
    double cell_width;             /* in metres */

    const float *habitat; /* at least 0; or NULL */
    kz_covariate covariates[KZ_MAX_COVARIATES];
    int covariate_count;
    kz_effort_layer effort[KZ_MAX_EFFORT_LAYERS];
    int effort_count;

    /* For each period up to the origin, its presence records in cells that had one in an earlier
     * period. NULL unless the records are points without visits. */
    const double *repeat_records;

    /* For each period up to the origin, a map of the cells that are no source in the next one: they
     * were treated by its end, and not recorded since. Periods may share a map. Or NULL. */
    const uint8_t *const *treated;
} kz_history;
