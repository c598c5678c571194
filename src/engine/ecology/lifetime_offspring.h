/* R of a population that kz_is_crowded_by_year, as the passes read it. */
#pragma once

#include "engine/run_internals.h"

/* Of the back end's memory, for any population. */
size_t kz_lifetime_offspring_bytes(const kz_population *population, const kz_shape *shape);

/* In the run's step. Its map is right in every cell. */
bool kz_lifetime_offspring_now(kz_run *run, kz_field *offspring, kz_error *error);

void kz_lifetime_offspring_close(kz_run *run);
