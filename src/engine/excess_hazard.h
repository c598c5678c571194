/* The part of a fitted model's hazard that would take too many propagules. A cell takes at most
 * every one that lands, so one that is far more suitable than the rest would set the number for
 * all. Above a ceiling of suitability, the host therefore draws who is colonised, cell by cell. */
#pragma once

#include "dispersal/cell_shares.h"
#include "engine/run_internals.h"
#include "world/log_linear.h"

typedef struct {
    kz_cell_shares shares;
    kz_log_linear suitability;
    float ceiling;   /* of its logarithm; establishment is 1 from there up */
    double log_rate; /* with the year effect */
} kz_excess_hazard;

/* Once the step's rates are scaled, and before its jumps. Waits, and lands propagules in each cell
 * that is colonised so. */
bool kz_land_excess_hazard(kz_run *run, const kz_excess_hazard *hazard, kz_error *error);
