/* Two simple forecasts that a model must beat. Each is a logistic regression for one horizon,
 * fitted to all earlier pairs of periods so far apart: on the log of the distance to the nearest
 * record, and on that and the logs of the recorded range blurred by Gaussians of 1 and 3 cells. */
#pragma once

#include "base/error.h"
#include "stats/first_records.h"

typedef enum { KZ_RIVAL_DISTANCE, KZ_RIVAL_BLUR, KZ_RIVALS } kz_rival;

typedef struct kz_rivals kz_rivals;

/* Works out the features of periods `from` to `last`, once for all origins. Earlier records count
 * as of `from`. `records` must outlive it. */
kz_rivals *kz_rivals_create(const kz_first_records *records, int from, int last, kz_error *error);
void kz_rivals_free(kz_rivals *rivals);

typedef struct {
    /* The caller's map, for the chance of a record by then: 1 if there is one, NaN outside, and
     * with visits 0 where nobody goes. */
    float *chances;
    double low, high; /* the 90% interval of the number of new cells */
} kz_rival_forecast;

/* From the records up to `origin` alone, which is later than `from`. Where no pair of periods is
 * `ahead` apart, the longest horizon that has one is extended at a constant hazard. Several threads
 * may call it at once. */
bool kz_rivals_forecast(const kz_rivals *rivals, int origin, int ahead,
                        kz_rival_forecast forecasts[KZ_RIVALS], kz_error *error);

/* The same for any time ahead above 0, to which the nearest whole horizon is scaled at a constant
 * hazard, and for the cells that are 1 in `chosen`. Others get the chance 0, and a chosen one
 * counts as visited at least once. `chosen` may be NULL, and must be with regions. */
bool kz_rivals_forecast_cells(const kz_rivals *rivals, int origin, double ahead,
                              const uint8_t *chosen, kz_rival_forecast forecasts[KZ_RIVALS],
                              kz_error *error);
