/* Curves of density. They read the map of it that the update has made at its start, and are right
 * in the run's live tiles. */
#pragma once

#include "engine/run_internals.h"

/* Multiplies a quantity's `rate` by its curves. */
void kz_follow_curves(kz_run *run, const kz_quantity *quantity, kz_field *rate);

/* kz_rate_now, with those. */
kz_field kz_local_rate(kz_run *run, const kz_quantity *quantity);
