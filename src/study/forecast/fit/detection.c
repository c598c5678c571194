#include "study/forecast/fit/detection.h"

#include "stats/scoring_step.h"
#include "study/forecast/fit/priors.h"

#include <math.h>

int kz_detection_parameter_count(const kz_evidence *evidence) {
    return 1 + evidence->effort_count + (evidence->has_recording_rate || evidence->visits);
}

/* Fills in what multiplies each parameter. */
static double log_odds(const kz_evidence *evidence, const double *parameters, int site, int step,
                       double *predictors) {
    int known = step < evidence->steps ? step : evidence->steps;
    int count = 1;
    predictors[0] = 1;
    for (int i = 0; i < evidence->effort_count; i++)
        predictors[count++] = evidence->effort[i][known][site];
    if (evidence->has_recording_rate)
        predictors[count++] = evidence->recording_rate[known];
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += parameters[i] * predictors[i];
    return sum < 30 ? sum : 30;
}

static int visits_of(const kz_evidence *evidence, int site, int step) {
    return evidence->visits ? evidence->visits[evidence->first_period + step - 1][site] : 1;
}

static double power_of_visits(const kz_evidence *evidence, const double *parameters) {
    return exp(parameters[1 + evidence->effort_count]);
}

float kz_chance_missed(const kz_evidence *evidence, const double *parameters, int site, int step) {
    double predictors[KZ_MAX_DETECTION_PARAMETERS];
    int visits = step > 1 ? visits_of(evidence, site, step) : 0;
    if (visits == 0)
        return 1;
    float once = 1 / (1 + expf((float)log_odds(evidence, parameters, site, step, predictors)));
    if (visits == 1)
        return once;
    /* It stays above 0, so that every history of a site keeps some weight. */
    return fmaxf(powf(once, powf((float)visits, (float)power_of_visits(evidence, parameters))),
                 1e-20F);
}

/* A site missed in `misses` steps like this one, and then perhaps found. With the rate r of
 * detection, a miss has the chance exp(-r). */
static double add_trials(const kz_evidence *evidence, const double *parameters, int site, int step,
                         int misses, bool found, double *score, double *information) {
    double slopes[KZ_MAX_DETECTION_PARAMETERS] = {0};
    int count = kz_detection_parameter_count(evidence);
    int visits = visits_of(evidence, site, step);
    if (visits == 0 && !found)
        return 0;
    double odds = exp(log_odds(evidence, parameters, site, step, slopes));
    double rate = odds < 1e-8 ? odds : log(1 + odds);
    double slope = odds / (1 + odds);
    double odds_found = odds;
    double log_power = 0;
    if (visits > 1) {
        log_power = power_of_visits(evidence, parameters) * log(visits);
        double repeats = exp(log_power);
        rate *= repeats;
        slope *= repeats;
        odds_found = expm1(fmin(rate, 50));
    }
    for (int i = 0; i < count - (evidence->visits != NULL); i++)
        slopes[i] *= slope;
    if (evidence->visits)
        slopes[count - 1] = rate * log_power;
    kz_add_observation(count, slopes, found / odds_found - misses, (misses + found) / odds_found,
                       score, information);
    return (found ? log(odds_found / (1 + odds_found)) : 0) - misses * rate;
}

double kz_detection_log_density(const kz_evidence *evidence, const int32_t *sites, int count,
                                const uint8_t *colonised, const double *parameters, double *score,
                                double *information) {
    int size = kz_detection_parameter_count(evidence);
    double sum = 0;
    for (int i = 0; i < size; i++) {
        kz_normal prior = i == 0                              ? KZ_PRIOR_DETECTION
                          : evidence->visits && i == size - 1 ? KZ_PRIOR_LOG_VISIT_POWER
                                                              : KZ_PRIOR_COEFFICIENT;
        sum += kz_add_normal_prior(size, i, parameters[i], prior, score, information);
    }
    for (int i = 0; i < count; i++) {
        int site = sites[i];
        int recorded = evidence->recorded[site];
        int from = colonised[site] > 2 ? colonised[site] : 2;
        if (recorded == 0)
            continue;
        if (evidence->steady) {
            sum += add_trials(evidence, parameters, site, from, recorded - from,
                              recorded <= evidence->steps, score, information);
            continue;
        }
        for (int step = from; step <= recorded && step <= evidence->steps; step++)
            sum += add_trials(evidence, parameters, site, step, step < recorded, step == recorded,
                              score, information);
    }
    return sum;
}
