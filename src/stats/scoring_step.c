#include "stats/scoring_step.h"

#include "stats/cholesky.h"

#include <math.h>
#include <string.h>

enum { MOST = KZ_MAX_SCORED_PARAMETERS };

/* Far from the mode, a whole step of scoring overshoots. */
#define LONGEST_STEP 1.0

double kz_normal_log_density(double value, kz_normal normal) {
    return -pow((value - normal.mean) / normal.sd, 2) / 2;
}

double kz_add_normal_prior(int n, int i, double value, kz_normal prior, double *score,
                           double *information) {
    score[i] -= (value - prior.mean) / (prior.sd * prior.sd);
    information[i * n + i] += 1 / (prior.sd * prior.sd);
    return kz_normal_log_density(value, prior);
}

/* The proposal from a point: normal, with the precision L Lᵀ / (1 - correlation²). */
typedef struct {
    double log_density;
    double mean[MOST], factor[MOST * MOST];
} proposal;

static bool propose_from(int n, const double *at, kz_log_density *density, void *self,
                         double correlation, proposal *p) {
    double step[MOST] = {0};
    memset(p->factor, 0, sizeof *p->factor * n * n);
    p->log_density = density(self, at, step, p->factor);
    if (!isfinite(p->log_density) || !kz_cholesky(n, p->factor))
        return false;
    kz_cholesky_forward(n, p->factor, step);
    kz_cholesky_back(n, p->factor, step);
    double longest = LONGEST_STEP;
    for (int i = 0; i < n; i++)
        longest = fmax(longest, fabs(step[i]));
    for (int i = 0; i < n; i++)
        p->mean[i] = at[i] + (1 - correlation) * step[i] * LONGEST_STEP / longest;
    return true;
}

static double log_chance_of(int n, const proposal *p, double correlation, const double *to) {
    double sum = 0;
    for (int j = 0; j < n; j++) {
        double whitened = 0;
        for (int i = j; i < n; i++)
            whitened += p->factor[i * n + j] * (to[i] - p->mean[i]);
        sum +=
            log(p->factor[j * n + j]) - whitened * whitened / 2 / (1 - correlation * correlation);
    }
    return sum;
}

bool kz_scoring_step(int n, double *at, kz_log_density *density, void *self, bool climb,
                     kz_generator *generator) {
    /* Between the point and the proposal, about the mode. Overrelaxation speeds up a Gibbs sampler,
     * and short steps get on where the density is far from normal. */
    static const double correlations[] = {-0.8, -0.8, -0.8, -0.8, -0.4, 0, 0.7, 0.97};
    double correlation = correlations[(int)(8 * kz_generator_uniform(generator))];
    if (climb)
        correlation = fmax(correlation, 0);
    proposal there;
    proposal back;
    if (!propose_from(n, at, density, self, correlation, &there))
        return false;
    double to[MOST];
    for (int i = 0; i < n; i++)
        to[i] = sqrt(1 - correlation * correlation) * kz_generator_normal(generator);
    kz_cholesky_back(n, there.factor, to);
    for (int i = 0; i < n; i++)
        to[i] += there.mean[i];
    if (!propose_from(n, to, density, self, correlation, &back))
        return false;
    double gain = back.log_density - there.log_density;
    double ratio =
        gain + log_chance_of(n, &back, correlation, at) - log_chance_of(n, &there, correlation, to);
    if (!(climb && gain > 0) && !(log(kz_generator_uniform(generator)) < ratio))
        return false;
    memcpy(at, to, sizeof *at * n);
    return true;
}
