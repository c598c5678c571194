/* A fit's draws as a forecast gives them out. */
#pragma once

#include "study/forecast/fit/fit.h"
#include "study/forecast/forecast.h"

/* Fills in the parameters, the year effects and the posterior, from the first `count` draws. The
 * posterior's states are left empty. */
bool kz_take_samples(kz_forecast *forecast, const kz_fit *fit, int count, kz_error *error);

/* Fills in a map from a value for each site, with NaN outside. */
void kz_map_of_sites(const kz_sites *sites, const float *values, float *map);
