#include "study/forecast/fit/chain.h"

#include "study/forecast/fit/priors.h"
#include "study/forecast/fit/site_terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIXED_COLONISATION = 8, /* the first iterations fit the spread to the records as they are */
    FIXED_DETECTION = 16,   /* the next hide sites at the chain's first chance of detection */
    CLIMBING = 32,
    BETWEEN_RECOUNTS = 64 /* of the sources, whose large sums gather rounding errors */
};

static int stride_for(int steps) {
    return (steps + KZ_STEP_LANES - 1) / KZ_STEP_LANES * KZ_STEP_LANES;
}

size_t kz_chain_bytes(size_t sites, size_t cells, int steps) {
    size_t nodes = cells / 2 + 2000;
    size_t terms = (size_t)log2((double)cells + 1) + KZ_MAX_NEAR_TERMS / 2;
    return sites * (29 + 4 * terms) + nodes * (12 * stride_for(steps) + 12);
}

static void start_parameters(kz_chain *chain, int number) {
    static const double detections[] = {1, -1, 0, -0.5};
    kz_model_parameters *at = &chain->at;
    at->log_scale = 0.5 * kz_generator_normal(&chain->generator);
    at->log_shape = KZ_PRIOR_LOG_SHAPE.mean + 0.4 * kz_generator_normal(&chain->generator);
    at->year_effect_sd = 0.3;
    at->detection[0] = detections[number % 4];
    if (chain->evidence->visits)
        at->detection[1 + chain->evidence->effort_count] = KZ_PRIOR_LOG_VISIT_POWER.mean;
    for (int step = 1; step <= chain->steps; step++) {
        at->log_rates[step] = KZ_PRIOR_LOG_RATE.mean;
        chain->rates[step - 1] = (float)exp(KZ_PRIOR_LOG_RATE.mean);
    }
    kz_kernel_weights(&chain->sites->terms, exp(at->log_scale), exp(at->log_shape), chain->weights);
    kz_landscape_susceptibility(chain->evidence->land, at->coefficients, chain->susceptibility);
}

static bool is_source_in(const kz_chain *chain, int site, int colonised, int step) {
    return kz_source_steps(chain->evidence, site, colonised) >> (step - 1) & 1;
}

/* Where treatment leaves a step no known source, the start needs undetected ones. Without them its
 * rate would run away, and colonise the whole map. They are every other site of those recorded in
 * that step, or else any one site. */
static void start_with_sources(kz_chain *chain, int step) {
    int count = chain->sites->count;
    int candidates = 0;
    for (int site = 0; site < count; site++)
        if (is_source_in(chain, site, chain->colonised[site], step))
            return;
    for (int site = 0; site < count; site++)
        if (chain->colonised[site] == step && is_source_in(chain, site, 1, step) &&
            candidates++ % 2 == 0)
            chain->colonised[site] = 1;
    for (int site = 0; site < count && candidates == 0; site++)
        if (chain->susceptibility[site] > 0 && is_source_in(chain, site, 1, step)) {
            chain->colonised[site] = 1;
            candidates++;
        }
}

bool kz_chain_init(kz_chain *chain, const kz_evidence *evidence, uint64_t seed, int number,
                   kz_error *error) {
    const kz_sites *sites = &evidence->land->sites;
    size_t count = sites->count;
    size_t nodes = sites->splines.nodes;
    size_t stride = stride_for(evidence->steps);
    uint64_t stream = (uint64_t)(evidence->origin * 16 + number) << 44;
    *chain = (kz_chain){.evidence = evidence,
                        .sites = sites,
                        .steps = evidence->steps,
                        .stride = (int)stride,
                        .generator = {seed, KZ_STREAM_CHAINS, stream},
                        .colonised = kz_allocate(count, 1, error),
                        .arrival = kz_allocate(count, sizeof(float), error),
                        .parent = kz_allocate(count, sizeof(int32_t), error),
                        .susceptibility = kz_allocate(count, sizeof(float), error),
                        .proposal_chance = kz_allocate(count, sizeof(float), error),
                        .sources = kz_allocate(nodes * stride, sizeof(float), error),
                        .exposure = kz_allocate(nodes * stride, sizeof(float), error),
                        .offspring = kz_allocate(nodes * stride, sizeof(float), error),
                        .listed = kz_allocate(count, sizeof(int32_t), error),
                        .arrival_pressures =
                            kz_allocate(count * sites->terms.count, sizeof(float), error),
                        .by_site = {kz_allocate(count, sizeof(float), error),
                                    kz_allocate(count, sizeof(float), error)},
                        .by_node = {kz_allocate(nodes, sizeof(float), error),
                                    kz_allocate(nodes, sizeof(float), error)},
                        .scratch = kz_allocate(kz_sites_scratch(sites), sizeof(float), error)};
    if (!chain->colonised || !chain->arrival || !chain->parent || !chain->susceptibility ||
        !chain->proposal_chance || !chain->sources || !chain->exposure || !chain->offspring ||
        !chain->listed || !chain->arrival_pressures || !chain->by_site[0] || !chain->by_site[1] ||
        !chain->by_node[0] || !chain->by_node[1] || !chain->scratch)
        return false;
    memcpy(chain->colonised, evidence->recorded, count);
    start_parameters(chain, number);
    for (int step = 2; step <= chain->steps; step++)
        start_with_sources(chain, step);
    return true;
}

void kz_chain_free(kz_chain *chain) {
    void *arrays[] = {chain->colonised,  chain->arrival,           chain->parent,
                      chain->sources,    chain->susceptibility,    chain->exposure,
                      chain->offspring,  chain->proposal_chance,   chain->listed,
                      chain->by_site[0], chain->arrival_pressures, chain->by_site[1],
                      chain->by_node[0], chain->by_node[1],        chain->scratch};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *chain = (kz_chain){0};
}

static void list_colonised(kz_chain *chain) {
    int count = 0;
    for (int site = 0; site < chain->sites->count; site++)
        if (chain->colonised[site] <= chain->steps)
            chain->listed[count++] = site;
    chain->listed_count = count;
}

static void count_sources(kz_chain *chain) {
    memset(chain->sources, 0, chain->sites->splines.nodes * chain->stride * sizeof(float));
    for (int i = 0; i < chain->listed_count; i++) {
        kz_site_terms terms;
        float amounts[KZ_MAX_FIT_STEPS];
        int site = chain->listed[i];
        kz_site_terms_open(chain, site, &terms);
        kz_steps_of_bits(kz_source_steps(chain->evidence, site, chain->colonised[site]), amounts);
        kz_site_add_shares(chain, &terms, amounts, chain->sources);
    }
}

/* Free sites get proposals as often as they are likely to be colonised. Any chances are valid, so
 * long as they come to stay the same. */
static void adapt_proposal_chances(kz_chain *chain) {
    const float least = fminf(1, 0.004F + 40 / (float)chain->sites->count);
    float factors[KZ_MAX_FIT_STEPS] = {0};
    double missed = 1;
    for (int step = chain->steps; step >= 1; step--) {
        double miss = 0;
        for (int i = 0; i < chain->listed_count; i++)
            miss += kz_chance_missed(chain->evidence, chain->at.detection, chain->listed[i], step);
        missed *= miss / chain->listed_count;
        factors[step - 1] = (float)missed * chain->rates[step - 1];
    }
    kz_chain_summed_pressure(chain, factors);
    for (int site = 0; site < chain->sites->count; site++) {
        float hazard = chain->by_site[0][site] * chain->susceptibility[site];
        float *chance = &chain->proposal_chance[site];
        if (chain->susceptibility[site] > 0)
            *chance = fmaxf(least, (*chance + fminf(1, 4 * hazard)) / 2);
    }
}

static double detection_density(void *self, const double *at, double *score, double *information) {
    const kz_chain *chain = self;
    return kz_detection_log_density(chain->evidence, chain->listed, chain->listed_count,
                                    chain->colonised, at, score, information);
}

void kz_chain_iterate(kz_chain *chain) {
    int iteration = chain->iteration;
    bool climb = iteration < CLIMBING;
    list_colonised(chain);
    if (iteration % BETWEEN_RECOUNTS == 0)
        count_sources(chain);
    if (iteration >= FIXED_DETECTION)
        kz_scoring_step(kz_detection_parameter_count(chain->evidence), chain->at.detection,
                        detection_density, chain, climb, &chain->generator);
    kz_update_spread(chain, climb);
    if (iteration >= FIXED_COLONISATION) {
        if (iteration < 64 ? iteration % 4 == 0 : (iteration & (iteration - 1)) == 0)
            adapt_proposal_chances(chain);
        kz_update_colonisation(chain);
    }
    chain->work +=
        chain->listed_count * chain->sites->cost + 0.01 * (double)chain->sites->cells + 200;
    chain->iteration++;
}
