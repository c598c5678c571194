/* One number from each of a run's series. */
#pragma once

#include "ensemble/trials.h"

/* A series that is `per_step` is summed over the steps; any other is read at the last. */
bool kz_output_find(kz_series_field *output, const char *name, const kz_scenario *scenario,
                    const kz_world *world, kz_error *error);

/* Takes the trial's run to that step. */
bool kz_outputs_read(const kz_series_field *outputs, size_t count, const kz_trial *trial, int step,
                     double *values, kz_error *error);
