/* R of Beverton-Holt and Ricker competition, for a population that is not kz_is_crowded_by_step. */
#pragma once

#include "engine/run_internals.h"

/* In the run's step. Its map is right in every cell. */
bool kz_lifetime_offspring_now(kz_run *run, kz_field *offspring, kz_error *error);

void kz_lifetime_offspring_close(kz_run *run);
