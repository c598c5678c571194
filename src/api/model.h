/* What an open run and its copies share, and none of them changes. */
#pragma once

#include "api/inputs.h"
#include "engine/run.h"
#include "ensemble/forecast_posterior.h"

typedef struct {
    int users;
    kz_inputs inputs;
    kz_scenario *scenario;
    kz_backend *backend;
    kz_world *world;
    kz_forecast_posterior *forecast; /* or NULL */
} kz_model;

/* The last user frees it. Accepts NULL. */
void kz_model_release(kz_model *model);
