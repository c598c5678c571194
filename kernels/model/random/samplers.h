/* Exact samplers for one cell, in double precision, for every size and chance. */
#pragma once

#include "kernels/model/core/maths.h"
#include "kernels/model/random/random.h"

/* Inversion below this mean, Hormann's transformed rejection from it on. There the chance of 0 is
 * under 1e-13. */
#define KZ_INVERSION_LIMIT 30.0

/* log P(Poisson(mean) = k), in a form whose large terms cancel before they are rounded. */
KZ_RARE double kz_log_poisson(double k, double mean) {
    if (k < 16.0) {
        double factorial = 1.0;
        KZ_NO_UNROLL
        for (int i = 2; i <= (int)k; i++)
            factorial *= i;
        return (k > 0.0 ? k * kz_log(mean) : 0.0) - mean - kz_log(factorial);
    }
    double inverse = 1.0 / k;
    double square = inverse * inverse;
    double stirling = inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260)));
    double deviance = k * kz_log1p((k - mean) / mean) - (k - mean);
    return -stirling - deviance - 0.5 * kz_log(6.283185307179586 * k);
}

KZ_RULE double kz_log_binomial(double k, double n, double p) {
    return kz_log_poisson(k, n * p) + kz_log_poisson(n - k, n * (1.0 - p)) - kz_log_poisson(n, n);
}

/* One try of transformed rejection: a proposed count, and its height under the hat function. */
typedef struct {
    double count, height, margin, slope;
} kz_candidate;

KZ_RULE kz_candidate kz_draw_candidate(uint32_t first, kz_stream *stream, double a, double b,
                                       double centre) {
    double u = kz_uniform_of(first, kz_bits(stream)) - 0.5;
    double margin = 0.5 - fabs(u) + 0x1p-70;
    kz_candidate candidate = {floor((2.0 * a / margin + b) * u + centre),
                              ((double)kz_bits(stream) + 0.5) * 0x1p-32, margin,
                              a / (margin * margin) + b};
    return candidate;
}

/* For p <= 1/2, while the chance of 0 fits a double. These samplers, and those named "from", are
 * given their first word. */
KZ_RARE uint32_t kz_invert_binomial(uint32_t first, kz_stream *stream, uint32_t trials, double p) {
    double n = trials;
    uint32_t second = kz_bits(stream);
    /* The sum from 0 is too coarse for the chance that all succeed, so p^n is tested directly. */
    double above = kz_uniform_of(~first, ~second);
    if (trials < 64 && above < p && above < kz_exp(n * kz_log(p)))
        return trials;
    double odds = p / (1.0 - p);
    double term = kz_exp(n * kz_log1p(-p));
    double left = kz_uniform_of(first, second) - term;
    uint32_t k = 0;
    for (; left > 0.0 && k + 1 < trials && (term > 0x1p-70 || k < n * p); k++) {
        term *= odds * (n - k) / (k + 1.0);
        left -= term;
    }
    return k;
}

KZ_RARE uint32_t kz_invert_poisson(uint32_t first, kz_stream *stream, double mean) {
    double term = kz_exp(-mean);
    double left = kz_uniform_of(first, kz_bits(stream)) - term;
    uint32_t k = 0;
    for (; left > 0.0 && (term > 0x1p-70 || k < mean); k++) {
        term *= mean / (k + 1.0);
        left -= term;
    }
    return k;
}

/* For p <= 1/2. */
KZ_RARE uint32_t kz_binomial_from(uint32_t first, kz_stream *stream, uint32_t trials, double p) {
    double n = trials;
    if (n * p < KZ_INVERSION_LIMIT)
        return kz_invert_binomial(first, stream, trials, p);
    double spread = sqrt(n * p * (1.0 - p));
    double b = 1.15 + 2.53 * spread;
    double a = -0.0873 + 0.0248 * b + 0.01 * p;
    for (;; first = kz_bits(stream)) {
        kz_candidate candidate = kz_draw_candidate(first, stream, a, b, n * p + 0.5);
        if (candidate.count < 0.0 || candidate.count > n)
            continue;
        if (candidate.margin >= 0.07 && candidate.height <= 0.92 - 4.2 / b)
            return (uint32_t)candidate.count;
        double level = kz_log(candidate.height * (2.83 + 5.1 / b) * spread / candidate.slope);
        double mode = floor((n + 1.0) * p);
        if (level <= kz_log_binomial(candidate.count, n, p) - kz_log_binomial(mode, n, p))
            return (uint32_t)candidate.count;
    }
}

/* `yes` and `no` sum to 1. A certain outcome draws nothing. */
KZ_RULE uint32_t kz_binomial(kz_stream *stream, uint32_t trials, double yes, double no) {
    bool flipped = yes > no;
    double p = flipped ? no : yes;
    uint32_t rare = 0;
    if (trials > 0 && p > 0.0) {
        uint32_t first = kz_bits(stream);
        rare = kz_binomial_from(flipped ? ~first : first, stream, trials, p);
    }
    return flipped ? trials - rare : rare;
}

/* Saturates at UINT32_MAX, which no plane can hold. */
KZ_RARE uint32_t kz_poisson_from(uint32_t first, kz_stream *stream, double mean) {
    if (mean < KZ_INVERSION_LIMIT)
        return kz_invert_poisson(first, stream, mean);
    if (!(mean < 0x1p33))
        return UINT32_MAX;
    double b = 0.931 + 2.53 * sqrt(mean);
    double a = -0.059 + 0.02483 * b;
    for (;; first = kz_bits(stream)) {
        kz_candidate candidate = kz_draw_candidate(first, stream, a, b, mean + 0.43);
        if (candidate.count < 0.0 ||
            (candidate.margin < 0.013 && candidate.height > candidate.margin))
            continue;
        if ((candidate.margin >= 0.07 && candidate.height <= 0.9277 - 3.6224 / (b - 2.0)) ||
            kz_log(candidate.height * (1.1239 + 1.1328 / (b - 3.4)) / candidate.slope) <=
                kz_log_poisson(candidate.count, mean))
            return candidate.count < UINT32_MAX ? (uint32_t)candidate.count : UINT32_MAX;
    }
}

KZ_RULE uint32_t kz_poisson(kz_stream *stream, double mean) {
    return mean > 0.0 ? kz_poisson_from(kz_bits(stream), stream, mean) : 0;
}

/* How many of `ours` are among `places` picked at random from them and `others`. */
KZ_RARE uint32_t kz_hypergeometric(kz_stream *stream, uint32_t ours, uint64_t others,
                                   uint32_t places) {
    double least = places > others ? (double)(places - others) : 0.0;
    double most = kz_least(ours, places);
    if (least >= most)
        return (uint32_t)most;
    double good = ours;
    double bad = (double)others;
    double drawn = places;
    double p = drawn / (good + bad);
    double mode = fmin(fmax(floor((drawn + 1.0) * (good + 1.0) / (good + bad + 2.0)), least), most);
    double peak = kz_exp(kz_log_binomial(mode, good, p) + kz_log_binomial(drawn - mode, bad, p) -
                         kz_log_binomial(drawn, good + bad, p));
    /* Inversion outward from the mode. Past either end of the range a term becomes 0. */
    double left = kz_uniform(stream) - peak;
    double up = peak;
    double down = peak;
    for (uint32_t away = 0; left > 0.0 && up + down > 0x1p-70; away++) {
        double high = mode + away;
        double low = mode - away;
        up *= (good - high) * (drawn - high) / ((high + 1.0) * (bad - drawn + high + 1.0));
        left -= up;
        if (left <= 0.0)
            return (uint32_t)(high + 1.0);
        down *= low * (bad - drawn + low) / ((good - low + 1.0) * (drawn - low + 1.0));
        left -= down;
        if (left <= 0.0)
            return (uint32_t)(low - 1.0);
    }
    return (uint32_t)mode;
}
