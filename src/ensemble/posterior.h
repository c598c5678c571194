/* A calibration's file as the source of each replicate's parameters and state. */
#pragma once

#include "ensemble/fitted_start.h"
#include "ensemble/runner.h"

typedef struct {
    kz_result *file;                      /* it owns the keys */
    const char *keys[KZ_MAX_VARIED_KEYS]; /* those that are drawn */
    double *values;
    kz_parameter_draws draws;
    int *samples; /* of each draw */
    kz_fitted_states states;
    kz_fitted_start start;
} kz_posterior;

/* Start from a zeroed one, which stays so if neither `path` nor the scenario names a file. A
 * replicate's draw depends on the seed and its number alone. The file joins the world's inputs,
 * and the world may get its states: the posterior must then not move. */
bool kz_posterior_open(kz_posterior *posterior, const char *path, const kz_scenario *scenario,
                       kz_world *world, const kz_notes *notes, kz_error *error);
void kz_posterior_close(kz_posterior *posterior);

/* Refuses a scenario with the key `posterior`, for `user`, which draws from none. */
bool kz_scenario_has_no_posterior(const kz_scenario *scenario, const char *user, kz_error *error);

/* A copy of the scenario that names the posterior, and excepts `own` keys from its draws. */
kz_scenario *kz_scenario_with_posterior(const kz_scenario *scenario, const kz_posterior *posterior,
                                        const kz_parameter *own, int count, kz_error *error);

/* The values of each of the first replicates; nothing if no key is drawn. */
bool kz_describe_draws(kz_arrays *arrays, const kz_parameter_draws *draws, int replicates,
                       kz_error *error);
