/* A GPU's short way to a binomial or Poisson count: fewer terms of the series, and the hardware's
 * logarithm and root. It gives what kz_invert gives, or says that it is unsure.
 * tests/unit/test_approximate_quantile.c checks the bounds, with errors like the hardware's. */
#pragma once

#include "kernels/model/random/quantiles.h"

/* Beyond this in a centred word, the bounds do not hold. */
#define KZ_APPROXIMATE_WITHIN 0.9993F

/* The chance of 0 is at least 1 - mean. */
KZ_RULE bool kz_surely_none(float mean, float x) {
    return x < fmaf(mean, -2.01F, 0.99999F);
}

/* `t` is about log2(1 - x^2), and `per_deviation` about 1 / sqrt(variance). Says if it is sure. */
KZ_RULE bool kz_approximate_quantile(float mean, float p, float x, float t, float per_deviation,
                                     uint32_t *count) {
    const float to_integer = 0x1.8p23F;
    float w = x * KZ_NORMAL_POLYNOMIAL(fmaf, t);
    float per_variance = per_deviation * per_deviation;
    float skew = fmaf(p, -2.0F, 1.0F);
    float ss = skew * skew;
    float ww = w * w;
    float w4 = ww * ww;
    float second = fmaf(fmaf(ww, 4.277e-3F, 6.556e-3F), ww, -2.0392e-2F);
    float even = fmaf(second, per_variance, fmaf(ww, 1.0F / 6, -1.0F / 6));
    float of_skew =
        fmaf(fmaf(w4, -1.379e-3F, 1.5973e-2F), per_variance, fmaf(ww, 7.149e-3F, -4.934e-2F));
    float odd = fmaf(of_skew, ss, fmaf(ww, -2.1131e-2F, 2.1586e-2F)) + kz_variance_of(mean, p);
    float value = fmaf(w * per_deviation, odd, fmaf(skew, even, mean));
    float shifted = value + to_integer;
    float with_error = fmaf(fmaf(w4, 5.6e-3F, 5.6e-3F), per_variance * per_deviation,
                            fabsf(value - (shifted - to_integer)));
    *count = kz_bits_of_float(shifted) - kz_bits_of_float(to_integer);
    return with_error < fmaf(mean, -1e-6F, 0.5F - 2e-4F);
}
