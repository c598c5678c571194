/* 95% intervals for chances, and for means of skewed outcomes. */
#pragma once

#include <stddef.h>

typedef struct {
    double mean, low, high;
} kz_interval;

/* Clopper and Pearson's. All NaN without trials. */
kz_interval kz_share_interval(double hits, double trials);

typedef struct {
    double sum, squares; /* of the weights */
} kz_weighted_count;

/* The same for trials with weights. Each end allows for one more trial against it, of the weight
 * `heaviest`. With equal weights, that gives the interval above. */
kz_interval kz_weighted_share_interval(kz_weighted_count hits, kz_weighted_count misses,
                                       double heaviest);

/* Gaffke's: the Bayesian bootstrap of the values and one more, which is `least` for the lower limit
 * and `most` for the upper. Each is widened to the values' own extreme, which NaN stands for. The
 * limits of a single value are NaN. */
kz_interval kz_mean_interval(const double *values, size_t count, double least, double most);
