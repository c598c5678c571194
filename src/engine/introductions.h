/* Brings in individuals from elsewhere. */
#pragma once

#include "base/dates.h"
#include "engine/run_internals.h"

/* Uploads the lists of cells. */
bool kz_send_introductions(kz_run *run, kz_error *error);

bool kz_introductions_are_due(const kz_run *run);

/* Those of the step that are dated within `days`. One without a date has the earliest. */
bool kz_introduce(kz_run *run, kz_period days, kz_error *error);

/* Those of the step that have no rate, once a stored state has replaced the population. */
bool kz_introduce_again(kz_run *run, kz_error *error);
