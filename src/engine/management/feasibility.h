/* Whether each survey and treatment can act at all, as far as that is known before a run. */
#pragma once

#include "kernels/model/random/random.h"
#include "scenario/management.h"
#include "world/world.h"

/* The furthest that an entry gets on any of its occasions, from the worst up. */
typedef enum {
    KZ_MISSES_CELLS, /* its path is near no cell's centre */
    KZ_NEVER_DUE,
    KZ_OUT_OF_SEASON,
    KZ_NO_GROUND,  /* its layers are 0 wherever it would act */
    KZ_UNINFORMED, /* it waits for detections, and no survey comes before it */
    KZ_UNSEARCHED, /* no survey looks within its buffer of the ground that it covers */
    KZ_UNPAID,
    KZ_PARTLY_PAID, /* its dearest cell never is */
    KZ_ACTS,        /* or is switched off by a 0 */
} kz_outlook;

typedef struct {
    kz_outlook outlook;
    const char *key;    /* at which a 0 would say the same */
    double left, price; /* where money is short: the most that is left, and one cell's cost */
} kz_prospect;

typedef struct {
    kz_prospect surveys[KZ_MAX_ENTRIES], treatments[KZ_MAX_ENTRIES];
} kz_prospects;

/* Follows the schedules and the budget up to `last_step`. Beyond the run's end, the landscape is
 * that of its last step. */
bool kz_find_prospects(kz_prospects *prospects, const kz_scenario *scenario, const kz_world *world,
                       int last_step, kz_error *error);
