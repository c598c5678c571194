/* Whether each survey and treatment can act at all, as far as that is known before a run. */
#pragma once

#include "kernels/model/random/random.h"
#include "scenario/management.h"
#include "world/world.h"

/* What stops an entry on its best occasion, from the worst case to the best. */
typedef enum {
    KZ_MISSES_CELLS, /* its path is near no cell's centre */
    KZ_NEVER_DUE,
    KZ_OUT_OF_SEASON,
    KZ_NO_CELLS,         /* its layers are 0 wherever it would act */
    KZ_NO_SURVEY_BEFORE, /* it waits for detections, and no survey comes before it */
    KZ_NO_SURVEY_NEAR,   /* no survey looks within its buffer of the cells that it covers */
    KZ_UNPAID,
    KZ_PARTLY_PAID, /* its most expensive cell is never paid for */
    KZ_ACTS,        /* or is switched off by a 0 */
} kz_entry_status;

typedef struct {
    kz_entry_status status;
    const char *key;    /* at which a 0 would say the same */
    double left, price; /* where money is short: the most that is left, and one cell's cost */
} kz_feasibility;

typedef struct {
    kz_feasibility surveys[KZ_MAX_ENTRIES], treatments[KZ_MAX_ENTRIES];
} kz_plan_feasibility;

/* Follows the schedules and the budget up to `last_step`. Beyond the run's end, the landscape is
 * that of its last step. */
bool kz_find_feasibility(kz_plan_feasibility *feasibility, const kz_scenario *scenario,
                         const kz_world *world, int last_step, kz_error *error);
