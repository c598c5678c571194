/* The labelled arrays of a forecast: its records, backtests, parameters and zones. */
#pragma once

#include "study/forecast/output/forecast_result.h"

bool kz_forecast_add_tables(kz_arrays *arrays, const kz_forecast_result *result, kz_error *error);
