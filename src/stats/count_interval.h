/* The 90% interval of a number of independent events whose chances are themselves uncertain. */
#pragma once

/* Of the number of events, for one set of chances: the sums of p, and of p (1 - p). */
typedef struct {
    double mean, variance;
} kz_count_moments;

/* The 5% and 95% quantiles, where each of the `count` sets is as likely. No number exceeds `most`.
 */
void kz_count_interval(const kz_count_moments *sets, int count, double most, double *low,
                       double *high);
