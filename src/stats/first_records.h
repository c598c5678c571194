/* When each cell was first recorded, and where people looked. Time is counted in periods, usually
 * years; period 0 is that of the earliest record. Every map is rows x cols, north first. */
#pragma once

#include <stdint.h>

enum { KZ_NEVER = INT16_MAX, KZ_NO_REGION = -1 };

typedef struct {
    int rows, cols;
    double aspect;         /* a cell's height over its width */
    const uint8_t *inside; /* NULL if every cell is */
    const int16_t *first;  /* the period of the first record, or KZ_NEVER, as outside */

    /* With surveys, a map of the number of visits for each period, up to the last one forecast.
     * Periods may share a map. NULL for presence-only records. */
    const uint16_t *const *visits;

    /* With records by region, each inside cell's region, from 0, and KZ_NO_REGION outside. Regions
     * then take the place of cells: all cells of one have its first record, and it counts once.
     * Its visits are the sum over its cells. */
    const int32_t *regions;
    int region_count;
} kz_first_records;
