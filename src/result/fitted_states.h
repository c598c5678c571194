/* The states that a calibration hands to forecasts: those of its kept runs at the last observation.
 * Each lists the cells that hold anything. */
#pragma once

#include "base/calendar.h"
#include "geo/grid.h"
#include "result/reader.h"

/* It owns all that it points to. Cells count row by row from the north-west. */
typedef struct {
    kz_grid grid;
    int step;         /* of the calibration */
    kz_date next_day; /* the first after that step; KZ_NO_DATE without a calendar */

    /* What tells whether another scenario has the calibration's past: a checksum of the cells of
     * its first introductions, and how many of its surveys and treatments come up to the last one
     * that acts by `step`. */
    uint32_t start_checksum;
    int surveys, treatments;

    int map_count; /* the stages, then any hosts that were killed and any other species */
    char **map_names;

    int count;
    size_t *ends;     /* of each state's entries */
    uint32_t *cells;  /* for each entry; rising within a state */
    uint32_t *counts; /* entries x maps */

    int samples;
    int *of_sample; /* each one's state */

    size_t known_count;
    uint32_t *known; /* the cells in the baseline, or found by `step` */
} kz_fitted_states;

#define KZ_HOSTS_KILLED_NAME "hosts_killed"

void kz_fitted_states_free(kz_fitted_states *states);

/* The arrays have the axis "sample". */
bool kz_fitted_states_describe(const kz_fitted_states *states, kz_arrays *arrays, kz_error *error);

/* Leaves `count` at 0 for a posterior that has none. Free them also after a failure. */
bool kz_fitted_states_read(kz_fitted_states *states, const kz_result *result, kz_error *error);
