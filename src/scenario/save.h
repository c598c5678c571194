/* Writes a scenario out as a file that runs as the original does, wherever it is put. */
#pragma once

#include "io/temporary_file.h"
#include "scenario/scenario.h"

/* kz_scenario_save, to a temporary file that the caller has begun, and commits. */
bool kz_scenario_write(kz_scenario *scenario, const char *comment,
                       const kz_temporary_file *temporary, kz_error *error);
