/* The centre and shape of a cloud of points. */
#pragma once

#include <stddef.h>

enum { KZ_MAX_DIMENSIONS = 64 };

typedef struct {
    int dimensions;
    double mean[KZ_MAX_DIMENSIONS];
    double root[KZ_MAX_DIMENSIONS][KZ_MAX_DIMENSIONS]; /* the covariance's Cholesky factor */
} kz_covariance_factor;

/* `weights` may be NULL. A direction in which the points do not spread gets a trace of width. */
void kz_covariance_factor_measure(kz_covariance_factor *covariance, const double *points,
                                  const double *weights, int count, int dimensions);

/* From an offset to coordinates in which the cloud is round and of unit size, and back. In place.
 */
void kz_covariance_factor_whiten(const kz_covariance_factor *covariance, double *offset);
void kz_covariance_factor_colour(const kz_covariance_factor *covariance, double *offset);

/* Whitens a point's offset from the mean. */
void kz_covariance_factor_standardise(const kz_covariance_factor *covariance, double *point);

/* Of the map that kz_covariance_factor_colour makes. */
double kz_covariance_factor_log_volume(const kz_covariance_factor *covariance);
