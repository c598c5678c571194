/* Whether a fit's chains have mixed well enough for their forecast to be used. */
#pragma once

#include "study/forecast/fit/fit.h"

typedef struct {
    bool forecast_mixed; /* they agree on the undetected sites, and on the spread to come */
    int worst_parameter; /* of those on which they do not agree, or -1 */
} kz_mixing;

/* The counts are by draw and period, as a prediction gives them. */
bool kz_check_mixing(const kz_fit *fit, const uint64_t *new_sites, const uint64_t *undetected,
                     int horizon, kz_mixing *mixing, kz_error *error);
