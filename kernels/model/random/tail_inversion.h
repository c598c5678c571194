/* Inverts a wide binomial or Poisson distribution far from its mean, where a search from 0 would be
 * long and would underflow. It is given by its mean and a chance p, which is 0 for a Poisson one.
 */
#pragma once

#include "kernels/model/random/samplers.h"

/* Above this, a uniform of 64 bits never leads to either end of the range. */
#define KZ_LEAST_TAIL_VARIANCE 200.0

/* Going outward, term i + 1 is term i times (top - i falling) / (bottom + i rising). */
typedef struct {
    double top, falling, bottom, rising;
} kz_term_ratios;

KZ_RULE kz_term_ratios kz_ratios_from(double count, double mean, double p, bool upward) {
    double q = 1.0 - p;
    kz_term_ratios up = {mean - count * p, p, (count + 1.0) * q, q};
    kz_term_ratios down = {count * q, q, mean - (count - 1.0) * p, p};
    return upward ? up : down;
}

/* The sum of the terms over the first, by Gauss's continued fraction. Four deviations from the
 * mean, it is right to nine digits. */
KZ_RULE double kz_sum_of_terms(kz_term_ratios r) {
    enum { LEVELS = 16 };
    double fraction = 1.0;
    KZ_NO_UNROLL
    for (int m = LEVELS; m > 0; m--) {
        double middle = r.bottom + r.rising * (2 * m - 1);
        double odd = (r.top - r.falling * m) * (r.bottom + r.rising * (m - 1));
        double even = m * (r.falling * (r.bottom + r.rising * (m - 1)) + r.top * r.rising);
        fraction = 1.0 - odd / (middle * (middle + r.rising) * fraction);
        fraction = 1.0 + even / ((middle - r.rising) * middle * fraction);
    }
    return 1.0 / (1.0 - r.top / (r.bottom * fraction));
}

/* For a first word near either end. It starts just beyond a guess, and adds terms inward. */
KZ_RARE uint32_t kz_invert_tail(uint32_t first, kz_stream *stream, uint32_t trials, double mean,
                                double p) {
    bool upper = first >> 31;
    uint32_t second = kz_bits(stream);
    double chance = upper ? kz_uniform_of(~first, ~second) : kz_uniform_of(first, second);
    double outward = upper ? 1.0 : -1.0;
    double deviation = sqrt(mean * (1.0 - p));
    double square = -2.0 * kz_log(chance);
    double rough = square - kz_log(6.283185307179586 * (square - 5.0));
    square -= kz_log(6.283185307179586 * rough) + 2.0 / (rough + 2.5);
    double count = floor(mean + outward * deviation * sqrt(square) + (1.0 - 2.0 * p) * square / 6);
    double term = 0.0;
    double tail = 1.0;
    while (tail >= chance) {
        count += outward * floor(3.0 + deviation / 512);
        term = kz_exp(p > 0.0 ? kz_log_binomial(count, trials, p) : kz_log_poisson(count, mean));
        tail = term * kz_sum_of_terms(kz_ratios_from(count, mean, p, upper));
    }
    while (tail < chance) {
        kz_term_ratios inward = kz_ratios_from(count, mean, p, !upper);
        term *= inward.top / inward.bottom;
        tail += term;
        count -= outward;
    }
    return (uint32_t)count;
}
