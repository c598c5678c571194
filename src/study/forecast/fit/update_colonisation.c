/* A site's step is proposed from its own hazards and records, and accepted by its effect on the
 * other sites as a source. */
#include "study/forecast/fit/priors.h"
#include "study/forecast/fit/site_terms.h"

#include <math.h>

/* Of the sites that were colonised from a neighbour. */
static double near_pressure_without(const kz_chain *chain, int site, int without) {
    kz_neighbours neighbours;
    kz_site_neighbours(chain->sites, site, &neighbours);
    uint32_t step = 1U << (chain->colonised[site] - 1);
    double sum = 0;
    for (int i = 0; i < neighbours.count; i++) {
        const kz_neighbour *n = &neighbours.items[i];
        int other = site + n->offset;
        bool counts =
            (other != without) &
            ((kz_source_steps(chain->evidence, other, chain->colonised[other]) & step) != 0);
        sum += counts * chain->weights[n->term] * n->pairs;
    }
    return sum;
}

/* The log of the ratio of the likelihoods with and without the site as a source in `steps`, for the
 * neighbours whose parent is near. */
static double near_offspring_gain(const kz_chain *chain, const kz_site_terms *terms,
                                  uint32_t steps) {
    const kz_neighbours *neighbours = &terms->neighbours;
    double ratio = 1;
    double own = 0;
    for (int i = 0; i < neighbours->count; i++) {
        const kz_neighbour *n = &neighbours->items[i];
        int other = terms->site + n->offset;
        if (!((steps << 1) >> chain->colonised[other] & 1) ||
            chain->parent[other] != KZ_PARENT_NEAR)
            continue;
        own += chain->weights[n->term] * n->pairs;
        if (i + 1 < neighbours->count && n[1].offset == n->offset)
            continue;
        if (own > 0)
            ratio *= 1 + own / near_pressure_without(chain, other, terms->site);
        own = 0;
    }
    return log(ratio);
}

static float log_of_1_plus(float x) {
    if (fabsf(x) < 0.05F)
        return x * (1 - x * (0.5F - x * (1.0F / 3 - x * 0.25F)));
    return x > -1 ? logf(1 + x) : -INFINITY;
}

/* The change in the log likelihood through the nodes, if the site becomes a source in that step
 * (sign 1) or stops being one (sign -1). `own_exposure` is its present one. */
static double far_change(const kz_chain *chain, const kz_site_terms *terms, int step, float sign,
                         float own_exposure) {
    const kz_site_nodes *nodes = &terms->nodes;
    double exposure = 0;
    double gain = 0;
    for (int level = 0; level < chain->sites->terms.levels; level++) {
        float sum = 0;
        for (int i = nodes->starts[level]; i < nodes->starts[level + 1]; i++) {
            size_t at = (size_t)nodes->nodes[i] * chain->stride + step - 1;
            float share = nodes->shares[i];
            sum += share * (chain->exposure[at] - share * own_exposure);
            if (chain->offspring[at] > 0)
                gain += chain->offspring[at] * log_of_1_plus(sign * share / chain->sources[at]);
        }
        exposure += chain->weights[level] * sum;
    }
    return gain - sign * chain->rates[step - 1] * exposure;
}

static double change_as_source(const kz_chain *chain, const kz_site_terms *terms, uint32_t steps,
                               float sign, const float *own_exposure) {
    if (steps == 0)
        return 0;
    double change = sign * near_offspring_gain(chain, terms, steps);
    if (change == -INFINITY)
        return change;
    double near[KZ_MAX_FIT_STEPS];
    kz_site_near_exposure(chain, terms, near);
    for (int step = 1; step <= chain->steps; step++)
        if (steps >> (step - 1) & 1)
            change += far_change(chain, terms, step, sign, own_exposure[step - 1]) -
                      sign * chain->rates[step - 1] * near[step - 1];
    return change;
}

/* A Metropolised Gibbs step, which leaves the present index more often than a plain draw would. */
static int draw_another(kz_generator *generator, const double *weights, int count, int present) {
    double cumulative[KZ_MAX_FIT_STEPS + 1];
    double others = 0;
    for (int i = 0; i < count; i++)
        cumulative[i] = others += i == present ? 0 : weights[i];
    if (!(others > 0))
        return present;
    int drawn = kz_generator_pick(generator, cumulative, count);
    double rest = others - weights[drawn] + weights[present];
    return rest <= others || kz_generator_uniform(generator) * rest < others ? drawn : present;
}

/* The weight of staying free is scaled by the chance that a free site gets a proposal, which makes
 * up for the sweeps that pass it over. */
static int propose_step(kz_chain *chain, kz_site_terms *terms, float *hazards) {
    const kz_evidence *evidence = chain->evidence;
    int site = terms->site;
    int recorded = evidence->recorded[site];
    int last = recorded < chain->steps ? recorded : chain->steps;
    kz_site_pressures(chain, terms, last);
    for (int from = 0; from < last; from += KZ_STEP_LANES) {
        kz_step_vector sum = (kz_step_vector){0} + (float)KZ_BACKGROUND_PRESSURE;
        for (int term = 0; term < chain->sites->terms.count; term++)
            sum += *(kz_step_vector *)&terms->pressures[term][from] * (float)chain->weights[term];
        *(kz_step_vector *)(hazards + from) =
            sum * *(kz_step_vector *)(chain->rates + from) * chain->susceptibility[site];
    }
    double weights[KZ_MAX_FIT_STEPS + 1] = {0};
    double missed = 1;
    double miss = 1;
    for (int step = recorded; step >= 1; step--) {
        if (step < recorded && (!evidence->steady || step == recorded - 1 || step == 1))
            miss = kz_chance_missed(evidence, chain->at.detection, site, step);
        weights[step - 1] = missed *= miss;
    }
    double still_free = 1;
    for (int step = 1; step <= last; step++) {
        double h = hazards[step - 1];
        double arrives = h < 0.01 ? h * (1 - h * (0.5 - h / 6)) : 1 - exp(-h);
        weights[step - 1] *= still_free * arrives;
        still_free *= 1 - arrives;
    }
    if (recorded > chain->steps)
        weights[recorded - 1] = still_free * chain->proposal_chance[site];
    return 1 + draw_another(&chain->generator, weights, recorded, chain->colonised[site] - 1);
}

static void count_as_offspring(kz_chain *chain, int site, float amount) {
    int step = chain->colonised[site];
    if (step <= chain->steps && chain->parent[site] >= 0)
        chain->offspring[(size_t)chain->parent[site] * chain->stride + step - 1] += amount;
}

static void update_site(kz_chain *chain, int site) {
    kz_site_terms terms;
    float hazards[KZ_MAX_FIT_STEPS];
    kz_site_terms_open(chain, site, &terms);
    int was = chain->colonised[site];
    int step = propose_step(chain, &terms, hazards);
    chain->work += chain->sites->cost;
    if (step == was)
        return;

    uint32_t steps =
        kz_source_steps(chain->evidence, site, was) ^ kz_source_steps(chain->evidence, site, step);
    float sign = step < was ? 1 : -1;
    float before[KZ_MAX_FIT_STEPS];
    kz_site_exposure(chain, site, before);
    count_as_offspring(chain, site, -1);
    double change = change_as_source(chain, &terms, steps, sign, before);
    if (!(change >= 0) && !(kz_generator_uniform(&chain->generator) < exp(change))) {
        count_as_offspring(chain, site, 1);
        return;
    }

    float amounts[KZ_MAX_FIT_STEPS];
    kz_steps_of_bits(steps, amounts);
    for (int i = 0; i < KZ_MAX_FIT_STEPS; i++)
        amounts[i] *= sign;
    kz_site_add_shares(chain, &terms, amounts, chain->sources);
    chain->colonised[site] = (uint8_t)step;
    if (step <= chain->steps) {
        chain->arrival[site] = kz_draw_arrival(&chain->generator, hazards[step - 1]);
        kz_site_draw_parent(chain, &terms, &terms.pressures[0][step - 1], KZ_MAX_FIT_STEPS);
    }
    kz_site_exposure(chain, site, amounts);
    for (int i = 0; i < KZ_MAX_FIT_STEPS; i++)
        amounts[i] -= before[i];
    kz_site_add_shares(chain, &terms, amounts, chain->exposure);
}

void kz_update_colonisation(kz_chain *chain) {
    /* One draw passes over all the free sites up to the next that gets a proposal. */
    double threshold = kz_generator_uniform(&chain->generator);
    double passed = 1;
    for (int site = 0; site < chain->sites->count; site++) {
        if (chain->colonised[site] > chain->steps) {
            passed *= 1 - chain->proposal_chance[site];
            if (passed > threshold)
                continue;
            threshold = kz_generator_uniform(&chain->generator);
            passed = 1;
        }
        if (chain->colonised[site] > 0)
            update_site(chain, site);
    }
}
