/* The posterior of a forecast: samples of the occupancy model's parameters and of its state.
 *
 * In each later period a free cell i is colonised with the chance 1 - exp(-h), where
 *     h = habitat[i] * exp(log_rate + sum of coefficient * covariate[i] + u) * sum of K(i - j)
 * over the colonised cells j that are not `treated`. K is the share of a 2dt kernel, from a cell's
 * centre, that lands in the other cell, over the share that lands three columns away. The year
 * effect u is 0 at the origin, and takes a normal step of sd `year_effect_sd` into each period. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every map is rows x cols. It owns all that it points to. */
typedef struct {
    int samples;
    double *log_rate, *scale /* in metres */, *shape, *year_effect_sd;

    int covariate_count;
    char **covariate_names;
    double *coefficients; /* samples x covariates */
    float **covariates;   /* transformed and standardised; NaN outside */
    float *habitat;       /* with its floor, and 1 if none was given; NaN outside */
    uint8_t *treated;     /* or NULL */

    /* For each sample, the cells colonised at the origin, recorded or not: cell i is bit i % 8 of
     * byte i / 8, and a sample takes `state_bytes`. */
    uint8_t *colonised;
    size_t state_bytes;

    bool by_region; /* fitted to regions, which it takes to be colonised whole */
} kz_occupancy_posterior;

void kz_occupancy_posterior_free(kz_occupancy_posterior *posterior);
