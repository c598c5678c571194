/* How near each cell, or each region, is to a range: the terms of the rival forecasts. */
#pragma once

#include "base/error.h"
#include "stats/first_records.h"

/* The logs of the distance in cells' widths, which is at least 1, and of 0.001 plus the range
 * blurred by Gaussians of 1 and 3 cells. A region has its least distance and its mean blurs. */
enum { KZ_LOG_DISTANCE, KZ_LOG_NARROW_BLUR, KZ_LOG_WIDE_BLUR, KZ_NEARNESS_TERMS };

/* In steps of KZ_NEARNESS_STEP, since every period of a large map is kept. */
typedef struct {
    int16_t logs[KZ_NEARNESS_TERMS];
} kz_nearness;

#define KZ_NEARNESS_STEP 0x1p-11

/* A unit is a region if there are any, or else a cell. */
size_t kz_scored_units(const kz_first_records *records);

/* For each unit, to the cells that were recorded by `period`. */
bool kz_measure_nearness(const kz_first_records *records, int period, kz_nearness *units,
                         kz_error *error);
