/* 90% intervals of a number of events. */
#pragma once

#include <stddef.h>

/* Of the number of events, for one set of chances: the sums of p, and of p (1 - p). */
typedef struct {
    double mean, variance;
} kz_count_moments;

/* For independent events, where each of the `count` sets of chances is as likely. No number exceeds
 * `most`. */
void kz_count_interval(const kz_count_moments *sets, int count, double most, double *low,
                       double *high);

/* The two values between which one more replicate falls with a chance of at least 90%. NaN for
 * fewer than 19, which have no such pair. It sorts the values. */
void kz_replicate_interval(double *values, size_t count, double *low, double *high);
