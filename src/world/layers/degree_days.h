/* Degree-days by the single-sine method: a day's temperature is a sine between its two extremes. */
#pragma once

#include "world/world.h"

/* Days that have the same minimum and maximum. */
typedef struct {
    const kz_layer_spec *layer; /* of degree-days */
    const float *maps[2];       /* of its inputs, each on its kz_band_grid */
    const kz_grid *grid;        /* of the sums */
    kz_date day;                /* the first, as the inputs date it */
    double days;
} kz_temperatures;

/* Adds their degree-days to each cell's sum. Refuses temperatures that no day has. */
bool kz_add_degree_days(const kz_temperatures *given, const kz_world *world, double *sums,
                        kz_error *error);

/* Refuses inputs of the layer whose units are in doubt, or that are not shuffled alike. */
bool kz_check_temperature_layers(const kz_world *world, int layer, kz_error *error);

/* Whether a study's variant has another `base` or `upper` than the world was loaded with. */
bool kz_has_own_thresholds(const kz_scenario *scenario, const kz_world *world, int layer);
