/* One value of every parameter of the occupancy model. */
#pragma once

#include "study/forecast/fit/detection.h"

typedef struct {
    double log_scale /* in cell widths */, log_shape;
    double year_effect_sd;
    double coefficients[KZ_MAX_COVARIATES];
    double detection[KZ_MAX_DETECTION_PARAMETERS];
    double log_rates[KZ_MAX_FIT_STEPS + 1]; /* by step, from 1 */
} kz_model_parameters;
