#include "stats/logistic.h"

#include "stats/cholesky.h"

#include <math.h>

enum { MOST_STEPS = 200, MOST_HALVINGS = 40 };

static const double negligible_gain = 1e-10;

/* The log posterior at some coefficients, with its gradient and its negated Hessian. */
typedef struct {
    kz_logistic fit;
    double height;
    double gradient[KZ_MAX_TERMS];
} expansion;

static double log_odds(const kz_logistic *fit, const double *terms) {
    double sum = 0;
    for (int i = 0; i < fit->terms; i++)
        sum += fit->coefficients[i] * terms[i];
    return sum;
}

double kz_logistic_chance(const kz_logistic *fit, const double *terms) {
    return 1 / (1 + exp(-log_odds(fit, terms)));
}

static expansion expand(const kz_case_group *groups, size_t count, int n,
                        const double *coefficients, double prior_sd) {
    expansion at = {.fit.terms = n};
    double *precision = at.fit.factor;
    for (int i = 0; i < n; i++) {
        at.fit.coefficients[i] = coefficients[i];
        precision[i * n + i] = 1 / (prior_sd * prior_sd);
        at.gradient[i] = -coefficients[i] * precision[i * n + i];
        at.height += at.gradient[i] * coefficients[i] / 2;
    }
    for (const kz_case_group *group = groups; group < groups + count; group++) {
        double eta = log_odds(&at.fit, group->terms);
        double odds = exp(-fabs(eta)); /* of the less likely outcome, so that nothing overflows */
        double chance = (eta > 0 ? 1 : odds) / (1 + odds);
        double weight = group->cases * odds / ((1 + odds) * (1 + odds));
        at.height += group->events * eta - group->cases * (fmax(eta, 0) + log1p(odds));
        for (int i = 0; i < n; i++) {
            at.gradient[i] += (group->events - group->cases * chance) * group->terms[i];
            for (int j = 0; j <= i; j++)
                precision[i * n + j] += weight * group->terms[i] * group->terms[j];
        }
    }
    if (!kz_cholesky(n, precision))
        at.height = -INFINITY;
    return at;
}

/* Newton's method, with steps halved until they gain. The posterior is log-concave. */
kz_logistic kz_logistic_fit(const kz_case_group *groups, size_t count, int terms, double prior_sd) {
    double next[KZ_MAX_TERMS] = {0};
    expansion best = expand(groups, count, terms, next, prior_sd);
    for (int turn = 0; turn < MOST_STEPS; turn++) {
        expansion from = best;
        double *step = from.gradient;
        kz_cholesky_forward(terms, from.fit.factor, step);
        kz_cholesky_back(terms, from.fit.factor, step);
        for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
            for (int i = 0; i < terms; i++)
                next[i] = from.fit.coefficients[i] + ldexp(step[i], -halvings);
            expansion tried = expand(groups, count, terms, next, prior_sd);
            if (tried.height >= from.height) {
                best = tried;
                break;
            }
        }
        if (!(best.height - from.height > negligible_gain * (1 - best.height)))
            break;
    }
    return best.fit;
}

kz_logistic kz_logistic_draw(const kz_logistic *fit, kz_generator *generator) {
    double shift[KZ_MAX_TERMS];
    for (int i = 0; i < fit->terms; i++)
        shift[i] = kz_generator_normal(generator);
    kz_cholesky_back(fit->terms, fit->factor, shift);
    kz_logistic drawn = *fit;
    for (int i = 0; i < fit->terms; i++)
        drawn.coefficients[i] += shift[i];
    return drawn;
}
