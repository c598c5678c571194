#include "study/forecast/backtest/pooling.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_ORIGINS = 3, LEAST_EVENTS = 30, ROUNDS = 12, CASES_OF_A_BACKTEST = 20000 };

/* Weights from a few years are noisy. Where the methods did about as well, an even split is safer.
 */
static const double EVEN[KZ_METHODS] = {[KZ_METHOD_MODEL] = 0.5, [KZ_METHOD_BLUR] = 0.5};
#define RIDGE 0.05

static double logit(double chance) {
    return log(chance / (1 - chance));
}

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
            double log_odds = logit(kz_clip_chance(chances[method][site]));
            added->log_odds[method] = (float)(happened[site] ? log_odds : -log_odds);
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

static double model_loss(const kz_stacking *stacking, int origin) {
    double loss = 0;
    for (const kz_stacking_case *c = stacking->cases; c < stacking->cases + stacking->count; c++)
        if (c->known_at <= origin)
            loss += c->weight * log1p(exp(-(double)c->log_odds[KZ_METHOD_MODEL]));
    return loss;
}

/* A Newton step that moves weight from one method to another. `ridge` draws the weights to EVEN. */
static void share_out(const kz_stacking *stacking, int origin, double ridge,
                      double weights[KZ_METHODS], int from, int to) {
    double slope = ridge * ((weights[from] - EVEN[from]) - (weights[to] - EVEN[to]));
    double curvature = 2 * ridge;
    for (const kz_stacking_case *c = stacking->cases; c < stacking->cases + stacking->count; c++) {
        if (c->known_at > origin)
            continue;
        double pooled = 0;
        for (int method = 0; method < KZ_METHODS; method++)
            pooled += weights[method] * c->log_odds[method];
        double wrong = 1 / (1 + exp(pooled));
        double gain = c->log_odds[to] - c->log_odds[from];
        slope += c->weight * wrong * gain;
        curvature += c->weight * wrong * (1 - wrong) * gain * gain;
    }
    double shift = fmax(-fmin(weights[to], 0.3), fmin(slope / curvature, fmin(weights[from], 0.3)));
    weights[from] -= shift;
    weights[to] += shift;
}

void kz_stacking_weights(const kz_stacking *stacking, int origin, double weights[KZ_METHODS]) {
    for (int method = 0; method < KZ_METHODS; method++)
        weights[method] = method == KZ_METHOD_MODEL;
    if (stacking->count == 0 || !is_enough(stacking, origin))
        return;
    double ridge = RIDGE * model_loss(stacking, origin);
    for (int round = 0; round < ROUNDS; round++) {
        share_out(stacking, origin, ridge, weights, KZ_METHOD_MODEL, KZ_METHOD_BLUR);
        share_out(stacking, origin, ridge, weights, KZ_METHOD_MODEL, KZ_METHOD_DISTANCE);
        share_out(stacking, origin, ridge, weights, KZ_METHOD_BLUR, KZ_METHOD_DISTANCE);
    }
}

void kz_pool(const double weights[KZ_METHODS], size_t sites, float *const chances[KZ_METHODS]) {
    for (size_t site = 0; site < sites; site++) {
        float pooled = chances[KZ_METHOD_MODEL][site];
        if (weights[KZ_METHOD_MODEL] < 1 && likeliest(chances, site) > 0) {
            double sum = 0;
            for (int method = 0; method < KZ_METHODS; method++)
                if (weights[method] > 0)
                    sum +=
                        weights[method] * logit(fmax(1e-9, fmin(chances[method][site], 1 - 1e-6)));
            pooled = (float)(1 / (1 + exp(-sum)));
        }
        chances[KZ_METHOD_POOLED][site] = fmaxf(chances[KZ_METHOD_POOLED][site], pooled);
    }
}
