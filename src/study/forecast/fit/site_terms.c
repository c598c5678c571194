#include "study/forecast/fit/site_terms.h"

#include "base/vectorised.h"
#include "study/forecast/fit/priors.h"

#include <math.h>

typedef uint32_t bit_vector __attribute__((vector_size(4 * KZ_STEP_LANES)));

/* `value` in the lanes whose bits are set, and 0 in the others. */
#define WHERE_SET(bits, value)                                                                     \
    ((kz_step_vector)((bit_vector)(((bit_vector){1, 2, 4, 8, 16, 32, 64, 128} & (bits)) != 0) &    \
                      (bit_vector)((kz_step_vector){0} + (value))))

void kz_site_terms_open(const kz_chain *chain, int site, kz_site_terms *terms) {
    terms->site = site;
    kz_site_nodes_of(chain->sites, site, &terms->nodes);
    kz_site_neighbours(chain->sites, site, &terms->neighbours);
}

KZ_VECTORISED static void level_pressures(const kz_chain *chain, kz_site_terms *terms, int from) {
    const kz_site_nodes *nodes = &terms->nodes;
    const float *sources = chain->sources + from;
    size_t stride = chain->stride;
    uint32_t own_bits =
        kz_source_steps(chain->evidence, terms->site, chain->colonised[terms->site]);
    kz_step_vector own = WHERE_SET(own_bits >> from, 1.0F);
    for (int level = 0; level < chain->sites->terms.levels; level++) {
        kz_step_vector sum = {0};
        for (int i = nodes->starts[level]; i < nodes->starts[level + 1]; i++) {
            const kz_step_vector *all =
                (const kz_step_vector *)(sources + nodes->nodes[i] * stride);
            sum += (*all - own * nodes->shares[i]) * nodes->shares[i];
        }
        *(kz_step_vector *)&terms->pressures[level][from] =
            (kz_step_vector)((bit_vector)sum & (bit_vector)(sum > 0));
    }
}

KZ_VECTORISED static void near_pressures(const kz_chain *chain, kz_site_terms *terms, int from) {
    for (int term = chain->sites->terms.levels; term < chain->sites->terms.count; term++)
        *(kz_step_vector *)&terms->pressures[term][from] = (kz_step_vector){0};
    for (int i = 0; i < terms->neighbours.count; i++) {
        const kz_neighbour *n = &terms->neighbours.items[i];
        int other = terms->site + n->offset;
        uint32_t bits = kz_source_steps(chain->evidence, other, chain->colonised[other]);
        *(kz_step_vector *)&terms->pressures[n->term][from] += WHERE_SET(bits >> from, n->pairs);
    }
}

void kz_site_pressures(const kz_chain *chain, kz_site_terms *terms, int last_step) {
    for (int from = 0; from < last_step; from += KZ_STEP_LANES) {
        level_pressures(chain, terms, from);
        near_pressures(chain, terms, from);
    }
}

KZ_VECTORISED static void add_vector(const kz_site_nodes *nodes, int count, const float *amounts,
                                     float *by_node, size_t stride) {
    kz_step_vector each = *(const kz_step_vector *)amounts;
    const int32_t *places = nodes->nodes;
    const float *shares = nodes->shares;
    for (int i = 0; i < count; i++)
        *(kz_step_vector *)(by_node + places[i] * stride) += each * shares[i];
}

void kz_site_add_shares(const kz_chain *chain, const kz_site_terms *terms, const float *amounts,
                        float *by_node) {
    for (int from = 0; from < chain->stride; from += KZ_STEP_LANES) {
        bool any = false;
        for (int lane = 0; lane < KZ_STEP_LANES; lane++)
            any |= amounts[from + lane] != 0;
        if (any)
            add_vector(&terms->nodes, terms->nodes.starts[chain->sites->terms.levels],
                       amounts + from, by_node + from, chain->stride);
    }
}

void kz_steps_of_bits(uint32_t bits, float *amounts) {
    for (int from = 0; from < KZ_MAX_FIT_STEPS; from += KZ_STEP_LANES)
        *(kz_step_vector *)(amounts + from) = WHERE_SET(bits >> from, 1.0F);
}

void kz_site_exposure(const kz_chain *chain, int site, float *amounts) {
    int colonised = chain->colonised[site];
    float susceptibility = chain->susceptibility[site];
    uint32_t before = ((1U << colonised) - 1) >> 1;
    for (int from = 0; from < KZ_MAX_FIT_STEPS; from += KZ_STEP_LANES)
        *(kz_step_vector *)(amounts + from) = WHERE_SET(before >> from, susceptibility);
    if (colonised >= 1 && colonised <= chain->steps)
        amounts[colonised - 1] = susceptibility * chain->arrival[site];
}

void kz_site_near_exposure(const kz_chain *chain, const kz_site_terms *terms, double *by_step) {
    float whole[KZ_MAX_FIT_STEPS + 2] = {0};
    float part[KZ_MAX_FIT_STEPS + 2] = {0};
    for (int i = 0; i < terms->neighbours.count; i++) {
        const kz_neighbour *n = &terms->neighbours.items[i];
        int other = terms->site + n->offset;
        float amount = (float)chain->weights[n->term] * n->pairs * chain->susceptibility[other];
        whole[chain->colonised[other]] += amount;
        part[chain->colonised[other]] += amount * chain->arrival[other];
    }
    double later = 0;
    for (int step = chain->steps; step >= 1; step--) {
        later += whole[step + 1];
        by_step[step - 1] = later + part[step];
    }
}

float kz_draw_arrival(kz_generator *generator, double hazard) {
    double uniform = kz_generator_uniform(generator);
    if (hazard < 1e-6)
        return (float)uniform;
    return (float)(-log(1 - uniform * (1 - exp(-hazard))) / hazard);
}

static int32_t draw_node(const kz_chain *chain, const kz_site_nodes *nodes, int level, int step,
                         double target) {
    int32_t chosen = KZ_PARENT_BACKGROUND;
    for (int i = nodes->starts[level]; i < nodes->starts[level + 1] && target >= 0; i++) {
        float pressure =
            nodes->shares[i] * chain->sources[(size_t)nodes->nodes[i] * chain->stride + step - 1];
        if (pressure > 0) {
            chosen = nodes->nodes[i];
            target -= pressure;
        }
    }
    return chosen;
}

void kz_site_draw_parent(kz_chain *chain, const kz_site_terms *terms, const float *pressures,
                         size_t stride) {
    const kz_kernel_terms *kernel = &chain->sites->terms;
    int step = chain->colonised[terms->site];
    double total = KZ_BACKGROUND_PRESSURE;
    for (int term = 0; term < kernel->count; term++)
        total += chain->weights[term] * pressures[term * stride];
    double target = total * kz_generator_uniform(&chain->generator);
    int32_t parent = KZ_PARENT_BACKGROUND;
    for (int term = 0; term < kernel->count; term++) {
        double own = chain->weights[term] * pressures[term * stride];
        if (target < own) {
            parent = term < kernel->levels ? draw_node(chain, &terms->nodes, term, step,
                                                       target / chain->weights[term])
                                           : KZ_PARENT_NEAR;
            break;
        }
        target -= own;
    }
    chain->parent[terms->site] = parent;
    if (parent >= 0)
        chain->offspring[(size_t)parent * chain->stride + step - 1]++;
}
