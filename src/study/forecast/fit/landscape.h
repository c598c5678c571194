/* What the fits at all origins share: the sites, and their habitat and covariates. */
#pragma once

#include "study/forecast/fit/sites.h"
#include "study/forecast/history.h"

/* Arrays have a value for each site. */
typedef struct {
    const kz_history *history;
    kz_sites sites;
    int16_t *first;                       /* the period of the first record, or KZ_NEVER */
    float *habitat;                       /* at most 1; 0 outside, and only there */
    float *covariates[KZ_MAX_COVARIATES]; /* standardised */
    int covariate_count;
} kz_landscape;

/* `history` must outlive it. Free it also after a failure. */
bool kz_landscape_init(kz_landscape *land, const kz_history *history, kz_error *error);
void kz_landscape_free(kz_landscape *land);

/* Each site's habitat times the exponential of its covariates' effects. */
void kz_landscape_susceptibility(const kz_landscape *land, const double *coefficients,
                                 float *susceptibility);
