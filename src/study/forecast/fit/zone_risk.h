/* A forecast's figures for each zone. */
#pragma once

#include "study/forecast/fit/prediction.h"
#include "study/forecast/forecast.h"

/* The caller frees them. */
kz_zone_member *kz_zone_members(const kz_sites *sites, const kz_forecast_options *options,
                                size_t *count, kz_error *error);

/* Once the forecast has its maps. */
bool kz_take_zone_risk(kz_forecast *forecast, const kz_prediction *prediction,
                       const kz_sites *sites, const kz_forecast_options *options, int horizon,
                       kz_error *error);
