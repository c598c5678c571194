/* Quantiles of a binomial count, with no branch. The distribution is given by its mean and a chance
 * p of at most 1/2; with p = 0 it is Poisson. The polynomials are minimax fits, which
 * tests/unit/test_sampler_accuracy.c holds to the exact distributions. */
#pragma once

#include "kernels/model/core/maths.h"

/* The series holds from this count and this variance on. Above the second variance a float cannot
 * tell the counts apart finely enough, and above the third neither can a word. */
enum { KZ_SERIES_FROM = 8 };
#define KZ_LEAST_SERIES_VARIANCE 4.0F
#define KZ_MOST_FLOAT_VARIANCE 2000.0F
#define KZ_MOST_SERIES_VARIANCE 1e7F

/* A random word as a uniform float in 0 .. 2^31; the signed conversion is the quick one. */
KZ_RULE float kz_float_of_word(uint32_t bits) {
    return (float)(int32_t)(bits >> 1);
}

/* The same in -1 .. 1. */
KZ_RULE float kz_centred_word(uint32_t bits) {
    return fmaf(kz_float_of_word(bits), 0x1p-30F, -1.0F);
}

KZ_RULE float kz_variance_of(float mean, float p) {
    return fmaf(-mean, p, mean);
}

/* 1 / q for q in 1/2 .. 1. */
KZ_RULE float kz_reciprocal(float q) {
    float inverse = fmaf(fmaf(q, 2.58585859F, -5.81818182F), q, 4.24242424F);
    inverse = fmaf(fmaf(-q, inverse, 1.0F), inverse, inverse);
    return fmaf(fmaf(-q, inverse, 1.0F), inverse, inverse);
}

/* 1 / sqrt(x), to a millionth. */
KZ_RULE float kz_rsqrt(float x) {
    float root = kz_float_of_bits(0x5F1FFFF9U - (kz_bits_of_float(x) >> 1));
    root *= 0.703952253F * fmaf(-x * root, root, 2.38924456F);
    return fmaf(fmaf(-x * root, root, 1.0F), 0.5F * root, root);
}

/* (1 - p)^(mean / p), which is exp(-mean) where p is 0. */
KZ_RULE float kz_chance_of_none(float mean, float p) {
    float rest = fmaf(fmaf(fmaf(p, 1.44501829F, -1.69932878F), p, 1.25601709F), p, -0.200282231F);
    rest = fmaf(fmaf(fmaf(fmaf(rest, p, 0.268002808F), p, 0.24317418F), p, 0.333659887F), p,
                0.499994725F);
    return kz_any_of(fmaf(rest * p, mean, mean)).no;
}

/* In C++, fma of mixed types is a function that a GPU lacks. */
KZ_RULE double kz_double_fma(double a, double b, double c) {
    return fma(a, b, c);
}

/* These serve both precisions: `FMA` is fmaf or kz_double_fma. The first is log2(1 + f) / f. */
#define KZ_LOG2_POLYNOMIAL(FMA, f)                                                                 \
    FMA(FMA(FMA(FMA(FMA(FMA(f, 0.171080321F, -0.272500724F), f, 0.297043771F), f, -0.358985722F),  \
                f, 0.480486751F),                                                                  \
            f, -0.721375108F),                                                                     \
        f, 1.44269919F)

/* The normal deviate with a chance of (1 + x) / 2 below it, over x, where t is log2(1 - x^2). It
 * holds while that chance is 2^-16 from either end. */
#define KZ_NORMAL_POLYNOMIAL(FMA, t)                                                               \
    FMA(FMA(FMA(FMA(FMA(FMA(FMA(FMA(t, -1.27551603e-9F, -8.01722777e-8F), t, -2.01791636e-6F), t,  \
                            -2.39882811e-5F),                                                      \
                        t, -8.49196949e-5F),                                                       \
                    t, 1.02277542e-3F),                                                            \
                t, 7.77734071e-3F),                                                                \
            t, -0.227459446F),                                                                     \
        t, 1.25331199F)

/* The series' term in w / deviation, by the squares of the skew and of w. */
#define KZ_FIRST_ODD_TERM(FMA, ss, ww)                                                             \
    FMA(FMA(ss, 7.05522074e-3F, -2.08885756e-2F), ww, FMA(ss, -4.87493473e-2F, 2.08350952e-2F))

KZ_RULE float kz_log2(float x) {
    uint32_t exponent = (kz_bits_of_float(x) - 0x3F3504F3U) & 0xFF800000U;
    float f = kz_float_of_bits(kz_bits_of_float(x) - exponent) - 1.0F;
    return fmaf((float)(int32_t)exponent, 0x1p-23F, KZ_LOG2_POLYNOMIAL(fmaf, f) * f);
}

KZ_RULE float kz_normal_quantile(float x) {
    float t = kz_log2(fmaf(-x, x, 1.0F));
    return x * KZ_NORMAL_POLYNOMIAL(fmaf, t);
}

/* The integer part is the count whose normal deviate is w: a Cornish-Fisher series in powers of
 * 1 / deviation, whose even terms go with the skew 1 - 2p and whose odd terms go with w. */
KZ_RULE float kz_series_quantile(float mean, float variance, float p, float w) {
    float per_deviation = kz_rsqrt(variance);
    float per_variance = per_deviation * per_deviation;
    float skew = fmaf(p, -2.0F, 1.0F);
    float ss = skew * skew;
    float ww = w * w;
    float fourth = ww * fmaf(fmaf(ww, 3.57996151e-4F, 2.43192927e-3F), ww, -1.26849372e-2F);
    float third = fmaf(fmaf(fmaf(ss, -9.65510097e-4F, -6.48668950e-4F), ww,
                            fmaf(ss, -3.24810237e-3F, 2.80850186e-4F)),
                       ww, fmaf(ss, 1.11912143e-2F, 7.62737365e-3F));
    float second = fmaf(fmaf(ww, 3.82634888e-3F, fmaf(ss, -1.85496863e-3F, 1.02704164e-2F)), ww,
                        fmaf(ss, 2.27215584e-3F, -2.18805755e-2F));

    float even = fmaf(fmaf(fourth, per_variance, second), per_variance,
                      fmaf(ww, 1.66657012e-1F, -1.66684308e-1F));
    float odd = fmaf(third, per_variance, KZ_FIRST_ODD_TERM(fmaf, ss, ww)) + variance;
    return mean + fmaf(w * per_deviation, odd, fmaf(skew, even, 0.5F));
}

/* The count for a whole word, in double precision. Above KZ_MOST_FLOAT_VARIANCE, the series' later
 * terms are negligible. */
KZ_RULE double kz_wide_series_quantile(double mean, double p, uint32_t bits) {
    double x = ((double)(int32_t)(bits ^ 0x80000000U) + 0.5) * 0x1p-31;
    uint64_t square = kz_bits_of_double(fma(-x, x, 1.0));
    uint32_t exponent = ((uint32_t)(square >> 32) - 0x3FE6A09EU) & 0xFFF00000U;
    double f = kz_double_of_bits(square - ((uint64_t)exponent << 32)) - 1.0;
    double t = fma((double)(int32_t)exponent, 0x1p-20, KZ_LOG2_POLYNOMIAL(kz_double_fma, f) * f);
    double w = x * KZ_NORMAL_POLYNOMIAL(kz_double_fma, t);
    double variance = fma(-mean, p, mean);
    double skew = fma(p, -2.0, 1.0);
    double odd = KZ_FIRST_ODD_TERM(kz_double_fma, skew * skew, w * w) + variance;
    return mean + fma(w / sqrt(variance), odd, fma(skew, fma(w, w, -1.0) * (1.0 / 6), 0.5));
}
