/* The posterior at one origin, from chains that are lengthened until they agree. */
#pragma once

#include "stats/convergence.h"
#include "study/forecast/fit/chain.h"
#include "study/forecast/fit/watch.h"

/* Those whose convergence is checked: the log of the origin's rate, of the scale and of the shape,
 * the year effect's sd, the coefficients, the parameters of detection, and last the log of 1 + the
 * undetected sites. */
enum { KZ_MAX_CHECKED = 5 + KZ_MAX_COVARIATES + KZ_MAX_DETECTION_PARAMETERS };

typedef struct {
    int chains;
    int draws;                    /* that will be taken from it */
    double r_hat, effective_size; /* at which to stop */
    int enough;                   /* iterations, after which it stops if R-hat is at most 1.1 */
    int longest;                  /* iterations, at which it gives up */
    double work;                  /* of a chain, at which it gives up too */
} kz_fit_plan;

typedef struct {
    kz_evidence evidence;
    kz_fit_plan plan;
    struct kz_sampled_chain *chains;
    int iterations;
    bool done;
    kz_convergence convergence[KZ_MAX_CHECKED];
} kz_fit;

typedef struct {
    const kz_model_parameters *parameters;
    const uint8_t *colonised; /* a bit for each site: whether it was before the last step */
} kz_fit_draw;

/* Free it also after a failure. */
bool kz_fit_init(kz_fit *fit, const kz_landscape *land, int origin, kz_fit_plan plan, uint64_t seed,
                 kz_error *error);
void kz_fit_free(kz_fit *fit);

/* Runs all the fits' chains side by side. The costliest should come first. */
bool kz_fits_run(kz_fit *fits, int count, kz_watch *watch, kz_error *error);

/* Draws are spread evenly over the chains, after their warm-up. */
kz_fit_draw kz_fit_draw_of(const kz_fit *fit, int draw);

/* All that are checked but the last. */
int kz_fit_parameter_count(const kz_fit *fit);
void kz_fit_parameter_values(const kz_fit *fit, const kz_model_parameters *at, double *values);

/* Whether R-hat is at most that, or else the chains differ by too little to matter. The values must
 * be logarithms, or on a like scale. */
bool kz_chains_agree(kz_convergence convergence, double r_hat);
