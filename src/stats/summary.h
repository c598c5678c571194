/* Means, quantiles and confidence intervals over replicates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All NaN if no replicate has a value. */
typedef struct {
    double mean;
    double q05, q25, median, q75, q95; /* quantiles */
    double zeros;                      /* the share of values that are 0 */
} kz_summary;

/* Leaves NaN out, and reorders the values. */
kz_summary kz_summarise(double *values, size_t count);

/* Ascending; none may be NaN. */
void kz_sort(double *values, size_t count);

/* How many of the sorted values are below `value`, or with `or_equal` not above it. */
size_t kz_count_below(const double *sorted, size_t count, double value, bool or_equal);

typedef struct {
    double mean;
    double margin; /* of its 95% interval, by Student's t; NaN for one value */
} kz_estimate;

kz_estimate kz_estimate_mean(const double *values, size_t count);
