/* Elementary functions that round alike on every back end, which libm's and CUDA's do not. */
#pragma once

#include "kernels/model/core/portable.h"

KZ_RULE float kz_float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

KZ_RULE uint32_t kz_bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KZ_RULE double kz_double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

KZ_RULE uint64_t kz_bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KZ_RULE uint32_t kz_least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Of a word that is not 0. */
KZ_RULE int kz_leading_zeros(uint32_t word) {
#ifdef __CUDACC__
    return __clz((int)word);
#else
    return __builtin_clz(word);
#endif
}

/* A probability and its complement, each with full precision when it is the small one. */
typedef struct {
    float yes, no;
} kz_chance;

typedef struct {
    float yes[KZ_LANES], no[KZ_LANES];
} kz_chances;

/* The chance of at least one event where `expected` are expected: 1 - exp(-x), and exp(-x). */
KZ_RULE kz_chance kz_any_of(float expected) {
    const float to_integer = 0x1.8p23F;
    float x = expected < 80.0F ? expected : 80.0F;
    float shifted = fmaf(x, -1.44269504F, to_integer);
    float halvings = shifted - to_integer;
    float r = fmaf(halvings, -0.693147182F, -x);
    float series = fmaf(r, 1.39304e-3F, 8.36315e-3F);
    series = fmaf(series, r, 4.16664858e-2F);
    series = fmaf(series, r, 1.66665770e-1F);
    series = fmaf(series, r, 0.5F);
    float rest = fmaf(series * r, r, r); /* exp(r) - 1 */
    float scale = kz_float_of_bits((kz_bits_of_float(shifted) << 23) + 0x3F800000U);
    kz_chance chance = {fmaf(-rest, scale, 1.0F - scale), fmaf(rest, scale, scale)};
    return chance;
}

/* For a positive, normal x, to a relative 2e-7. */
KZ_RULE float kz_logf(float x) {
    uint32_t exponent = (kz_bits_of_float(x) - 0x3F3504F3U) & 0xFF800000U;
    float mantissa = kz_float_of_bits(kz_bits_of_float(x) - exponent);
    float z = (mantissa - 1.0F) / (mantissa + 1.0F);
    float zz = z * z;
    float series = fmaf(fmaf(fmaf(fmaf(zz, 2.0F / 9, 2.0F / 7), zz, 0.4F), zz, 2.0F / 3), zz, 2.0F);
    return fmaf((float)(int32_t)exponent, 0.693147182F * 0x1p-23F, series * z);
}

/* For x above -1, to a relative 1e-5. */
KZ_RULE float kz_log1pf(float x) {
    float series = x * fmaf(fmaf(x, 1.0F / 3, -0.5F), x, 1.0F);
    return fabsf(x) < 0.01F ? series : kz_logf(1.0F + x);
}

/* Of x from -80 to 80, to which it is cut. */
KZ_RULE float kz_expf(float x) {
    return kz_any_of(x < 80.0F ? -x : -80.0F).no;
}

#define KZ_LN2_HIGH 0x1.62e42fefa39efp-1
#define KZ_LN2_LOW 0x1.abc9e3b39803fp-56

KZ_RARE double kz_exp(double x) {
    if (x < -708.0)
        return 0.0;
    if (!(x < 709.0))
        return INFINITY;
    double doublings = floor(fma(x, 1.0 / KZ_LN2_HIGH, 0.5));
    double r = fma(doublings, -KZ_LN2_LOW, fma(doublings, -KZ_LN2_HIGH, x));
    double series = 1.0;
    KZ_UNROLL
    for (int term = 13; term > 0; term--)
        series = fma(series, r * (1.0 / term), 1.0);
    return series * kz_double_of_bits((uint64_t)((int64_t)doublings + 1023) << 52);
}

/* log((1 + z) / (1 - z)) for |z| < 0.18. */
KZ_RULE double kz_log_ratio(double z) {
    double square = z * z;
    double series = 0.0;
    KZ_UNROLL
    for (int power = 21; power > 0; power -= 2)
        series = fma(series, square, 2.0 / power);
    return series * z;
}

/* For a positive, normal x. */
KZ_RARE double kz_log(double x) {
    const uint64_t root_half = 0x3FE6A09E667F3BCDU;
    uint64_t bits = kz_bits_of_double(x) + (0x3FF0000000000000U - root_half);
    double exponent = (double)((int)(bits >> 52) - 1023);
    double mantissa = kz_double_of_bits((bits & 0xFFFFFFFFFFFFFU) + root_half);
    double rest = fma(exponent, KZ_LN2_LOW, kz_log_ratio((mantissa - 1.0) / (mantissa + 1.0)));
    return fma(exponent, KZ_LN2_HIGH, rest);
}

KZ_RULE double kz_log1p(double x) {
    return fabs(x) < 0.25 ? kz_log_ratio(x / (2.0 + x)) : kz_log(1.0 + x);
}
