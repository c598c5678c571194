/* The rates' random walk, by Metropolis steps. They cost next to nothing, so there are many. */
#include "study/forecast/fit/chain.h"
#include "study/forecast/fit/priors.h"

#include <math.h>

enum { SCANS = 6 };

typedef struct {
    int steps;
    const double *events, *exposures;
} counts;

static double log_likelihood(const counts *c, int step, double log_rate) {
    return c->events[step] * log_rate - c->exposures[step] * exp(log_rate);
}

static double precision_of_change(const kz_model_parameters *at, int into_step) {
    double sd = into_step == 2 ? KZ_PRIOR_EARLY_SPREAD_SD : at->year_effect_sd;
    return 1 / (sd * sd);
}

static bool accept(kz_generator *generator, double change) {
    return log(kz_generator_uniform(generator)) < change;
}

static void update_rate(kz_model_parameters *at, const counts *c, int step,
                        kz_generator *generator) {
    double *rates = at->log_rates;
    bool last = step == c->steps;
    double before = step > 1 ? precision_of_change(at, step) : 0;
    double after = last ? pow(KZ_PRIOR_LOG_RATE.sd, -2) : precision_of_change(at, step + 1);
    double precision = before + after;
    double mean =
        (before * rates[step - 1] + after * (last ? KZ_PRIOR_LOG_RATE.mean : rates[step + 1])) /
        precision;
    double to =
        rates[step] + 2 * kz_generator_normal(generator) / sqrt(precision + c->events[step]);
    if (accept(generator, log_likelihood(c, step, to) - log_likelihood(c, step, rates[step]) -
                              precision * (pow(to - mean, 2) - pow(rates[step] - mean, 2)) / 2))
        rates[step] = to;
}

/* The change in the log prior of log(sd). */
static double prior_change(double sd, double factor) {
    return log(factor) - (factor * factor - 1) * pow(sd / KZ_PRIOR_YEAR_EFFECT_SCALE, 2) / 2;
}

static void update_sd(kz_model_parameters *at, const counts *c, kz_generator *generator) {
    double squares = 0;
    for (int step = 3; step <= c->steps; step++)
        squares += pow((at->log_rates[step] - at->log_rates[step - 1]) / at->year_effect_sd, 2);
    double factor = exp(1.5 * kz_generator_normal(generator) / sqrt(c->steps - 1));
    if (accept(generator, prior_change(at->year_effect_sd, factor) - (c->steps - 2) * log(factor) -
                              squares * (pow(factor, -2) - 1) / 2))
        at->year_effect_sd *= factor;
}

/* Where the records say little of each year, the sd can move only if the walk stretches with it. */
static void stretch_walk(kz_model_parameters *at, const counts *c, kz_generator *generator) {
    double factor = exp(0.5 * kz_generator_normal(generator));
    double *rates = at->log_rates;
    double last = rates[c->steps];
    double to[KZ_MAX_FIT_STEPS + 1] = {0};
    double change = prior_change(at->year_effect_sd, factor);
    for (int step = c->steps; step >= 1; step--) {
        to[step] = step > 1 ? last + factor * (rates[step] - last) : rates[1] + to[2] - rates[2];
        change += log_likelihood(c, step, to[step]) - log_likelihood(c, step, rates[step]);
    }
    if (!accept(generator, change))
        return;
    at->year_effect_sd *= factor;
    for (int step = 1; step <= c->steps; step++)
        rates[step] = to[step];
}

void kz_update_rates(kz_model_parameters *at, int steps, const double *events,
                     const double *exposures, kz_generator *generator) {
    counts c = {steps, events, exposures};
    for (int scan = 0; scan < SCANS; scan++) {
        for (int step = 1; step <= steps; step++)
            update_rate(at, &c, step, generator);
        update_sd(at, &c, generator);
        stretch_walk(at, &c, generator);
    }
}
