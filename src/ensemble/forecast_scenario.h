/* What a forecast's posterior adds to a scenario's keys, and asks of them. */
#pragma once

#include "result/reader.h"
#include "scenario/read_scenario.h"

#define KZ_NO_POSTERIOR                                                                            \
    "%s holds no posterior; name the file that kudzu forecast or kudzu calibrate wrote"

/* kz_scenario_of, for a scenario that may have a posterior: at `path`, or else in its own key. If
 * that is a forecast's, the scenario gets its file and kind, and what it lacks of `time`. */
kz_scenario *kz_scenario_with_forecast(kz_document *document, const char *path,
                                       const kz_notes *notes, kz_error *error);

/* Opens the forecast that such a scenario names, and refuses another start or step length. */
kz_result *kz_scenario_forecast_file(const kz_scenario *scenario, kz_error *error);
