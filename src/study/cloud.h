/* The centre and shape of a cloud of points. */
#pragma once

#include <stddef.h>

enum { KZ_MAX_DIMENSIONS = 64 };

typedef struct {
    int dimensions;
    double mean[KZ_MAX_DIMENSIONS];
    double root[KZ_MAX_DIMENSIONS][KZ_MAX_DIMENSIONS]; /* the covariance's Cholesky factor */
} kz_cloud;

/* `weights` may be NULL. A direction in which the points do not spread gets a trace of width. */
void kz_cloud_measure(kz_cloud *cloud, const double *points, const double *weights, int count,
                      int dimensions);

/* From an offset to coordinates in which the cloud is round and of unit size, and back. In place.
 */
void kz_cloud_whiten(const kz_cloud *cloud, double *offset);
void kz_cloud_colour(const kz_cloud *cloud, double *offset);

/* Whitens a point's offset from the mean. */
void kz_cloud_standardise(const kz_cloud *cloud, double *point);

/* Of the map that kz_cloud_colour makes. */
double kz_cloud_log_volume(const kz_cloud *cloud);
