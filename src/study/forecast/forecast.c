#include "study/forecast/forecast.h"

#include <stdlib.h>

const char *const KZ_METHOD_NAMES[KZ_METHODS] = {"model", "pooled", "distance", "blur"};

void kz_forecast_free(kz_forecast *forecast) {
    free(forecast->probability);
    free(forecast->probability_recorded);
    free(forecast->new_cells);
    free(forecast->undetected_cells);
    free(forecast->zone_probability);
    free(forecast->zone_probability_recorded);
    free(forecast->zone_cells);
    kz_occupancy_posterior_free(&forecast->posterior);
    for (int i = 0; i < forecast->parameter_count; i++)
        free(forecast->parameters[i].samples);
    free(forecast->parameters);
    free(forecast->year_effect);
    free(forecast->backtests);
    *forecast = (kz_forecast){0};
}
