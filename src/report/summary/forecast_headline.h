/* The headline of a forecast: its verdict, its backtests, and what it expects. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* Adds `verdict`, `verdict_kind`, `counted`, `backtest`, `recorded_cells`, `undetected_cells`,
 * `new_cells`, `zones` with those most at risk first, and `parameters`. */
bool kz_forecast_headline_add(kz_result *result, json_t *headline, kz_error *error);
