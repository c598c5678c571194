/* A Markov chain over the parameters and the step in which each site was colonised.
 *
 * Two more latent values for each colonised site make every update local: when in its step the
 * first propagule arrived, and its parent, the part of the pressure that it came from. The
 * likelihood of a step is then exp(-rate x the sum of sources x exposure over the nodes and near
 * terms), times the rate, the susceptibility and the parent's pressure of each new site. */
#pragma once

#include "stats/generator.h"
#include "study/forecast/fit/parameters.h"

/* Arrays by step have step t at t - 1, and are padded to whole vectors. */
enum { KZ_STEP_LANES = 8 };
typedef float kz_step_vector __attribute__((vector_size(4 * KZ_STEP_LANES), aligned(4), may_alias));

/* A parent is a node, or one of these. */
enum { KZ_PARENT_NEAR = -1, KZ_PARENT_BACKGROUND = -2 };

typedef struct {
    const kz_evidence *evidence;
    const kz_sites *sites;
    int steps, stride;
    kz_generator generator;
    int iteration;
    double work; /* done so far, in cells updated */

    kz_model_parameters at;
    double weights[KZ_MAX_KERNEL_TERMS];
    float rates[KZ_MAX_FIT_STEPS];

    /* By site. */
    uint8_t *colonised; /* steps + 1 if it is free */
    float *arrival;     /* the share of that step for which it was free */
    int32_t *parent;
    float *susceptibility;
    float *proposal_chance; /* that a sweep proposes to colonise it, if it is free */

    /* By node and step: the shares of the sources, those of the free sites times their
     * susceptibility, and the new sites whose parent it is. */
    float *sources, *exposure, *offspring;

    int32_t *listed; /* the colonised sites, as of the last sweep */
    int listed_count;

    /* Scratch. */
    float *arrival_pressures; /* by listed site and term */
    float *by_site[2], *by_node[2], *scratch;
} kz_chain;

/* iteration.c */

/* Chains of one fit start far apart, by their `number`. Free it also after a failure. */
bool kz_chain_init(kz_chain *chain, const kz_evidence *evidence, uint64_t seed, int number,
                   kz_error *error);
void kz_chain_free(kz_chain *chain);

size_t kz_chain_bytes(size_t sites, size_t cells, int steps);

void kz_chain_iterate(kz_chain *chain);

/* update_spread.c: the kernel, the coefficients and the rates; and all arrivals and parents. */
void kz_update_spread(kz_chain *chain, bool climb);

/* Sets by_site[0] to each site's pressure, summed over the steps with those factors. It is right
 * for free sites alone. */
void kz_chain_summed_pressure(kz_chain *chain, const float *factors);

/* update_rates.c: given, for each step from 1, the new sites and those expected at a rate of 1. */
void kz_update_rates(kz_model_parameters *at, int steps, const double *events,
                     const double *exposures, kz_generator *generator);

/* update_colonisation.c: a sweep over the sites. */
void kz_update_colonisation(kz_chain *chain);
