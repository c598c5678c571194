/* Brings the records of a run's steps to the host, and reports the alarms in them. */
#pragma once

#include "engine/run_internals.h"

/* kz_run_series. */
bool kz_read_series(kz_run *run, int first, int count, kz_series *series, kz_error *error);

/* Waits for the passes so far, though the step may have more. Fails if one has raised an alarm. */
bool kz_check_alarms(kz_run *run, kz_error *error);
