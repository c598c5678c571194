/* Brings in individuals from elsewhere. */
#pragma once

#include "base/dates.h"
#include "engine/run_internals.h"

/* Uploads the lists of cells. */
bool kz_send_introductions(kz_run *run, kz_error *error);

/* Of the run's own list, releases aside. */
bool kz_introductions_are_due(const kz_run *run);

/* Those of the step that are dated within `days`. One without a date has the earliest. */
bool kz_introduce(kz_run *run, kz_period days, kz_error *error);

/* Those of the step that have no rate, once a stored state has replaced the population. */
bool kz_introduce_again(kz_run *run, kz_error *error);

/* Fills `wanted` with the cover that stands for what a release would bring, on its occasion of that
 * number in the step. */
bool kz_map_release(kz_run *run, const kz_introduction *entry, uint32_t repeat, float *wanted,
                    kz_error *error);
