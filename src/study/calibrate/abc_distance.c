#include "study/calibrate/abc_distance.h"

#include "stats/covariance_factor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MANY_RUNS = 5000 };

static const double plain_share = 0.05;

/* No statistic is trusted to a hundredth of its spread: the fit is only linear. */
static const double least_unexplained = 1e-4;

/* The runs that did not fail. */
typedef struct {
    size_t count, room, parameters, statistics;
    double *points; /* centred and whitened */
    double *values; /* centred, with `room` for each statistic */
    double *scores;
    kz_covariance_factor covariance;
} training_runs;

static void gather(training_runs *runs, const double *points, const float *statistics, int count) {
    size_t p = runs->parameters;
    size_t m = runs->statistics;
    for (size_t n = 0; n < (size_t)count; n++) {
        if (isnan(statistics[n * m]))
            continue;
        memcpy(runs->points + runs->count * p, points + n * p, p * sizeof *points);
        for (size_t j = 0; j < m; j++)
            runs->values[j * runs->room + runs->count] = statistics[n * m + j];
        runs->count++;
    }
    kz_covariance_factor_fit(&runs->covariance, runs->points, NULL, (int)runs->count, (int)p);
#pragma omp parallel for schedule(static) if (runs->count > MANY_RUNS)
    for (size_t n = 0; n < runs->count; n++)
        kz_covariance_factor_standardise(&runs->covariance, runs->points + n * p);
}

/* Leaves the statistic's slopes over its unexplained variance as its shifts. */
static void regress(kz_abc_distance *metric, training_runs *runs, size_t j) {
    size_t p = runs->parameters;
    double *values = runs->values + j * runs->room;
    double *slopes = metric->shifts + j * p;
    double count = (double)runs->count;
    double sum = 0;
    for (size_t n = 0; n < runs->count; n++)
        sum += values[n];
    double mean = sum / count;
    double variance = 0;
    double products[KZ_MAX_DIMENSIONS] = {0};
    for (size_t n = 0; n < runs->count; n++) {
        double value = values[n] -= mean;
        variance += value * value;
        for (size_t i = 0; i < p; i++)
            products[i] += runs->points[n * p + i] * value;
    }
    variance /= count;
    double unexplained = variance;
    for (size_t i = 0; i < p; i++) {
        slopes[i] = products[i] / count;
        unexplained -= slopes[i] * slopes[i];
    }
    bool varies = variance > 1e-12 && !(metric->unused && metric->unused[j]);
    metric->precisions[j] = varies ? 1 / variance : 0;
    for (size_t i = 0; i < p; i++)
        slopes[i] = varies ? slopes[i] / fmax(unexplained, least_unexplained * variance) : 0;
}

/* Statistics repeat each other, so the sum of their shifts is fitted to the parameters once more.
 */
static void scale_shifts(kz_abc_distance *metric, training_runs *runs) {
    size_t p = runs->parameters;
    size_t m = runs->statistics;
#pragma omp parallel for schedule(static) if (runs->count > MANY_RUNS)
    for (size_t n = 0; n < runs->count; n++)
        for (size_t i = 0; i < p; i++) {
            double score = 0;
            for (size_t j = 0; j < m; j++)
                score += metric->shifts[j * p + i] * runs->values[j * runs->room + n];
            runs->scores[n * p + i] = score;
        }
    kz_covariance_factor_fit(&runs->covariance, runs->scores, NULL, (int)runs->count, (int)p);
#pragma omp parallel for schedule(static) if (runs->count > MANY_RUNS)
    for (size_t n = 0; n < runs->count; n++)
        kz_covariance_factor_whiten(&runs->covariance, runs->scores + n * p);
    double fit[KZ_MAX_DIMENSIONS][KZ_MAX_DIMENSIONS] = {0};
    for (size_t n = 0; n < runs->count; n++)
        for (size_t i = 0; i < p; i++)
            for (size_t k = 0; k < p; k++)
                fit[i][k] += runs->points[n * p + i] * runs->scores[n * p + k];
    for (double *shifts = metric->shifts; shifts < metric->shifts + m * p; shifts += p) {
        double score[KZ_MAX_DIMENSIONS];
        memcpy(score, shifts, p * sizeof *score);
        kz_covariance_factor_whiten(&runs->covariance, score);
        for (size_t i = 0; i < p; i++) {
            shifts[i] = 0;
            for (size_t k = 0; k < p; k++)
                shifts[i] += fit[i][k] * score[k] / (double)runs->count;
        }
    }
}

size_t kz_abc_distance_room(const kz_abc_distance *metric, int count) {
    return (size_t)count * (2 * (size_t)metric->parameters + (size_t)metric->statistics);
}

bool kz_abc_distance_learn(kz_abc_distance *metric, const double *points, const float *statistics,
                           int count, double *room, kz_error *error) {
    size_t p = (size_t)metric->parameters;
    size_t m = (size_t)metric->statistics;
    kz_abc_distance_free(metric);
    metric->shifts = kz_allocate(m * (p + 1), sizeof(double), error);
    if (!metric->shifts)
        return false;
    metric->precisions = metric->shifts + m * p;
    training_runs runs = {0, (size_t)count, p, .statistics = m};
    runs.points = room;
    runs.values = room + count * p;
    runs.scores = room + count * (p + m);
    gather(&runs, points, statistics, count);
#pragma omp parallel for schedule(static) if (count > MANY_RUNS)
    for (size_t j = 0; j < m; j++)
        regress(metric, &runs, j);
    scale_shifts(metric, &runs);
    return true;
}

void kz_abc_distance_free(kz_abc_distance *metric) {
    free(metric->shifts);
    metric->shifts = metric->precisions = NULL;
}

double kz_abc_distance_of(const kz_abc_distance *metric, const float *statistics,
                          const float *observed, double *shift) {
    if (isnan(statistics[0]))
        return INFINITY;
    int p = metric->parameters;
    memset(shift, 0, (size_t)p * sizeof *shift);
    double plain = 0;
    int varying = 0;
    for (int j = 0; j < metric->statistics; j++) {
        double difference = (double)statistics[j] - observed[j];
        plain += difference * difference * metric->precisions[j];
        varying += metric->precisions[j] > 0;
        for (int i = 0; i < p; i++)
            shift[i] += metric->shifts[(size_t)j * p + i] * difference;
    }
    double square = varying ? plain_share * plain / varying : 0;
    for (int i = 0; i < p; i++)
        square += shift[i] * shift[i] / p;
    return sqrt(square);
}
