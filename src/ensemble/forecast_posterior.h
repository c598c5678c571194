/* A forecast's file as the model that a scenario runs. */
#pragma once

#include "result/arrays.h"
#include "world/fitted_model.h"
#include "world/world.h"

typedef struct kz_forecast_posterior kz_forecast_posterior;

/* For a scenario that kz_is_from_forecast. Refuses one whose time does not fit the forecast's.
 * `notes` gets the file's warnings, and a verdict that doubts the fit. */
kz_forecast_posterior *kz_forecast_posterior_open(const kz_scenario *scenario,
                                                  const kz_notes *notes, kz_error *error);
void kz_forecast_posterior_close(kz_forecast_posterior *posterior);

/* To load the world with; NULL for NULL. */
const kz_fitted_model *kz_forecast_posterior_model(const kz_forecast_posterior *posterior);

/* Before any run: reads the states of that many replicates from the first, and adds the file to the
 * world's inputs. */
bool kz_forecast_posterior_load(kz_forecast_posterior *posterior, kz_world *world, int replicates,
                                kz_error *error);

/* Which sample each of the first replicates took; nothing without a model. */
bool kz_describe_samples(kz_arrays *arrays, const kz_fitted_model *model, int replicates,
                         kz_error *error);
