/* The labelled arrays of a forecast: its records, backtests, parameters and zones. */
#pragma once

#include "result/arrays.h"
#include "study/forecast/forecast.h"
#include "study/forecast/output/forecast_zones.h"

/* All that a result is written from. */
typedef struct {
    const kz_history *history;
    const kz_forecast *forecast;
    int replicates;
    const kz_periods *periods;
    const kz_forecast_zones *zones;
} kz_forecast_result;

bool kz_forecast_add_tables(kz_arrays *arrays, const kz_forecast_result *result, kz_error *error);
