/* Given the arrivals, colonisation is a Poisson process. The kernel and the coefficients take
 * turns, each moving with the level of the rates, and with the parents summed out. */
#include "study/forecast/fit/priors.h"
#include "study/forecast/fit/site_terms.h"

#include <math.h>
#include <string.h>

/* With more, the kernel's density is nearly normal, and one step of scoring does. */
enum { FEW_SITES = 5000 };

static double sum_over_steps(const float *factors, uint32_t steps) {
    double sum = 0;
    for (; steps; steps &= steps - 1)
        sum += factors[__builtin_ctz(steps)];
    return sum;
}

static double listed_source_sum(const kz_chain *chain, const float *factors, int site) {
    return sum_over_steps(factors, kz_source_steps(chain->evidence, site, chain->colonised[site]));
}

static void sum_sources(const kz_chain *chain, const float *factors, float *by_node) {
    for (size_t node = 0; node < chain->sites->splines.nodes; node++) {
        kz_step_vector sum = {0};
        for (int from = 0; from < chain->stride; from += KZ_STEP_LANES)
            sum += *(kz_step_vector *)(chain->sources + node * chain->stride + from) *
                   *(const kz_step_vector *)(factors + from);
        by_node[node] =
            ((sum[0] + sum[4]) + (sum[2] + sum[6])) + ((sum[1] + sum[5]) + (sum[3] + sum[7]));
    }
}

void kz_chain_summed_pressure(kz_chain *chain, const float *factors) {
    sum_sources(chain, factors, chain->by_node[0]);
    kz_sites_interpolate(chain->sites, chain->weights, chain->by_node[0], chain->by_site[0],
                         chain->scratch);
    for (int i = 0; i < chain->listed_count; i++) {
        double amount = listed_source_sum(chain, factors, chain->listed[i]);
        if (amount > 0)
            kz_site_add_near(chain->sites, chain->listed[i], chain->weights, amount,
                             chain->by_site[0]);
    }
}

/* Leaves the free sites' susceptibility in by_site[1], and its shares in by_node[1]. */
static void spread_free_sites(kz_chain *chain) {
    memcpy(chain->by_site[1], chain->susceptibility, chain->sites->count * sizeof(float));
    for (int i = 0; i < chain->listed_count; i++)
        chain->by_site[1][chain->listed[i]] = 0;
    kz_sites_spread(chain->sites, chain->by_site[1], chain->by_node[1], chain->scratch);
}

/* Draws a colonised site's arrival, and keeps each term's pressure then. `summed` gets each term's
 * pressure times the rate, over the time for which the site was free. */
static void renew_arrival(kz_chain *chain, kz_site_terms *terms, float *at_arrival,
                          double *summed) {
    int count = chain->sites->terms.count;
    int step = chain->colonised[terms->site];
    kz_site_pressures(chain, terms, step);
    double pressure = KZ_BACKGROUND_PRESSURE;
    for (int term = 0; term < count; term++) {
        at_arrival[term] = terms->pressures[term][step - 1];
        pressure += chain->weights[term] * at_arrival[term];
    }
    float rate = chain->rates[step - 1];
    float arrival = chain->arrival[terms->site] =
        kz_draw_arrival(&chain->generator, rate * pressure * chain->susceptibility[terms->site]);
    for (int term = 0; term < count; term++) {
        float sum = rate * arrival * at_arrival[term];
        for (int earlier = 0; earlier < step - 1; earlier++)
            sum += chain->rates[earlier] * terms->pressures[term][earlier];
        summed[term] = sum;
    }
}

static float *arrival_pressures_of(const kz_chain *chain, int listed) {
    return chain->arrival_pressures + (size_t)listed * chain->sites->terms.count;
}

static void shift_rates(kz_chain *chain, double shift) {
    for (int step = 1; step <= chain->steps; step++)
        chain->at.log_rates[step] += shift;
}

/* The parameters are the log of a factor on the expected number of new sites, and the logs of the
 * scale and the shape. The rates make up for the kernel, so the first is independent of the others.
 */
typedef struct {
    const kz_chain *chain;
    double exposures[KZ_MAX_KERNEL_TERMS]; /* the new sites that each term gives at a weight of 1 */
} kernel_block;

static double expected_with(const kernel_block *block, const double *weights) {
    double sum = 1e-300; /* treatment may leave no source at all */
    for (int term = 0; term < block->chain->sites->terms.count; term++)
        sum += block->exposures[term] * weights[term];
    return sum;
}

/* Returns the shift of the log rates. */
static double weights_at(const kernel_block *block, const double *at, double *weights) {
    kz_kernel_weights(&block->chain->sites->terms, exp(at[1]), exp(at[2]), weights);
    return at[0] + log(expected_with(block, block->chain->weights) / expected_with(block, weights));
}

static double pressure_with(const double *weights, const float *pressures, int count) {
    double sum = 0;
    for (int term = 0; term < count; term++)
        sum += weights[term] * pressures[term];
    return sum;
}

/* With a NULL score, it gives the log density alone. */
static double kernel_density(void *self, const double *at, double *score, double *information) {
    const kernel_block *block = self;
    const kz_chain *chain = block->chain;
    int terms = chain->sites->terms.count;
    const double nudge = 1e-5;
    if (fabs(at[1]) > 7 || at[2] < -6 || at[2] > 3)
        return -INFINITY;
    double weights[3][KZ_MAX_KERNEL_TERMS];
    double shifts[3] = {0};
    for (int i = 0; i < (score ? 3 : 1); i++)
        shifts[i] =
            weights_at(block, (double[]){at[0], at[1] + nudge * (i == 1), at[2] + nudge * (i == 2)},
                       weights[i]);
    double expected = exp(at[0]) * expected_with(block, chain->weights);
    double sum =
        -expected +
        kz_normal_log_density(chain->at.log_rates[chain->steps] + shifts[0], KZ_PRIOR_LOG_RATE) +
        kz_normal_log_density(at[1], KZ_PRIOR_LOG_SCALE) +
        kz_normal_log_density(at[2], KZ_PRIOR_LOG_SHAPE);
    if (score) {
        score[0] = -expected;
        kz_add_normal_prior(3, 1, at[1], KZ_PRIOR_LOG_SCALE, score, information);
        kz_add_normal_prior(3, 2, at[2], KZ_PRIOR_LOG_SHAPE, score, information);
    }
    for (int listed = 0; listed < chain->listed_count; listed++) {
        if (chain->colonised[chain->listed[listed]] == 0)
            continue;
        const float *pressures = arrival_pressures_of(chain, listed);
        double total = KZ_BACKGROUND_PRESSURE + pressure_with(weights[0], pressures, terms);
        sum += shifts[0] + log(total);
        if (!score)
            continue;
        double slopes[3] = {1};
        for (int i = 1; i < 3; i++) {
            double nudged = KZ_BACKGROUND_PRESSURE + pressure_with(weights[i], pressures, terms);
            slopes[i] = (nudged / total - 1 + shifts[i] - shifts[0]) / nudge;
        }
        kz_add_observation(3, slopes, 1, 1, score, information);
    }
    return sum;
}

/* Scales well below a cell all give the same kernel, and scoring rarely crosses to or from them. A
 * walk in the square root of the scale takes its longest steps there. */
static void walk_scale(kernel_block *block, double at[3], kz_generator *generator) {
    double density = kernel_density(block, at, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        double root = exp(at[1] / 2) + 0.2 * kz_generator_normal(generator);
        double to[3] = {at[0], 2 * log(fabs(root)), at[2]};
        double proposed = kernel_density(block, to, NULL, NULL);
        if (log(kz_generator_uniform(generator)) < proposed - density + (at[1] - to[1]) / 2) {
            at[1] = to[1];
            density = proposed;
        }
    }
}

static void add_free_level_exposures(kz_chain *chain, double *exposures) {
    const kz_splines *splines = &chain->sites->splines;
    sum_sources(chain, chain->rates, chain->by_node[0]);
    for (int level = 0; level < splines->level_count; level++) {
        const kz_spline_level *l = &splines->levels[level];
        for (size_t node = l->first_node; node < l->first_node + (size_t)l->rows * l->cols; node++)
            exposures[level] += (double)chain->by_node[0][node] * chain->by_node[1][node];
    }
}

static void update_kernel(kz_chain *chain, bool climb) {
    kernel_block block = {chain, {0}};
    spread_free_sites(chain);
    add_free_level_exposures(chain, block.exposures);
    for (int listed = 0; listed < chain->listed_count; listed++) {
        kz_site_terms terms;
        int site = chain->listed[listed];
        kz_site_terms_open(chain, site, &terms);
        double as_source = listed_source_sum(chain, chain->rates, site);
        for (int i = 0; as_source > 0 && i < terms.neighbours.count; i++) {
            const kz_neighbour *n = &terms.neighbours.items[i];
            block.exposures[n->term] += as_source * n->pairs * chain->by_site[1][site + n->offset];
        }
        if (chain->colonised[site] == 0)
            continue;
        double summed[KZ_MAX_KERNEL_TERMS];
        renew_arrival(chain, &terms, arrival_pressures_of(chain, listed), summed);
        for (int term = 0; term < chain->sites->terms.count; term++)
            block.exposures[term] += summed[term] * chain->susceptibility[site];
    }
    double at[3] = {0, chain->at.log_scale, chain->at.log_shape};
    kz_scoring_step(3, at, kernel_density, &block, climb, &chain->generator);
    if (chain->listed_count < FEW_SITES) {
        walk_scale(&block, at, &chain->generator);
        kz_scoring_step(3, at, kernel_density, &block, climb, &chain->generator);
    }
    double weights[KZ_MAX_KERNEL_TERMS] = {0};
    shift_rates(chain, weights_at(&block, at, weights));
    chain->at.log_scale = at[1];
    chain->at.log_shape = at[2];
    memcpy(chain->weights, weights, sizeof weights);
}

/* The parameters are the shift of the log rates, and the coefficients. */
typedef struct {
    const kz_chain *chain;
    int size, calls;
    double sums[KZ_MAX_SCORED_PARAMETERS]; /* of the predictors of the new sites, and products */
    double products[KZ_MAX_SCORED_PARAMETERS * KZ_MAX_SCORED_PARAMETERS];
} coefficient_block;

static double sum_of_products(const float *a, const float *b, const float *c, int count) {
    enum { LANES = 4 };
    double sums[LANES] = {0};
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane] * (c ? c[i + lane] : 1);
    for (; i < count; i++)
        sums[0] += a[i] * b[i] * (c ? c[i] : 1);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* It leaves the proposal's susceptibility in by_site[1]. */
static double coefficient_density(void *self, const double *at, double *score,
                                  double *information) {
    coefficient_block *block = self;
    const kz_chain *chain = block->chain;
    const kz_landscape *land = chain->evidence->land;
    int size = block->size;
    float *susceptibility = block->calls++ == 0 ? chain->susceptibility : chain->by_site[1];
    if (susceptibility != chain->susceptibility)
        kz_landscape_susceptibility(land, at + 1, susceptibility);
    memcpy(information, block->products, sizeof *information * size * size);
    double sum = 0;
    for (int i = 0; i < size; i++) {
        double expected =
            exp(at[0]) * sum_of_products(chain->by_site[0], susceptibility,
                                         i ? land->covariates[i - 1] : NULL, land->sites.count);
        score[i] = block->sums[i] - expected;
        sum +=
            at[i] * block->sums[i] - (i ? 0 : expected) +
            kz_add_normal_prior(size, i, at[i] + (i ? 0 : chain->at.log_rates[chain->steps]),
                                i ? KZ_PRIOR_COEFFICIENT : KZ_PRIOR_LOG_RATE, score, information);
    }
    return sum;
}

static void update_coefficients(kz_chain *chain, bool climb) {
    const kz_landscape *land = chain->evidence->land;
    coefficient_block block = {.chain = chain, .size = 1 + land->covariate_count};
    kz_chain_summed_pressure(chain, chain->rates);
    for (int listed = 0; listed < chain->listed_count; listed++) {
        int site = chain->listed[listed];
        chain->by_site[0][site] = 0;
        if (chain->colonised[site] == 0)
            continue;
        kz_site_terms terms;
        double summed[KZ_MAX_KERNEL_TERMS] = {0};
        kz_site_terms_open(chain, site, &terms);
        renew_arrival(chain, &terms, arrival_pressures_of(chain, listed), summed);
        for (int term = 0; term < chain->sites->terms.count; term++)
            chain->by_site[0][site] += (float)(chain->weights[term] * summed[term]);
        double predictors[KZ_MAX_SCORED_PARAMETERS] = {1};
        for (int i = 0; i < land->covariate_count; i++)
            predictors[1 + i] = land->covariates[i][site];
        kz_add_observation(block.size, predictors, 1, 1, block.sums, block.products);
    }
    double at[KZ_MAX_SCORED_PARAMETERS] = {0};
    memcpy(at + 1, chain->at.coefficients, sizeof *at * land->covariate_count);
    if (kz_scoring_step(block.size, at, coefficient_density, &block, climb, &chain->generator)) {
        shift_rates(chain, at[0]);
        memcpy(chain->at.coefficients, at + 1, sizeof *at * land->covariate_count);
        memcpy(chain->susceptibility, chain->by_site[1], land->sites.count * sizeof(float));
    }
    spread_free_sites(chain);
}

/* Makes the exposure and the parents anew. By step from 1, it counts the new sites and what the
 * near terms expect of them at a rate of 1. */
static void renew_parents(kz_chain *chain, double *events, double *exposures) {
    size_t nodes = chain->sites->splines.nodes;
    for (size_t node = 0; node < nodes; node++)
        for (int from = 0; from < chain->stride; from += KZ_STEP_LANES)
            *(kz_step_vector *)(chain->exposure + node * chain->stride + from) =
                (kz_step_vector){0} + chain->by_node[1][node];
    memset(chain->offspring, 0, nodes * chain->stride * sizeof *chain->offspring);
    for (int listed = 0; listed < chain->listed_count; listed++) {
        kz_site_terms terms;
        int site = chain->listed[listed];
        int step = chain->colonised[site];
        kz_site_terms_open(chain, site, &terms);
        uint32_t as_source = kz_source_steps(chain->evidence, site, step);
        double near[KZ_MAX_FIT_STEPS];
        if (as_source)
            kz_site_near_exposure(chain, &terms, near);
        for (; as_source; as_source &= as_source - 1)
            exposures[1 + __builtin_ctz(as_source)] += near[__builtin_ctz(as_source)];
        if (step == 0)
            continue;
        float amounts[KZ_MAX_FIT_STEPS];
        kz_site_exposure(chain, site, amounts);
        kz_site_add_shares(chain, &terms, amounts, chain->exposure);
        kz_site_draw_parent(chain, &terms, arrival_pressures_of(chain, listed), 1);
        events[step]++;
    }
}

static void add_level_exposures(const kz_chain *chain, double *exposures) {
    const kz_splines *splines = &chain->sites->splines;
    for (int level = 0; level < splines->level_count; level++) {
        const kz_spline_level *l = &splines->levels[level];
        for (size_t row = 0; row < (size_t)l->rows; row++)
            for (int from = 0; from < chain->stride; from += KZ_STEP_LANES) {
                size_t at = (l->first_node + row * l->cols) * chain->stride + from;
                kz_step_vector sum = {0};
                for (int col = 0; col < l->cols; col++, at += chain->stride)
                    sum += *(kz_step_vector *)(chain->sources + at) *
                           *(kz_step_vector *)(chain->exposure + at);
                for (int lane = 0; lane < KZ_STEP_LANES; lane++)
                    exposures[1 + from + lane] += chain->weights[level] * sum[lane];
            }
    }
}

void kz_update_spread(kz_chain *chain, bool climb) {
    if (chain->evidence->land->covariate_count > 0 && chain->iteration % 2)
        update_coefficients(chain, climb);
    else
        update_kernel(chain, climb);
    double events[KZ_MAX_FIT_STEPS + 1] = {0};
    double exposures[KZ_MAX_FIT_STEPS + 1] = {0};
    renew_parents(chain, events, exposures);
    add_level_exposures(chain, exposures);
    kz_update_rates(&chain->at, chain->steps, events, exposures, &chain->generator);
    for (int step = 1; step <= chain->steps; step++)
        chain->rates[step - 1] = (float)exp(chain->at.log_rates[step]);
}
