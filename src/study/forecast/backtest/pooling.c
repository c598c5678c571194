#include "study/forecast/backtest/pooling.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_ORIGINS = 2,
    LEAST_EVENTS = 30,
    ROUNDS = 5,
    HALVINGS = 9,
    CASES_OF_A_BACKTEST = 20000
};

static float likeliest(float *const chances[KZ_METHODS], size_t site) {
    return fmaxf(chances[KZ_METHOD_MODEL][site],
                 fmaxf(chances[KZ_METHOD_DISTANCE][site], chances[KZ_METHOD_BLUR][site]));
}

/* Large maps are sampled systematically, each site as often as it can matter. */
bool kz_stacking_add(kz_stacking *stacking, const kz_backtest *backtest, size_t sites,
                     float *const chances[KZ_METHODS], const uint8_t *happened, kz_error *error) {
    double total = 0;
    for (size_t site = 0; site < sites; site++)
        if (!isnan(chances[KZ_METHOD_MODEL][site]))
            total += happened[site] ? 1 : kz_clip_chance(likeliest(chances, site));
    kz_stacking_case *cases =
        realloc(stacking->cases, (stacking->count + CASES_OF_A_BACKTEST + 2) * sizeof *cases);
    if (!cases)
        return kz_fail(error, "out of memory");
    stacking->cases = cases;
    double due = 0.5;
    for (size_t site = 0; site < sites; site++) {
        if (isnan(chances[KZ_METHOD_MODEL][site]))
            continue;
        double size = happened[site] ? 1 : kz_clip_chance(likeliest(chances, site));
        double share = fmin(1, size * CASES_OF_A_BACKTEST / total);
        due += share;
        if (due < 1)
            continue;
        due--;
        kz_stacking_case *added = &cases[stacking->count++];
        *added = (kz_stacking_case){.weight = (float)(1 / share),
                                    .origin = (int16_t)backtest->origin,
                                    .known_at = (int16_t)(backtest->origin + backtest->ahead),
                                    .happened = happened[site]};
        for (int method = 0; method < KZ_METHODS; method++) {
            double chance = kz_clip_chance(chances[method][site]);
            added->likelihoods[method] = (float)(happened[site] ? chance : 1 - chance);
        }
    }
    return true;
}

void kz_stacking_free(kz_stacking *stacking) {
    free(stacking->cases);
    *stacking = (kz_stacking){0};
}

static bool is_enough(const kz_stacking *stacking, int origin) {
    int origins = 0;
    int last = -1;
    double events = 0;
    for (const kz_stacking_case *c = stacking->cases; c < stacking->cases + stacking->count; c++)
        if (c->known_at <= origin) {
            origins += c->origin != last;
            last = c->origin;
            events += c->happened && c->known_at == c->origin + 1 ? c->weight : 0;
        }
    return origins >= LEAST_ORIGINS && events >= LEAST_EVENTS;
}

/* The slope of the log likelihood, if `shift` of weight moves from one method to another. */
static double slope_at(const kz_stacking *stacking, int origin, const double weights[KZ_METHODS],
                       int from, int to, double shift) {
    double slope = 0;
    for (const kz_stacking_case *c = stacking->cases; c < stacking->cases + stacking->count; c++) {
        if (c->known_at > origin)
            continue;
        double gain = c->likelihoods[to] - c->likelihoods[from];
        double mixture = shift * gain;
        for (int method = 0; method < KZ_METHODS; method++)
            mixture += weights[method] * c->likelihoods[method];
        slope += c->weight * gain / mixture;
    }
    return slope;
}

/* The log likelihood is concave, so bisection finds the best split between two methods. */
static void share_out(const kz_stacking *stacking, int origin, double weights[KZ_METHODS], int from,
                      int to) {
    double least = -weights[to];
    double most = weights[from];
    for (int halving = 0; halving < HALVINGS; halving++) {
        double middle = (least + most) / 2;
        *(slope_at(stacking, origin, weights, from, to, middle) > 0 ? &least : &most) = middle;
    }
    double shift = least == -weights[to] ? least : most;
    weights[from] -= shift;
    weights[to] += shift;
}

void kz_stacking_weights(const kz_stacking *stacking, int origin, double weights[KZ_METHODS]) {
    for (int method = 0; method < KZ_METHODS; method++)
        weights[method] = method == KZ_METHOD_MODEL;
    if (stacking->count == 0 || !is_enough(stacking, origin))
        return;
    for (int round = 0; round < ROUNDS; round++) {
        share_out(stacking, origin, weights, KZ_METHOD_MODEL, KZ_METHOD_BLUR);
        share_out(stacking, origin, weights, KZ_METHOD_MODEL, KZ_METHOD_DISTANCE);
        share_out(stacking, origin, weights, KZ_METHOD_BLUR, KZ_METHOD_DISTANCE);
    }
}

void kz_pool(const double weights[KZ_METHODS], size_t sites, float *const chances[KZ_METHODS]) {
    for (size_t site = 0; site < sites; site++) {
        double mean = 0;
        for (int method = 0; method < KZ_METHODS; method++)
            mean += weights[method] * chances[method][site];
        chances[KZ_METHOD_POOLED][site] =
            fmaxf(chances[KZ_METHOD_POOLED][site], fminf(1, (float)mean));
    }
}
