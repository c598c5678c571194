/* Scores a forecast's chances beside the rivals, at each date that it shares with the truth. */
#pragma once

#include "result/arrays.h"
#include "study/compare/compare_request.h"

/* A comparison whose maps have been matched and read. All are rows x cols. */
typedef struct {
    kz_map_source *maps; /* by role */
    const kz_grid *grid;
    const double *chances; /* of the date that was matched; NaN only where there are none */
    int replicates;        /* of which the chances are shares; or 0 */
    const double *truth;   /* NaN where it is unknown */
    const uint8_t *left_out, *baseline;
} kz_dated_comparison;

/* Adds the arrays that a run has for its observations; or none, if there is no start or the truth
 * has no dates. */
bool kz_compare_skill(const kz_dated_comparison *job, kz_arrays *arrays, const kz_notes *notes,
                      kz_error *error);
