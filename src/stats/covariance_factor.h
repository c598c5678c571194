/* The weighted mean of points, and the Cholesky factor L of their covariance. */
#pragma once

#include <stddef.h>

enum { KZ_MAX_DIMENSIONS = 64 };

typedef struct {
    int dimensions;
    double mean[KZ_MAX_DIMENSIONS];
    double lower[KZ_MAX_DIMENSIONS][KZ_MAX_DIMENSIONS]; /* L, in the lower triangle */
} kz_covariance_factor;

/* `weights` may be NULL. A singular covariance is regularised: each pivot is at least 1e-9 of its
 * variance. */
void kz_covariance_factor_fit(kz_covariance_factor *covariance, const double *points,
                              const double *weights, int count, int dimensions);

/* Solves L z = offset in place, so that z has the identity as its covariance. */
void kz_covariance_factor_whiten(const kz_covariance_factor *covariance, double *offset);

/* Multiplies by L in place: independent standard normals get this covariance. */
void kz_covariance_factor_correlate(const kz_covariance_factor *covariance, double *offset);

/* Whitens a point's offset from the mean. */
void kz_covariance_factor_standardise(const kz_covariance_factor *covariance, double *point);

/* log det L, which is half of the covariance's log determinant. */
double kz_covariance_factor_log_determinant(const kz_covariance_factor *covariance);
