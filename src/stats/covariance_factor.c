#include "stats/covariance_factor.h"

#include <math.h>

/* In place: `lower` holds the lower triangle of the covariance on entry. */
static void cholesky(kz_covariance_factor *covariance) {
    for (int i = 0; i < covariance->dimensions; i++)
        for (int j = 0; j <= i; j++) {
            double rest = covariance->lower[i][j];
            for (int k = 0; k < j; k++)
                rest -= covariance->lower[i][k] * covariance->lower[j][k];
            covariance->lower[i][j] =
                j < i ? rest / covariance->lower[j][j]
                      : sqrt(fmax(rest, 1e-9 * covariance->lower[i][i]) + 1e-24);
        }
}

void kz_covariance_factor_fit(kz_covariance_factor *covariance, const double *points,
                              const double *weights, int count, int dimensions) {
    *covariance = (kz_covariance_factor){.dimensions = dimensions};
    double total = 0;
    for (int n = 0; n < count; n++)
        total += weights ? weights[n] : 1;
    for (int n = 0; n < count; n++) {
        double share = (weights ? weights[n] : 1) / total;
        for (int i = 0; i < dimensions; i++)
            covariance->mean[i] += share * points[(size_t)n * dimensions + i];
    }
    for (int n = 0; n < count; n++) {
        const double *point = points + (size_t)n * dimensions;
        double share = (weights ? weights[n] : 1) / total;
        for (int i = 0; i < dimensions; i++)
            for (int j = 0; j <= i; j++)
                covariance->lower[i][j] +=
                    share * (point[i] - covariance->mean[i]) * (point[j] - covariance->mean[j]);
    }
    cholesky(covariance);
}

void kz_covariance_factor_whiten(const kz_covariance_factor *covariance, double *offset) {
    for (int i = 0; i < covariance->dimensions; i++) {
        for (int j = 0; j < i; j++)
            offset[i] -= covariance->lower[i][j] * offset[j];
        offset[i] /= covariance->lower[i][i];
    }
}

void kz_covariance_factor_standardise(const kz_covariance_factor *covariance, double *point) {
    for (int i = 0; i < covariance->dimensions; i++)
        point[i] -= covariance->mean[i];
    kz_covariance_factor_whiten(covariance, point);
}

void kz_covariance_factor_correlate(const kz_covariance_factor *covariance, double *offset) {
    for (int i = covariance->dimensions - 1; i >= 0; i--) {
        offset[i] *= covariance->lower[i][i];
        for (int j = 0; j < i; j++)
            offset[i] += covariance->lower[i][j] * offset[j];
    }
}

double kz_covariance_factor_log_determinant(const kz_covariance_factor *covariance) {
    double sum = 0;
    for (int i = 0; i < covariance->dimensions; i++)
        sum += log(covariance->lower[i][i]);
    return sum;
}
