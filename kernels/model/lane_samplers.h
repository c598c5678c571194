/* Samplers for KZ_LANES cells at once, in single precision and without branches. A lane whose
 * draw is beyond single precision is finished by the exact samplers. */
#pragma once

#include "kernels/model/samplers.h"

typedef struct {
    float yes[KZ_LANES], no[KZ_LANES];
} kz_chances;

/* Words this close to either end take more bits and double precision. */
#define KZ_EXTREME 0x10000U

/* A word as a float in 0 .. 2^31; the signed conversion is the quick one. */
KZ_RULE float kz_level_of(uint32_t bits) {
    return (float)(int32_t)(bits >> 1);
}

KZ_RARE uint32_t kz_finish_bernoulli(const kz_random *random, size_t cell, uint32_t purpose,
                                     uint32_t first, float p) {
    kz_stream stream = kz_stream_of(random, cell, purpose);
    return kz_uniform_of(first, kz_bits(&stream)) < p;
}

KZ_RARE uint32_t kz_finish_binomial(const kz_random *random, size_t cell, uint32_t purpose,
                                    uint32_t first, uint32_t trials, float p) {
    kz_stream stream = kz_stream_of(random, cell, purpose);
    return kz_rare_side_from(first, &stream, trials, p);
}

KZ_RARE uint32_t kz_finish_poisson(const kz_random *random, size_t cell, uint32_t purpose,
                                   uint32_t first, float mean) {
    kz_stream stream = kz_stream_of(random, cell, purpose);
    return kz_poisson_from(first, &stream, mean);
}

/* The draws of a set of lanes, turned so that each counts its less likely outcome. */
typedef struct {
    float p[KZ_LANES];
    uint32_t mostly[KZ_LANES]; /* all ones where that outcome is "no" */
    uint32_t need[KZ_LANES];
    uint32_t bits[KZ_LANES];
} kz_draws;

KZ_RULE void kz_draw_lanes(const kz_random *random, size_t cell, uint32_t purpose,
                           const uint32_t trials[KZ_LANES], const kz_chances *chances,
                           kz_draws *draws) {
    KZ_EACH_LANE (lane) {
        bool mostly = chances->yes[lane] > chances->no[lane];
        draws->p[lane] = mostly ? chances->no[lane] : chances->yes[lane];
        draws->mostly[lane] = mostly ? UINT32_MAX : 0;
        draws->need[lane] = (trials[lane] > 0) & (draws->p[lane] > 0.0F);
    }
    kz_first_bits(random, cell, purpose, draws->need, draws->bits);
    KZ_EACH_LANE (lane)
        draws->bits[lane] ^= draws->mostly[lane];
}

/* Each lane keeps its count with its chance, or else becomes 0. */
KZ_RULE void kz_all_or_none(const kz_random *random, size_t cell, uint32_t purpose,
                            const kz_chances *chances, uint32_t counts[KZ_LANES]) {
    kz_draws draws;
    kz_draw_lanes(random, cell, purpose, counts, chances, &draws);
    uint32_t rare[KZ_LANES];
    uint32_t lowest = UINT32_MAX;
    KZ_EACH_LANE (lane) {
        rare[lane] = kz_level_of(draws.bits[lane]) < draws.p[lane] * 0x1p31F;
        lowest = kz_least(lowest, draws.bits[lane]);
    }
    if (lowest < KZ_EXTREME)
        KZ_EACH_LANE (lane)
            if (draws.need[lane] && draws.bits[lane] < KZ_EXTREME)
                rare[lane] = kz_finish_bernoulli(random, cell + lane, purpose, draws.bits[lane],
                                                 draws.p[lane]);
    KZ_EACH_LANE (lane)
        counts[lane] = rare[lane] != (draws.mostly[lane] & 1) ? counts[lane] : 0;
}

/* With more trials, the chance of none can be below the smallest float. */
enum { KZ_LANE_TRIALS = 127, KZ_TERMS_AT_ONCE = 8 };

#define KZ_INVERSES_4(k) 1.0F / ((k) + 1), 1.0F / ((k) + 2), 1.0F / ((k) + 3), 1.0F / ((k) + 4)
#define KZ_INVERSES_16(k)                                                                          \
    KZ_INVERSES_4(k), KZ_INVERSES_4((k) + 4), KZ_INVERSES_4((k) + 8), KZ_INVERSES_4((k) + 12)
#define KZ_INVERSES_64(k)                                                                          \
    KZ_INVERSES_16(k), KZ_INVERSES_16((k) + 16), KZ_INVERSES_16((k) + 32), KZ_INVERSES_16((k) + 48)
KZ_TABLE float kz_inverses[KZ_LANE_TRIALS + 1] = {KZ_INVERSES_64(0), KZ_INVERSES_64(64)};

/* 2^31 x base^(the lowest `bits` bits of the exponent). */
KZ_RULE float kz_scaled_power(float base, uint32_t exponent, int bits) {
    float power = 0x1p31F;
    KZ_UNROLL
    for (int bit = 0; bit < bits; bit++) {
        power = (exponent & 1U << bit) != 0 ? power * base : power;
        base *= base;
    }
    return power;
}

/* Inverts the binomial distribution in every lane that is `quick`; the others give 0. All lanes
 * add their k-th term together, so 1 / (k + 1) is shared. Going on past a lane's answer cannot
 * change it, since no quick word is near enough to the top for the rounding to matter. */
KZ_RULE void kz_invert_binomials(const uint32_t trials[KZ_LANES], const float p[KZ_LANES],
                                 const uint32_t bits[KZ_LANES], const uint32_t quick[KZ_LANES],
                                 uint32_t counts[KZ_LANES]) {
    float odds[KZ_LANES];
    float top[KZ_LANES];
    float term[KZ_LANES];
    float balance[KZ_LANES];
    uint32_t unfinished = 0;
    KZ_EACH_LANE (lane) {
        float n = (float)(int32_t)(trials[lane] & KZ_LANE_TRIALS);
        float q = 1.0F - p[lane];
        odds[lane] = p[lane] / q;
        top[lane] = odds[lane] * (n + 1.0F);
        /* Undoes the rounding of q, odds and top to first order, so that the terms sum to 1. */
        float mend =
            fmaf(-n, fmaf(q, odds[lane], q - 1.0F), 0.75F * fmaf(odds[lane], n + 1.0F, -top[lane]));
        float none = kz_scaled_power(q, trials[lane], 7);
        term[lane] = quick[lane] ? fmaf(none, mend, none) : 0.0F;
        balance[lane] = quick[lane] ? -kz_level_of(bits[lane]) : 0.0F;
        unfinished |= kz_bits_of_float(balance[lane]);
        counts[lane] = 0;
    }
    for (int k = 0; unfinished >> 31 && k <= KZ_LANE_TRIALS; k += KZ_TERMS_AT_ONCE) {
        unfinished = 0;
        KZ_EACH_LANE (lane) {
            KZ_UNROLL
            for (int i = 0; i < KZ_TERMS_AT_ONCE; i++) {
                balance[lane] += term[lane];
                counts[lane] += kz_bits_of_float(balance[lane]) >> 31;
                term[lane] *= fmaf(top[lane], kz_inverses[k + i], -odds[lane]);
            }
            unfinished |= kz_bits_of_float(balance[lane]);
        }
    }
    /* The chance of all is met from above. With 16 trials or more it lies among the extremes. */
    KZ_EACH_LANE (lane) {
        bool all = (quick[lane] != 0) & (trials[lane] < 16) &
                   (kz_level_of(~bits[lane]) < kz_scaled_power(p[lane], trials[lane], 4));
        counts[lane] = all ? trials[lane] : kz_least(counts[lane], trials[lane] - 1);
    }
}

KZ_RULE void kz_binomials_of(const kz_random *random, size_t cell, uint32_t purpose,
                             const uint32_t trials[KZ_LANES], const kz_draws *draws,
                             uint32_t counts[KZ_LANES]) {
    uint32_t quick[KZ_LANES];
    uint32_t any_slow = 0;
    KZ_EACH_LANE (lane) {
        quick[lane] = draws->need[lane] & (trials[lane] <= KZ_LANE_TRIALS) &
                      (draws->bits[lane] + KZ_EXTREME >= 2 * KZ_EXTREME);
        any_slow |= draws->need[lane] ^ quick[lane];
    }
    uint32_t rare[KZ_LANES];
    kz_invert_binomials(trials, draws->p, draws->bits, quick, rare);
    if (any_slow)
        KZ_EACH_LANE (lane)
            if (draws->need[lane] != quick[lane])
                rare[lane] = kz_finish_binomial(random, cell + lane, purpose, draws->bits[lane],
                                                trials[lane], draws->p[lane]);
    KZ_EACH_LANE (lane)
        counts[lane] = draws->mostly[lane] ? trials[lane] - rare[lane] : rare[lane];
}

/* `counts` may be `trials`. */
KZ_RULE void kz_binomials(const kz_random *random, size_t cell, uint32_t purpose,
                          const uint32_t trials[KZ_LANES], const kz_chances *chances,
                          uint32_t counts[KZ_LANES]) {
    kz_draws draws;
    kz_draw_lanes(random, cell, purpose, trials, chances, &draws);
    kz_binomials_of(random, cell, purpose, trials, &draws, counts);
}

/* Quick where most lanes get none: a word further than its mean from the top gives none. */
KZ_RULE bool kz_poissons(const kz_random *random, size_t cell, uint32_t purpose,
                         const float means[KZ_LANES], uint32_t counts[KZ_LANES]) {
    uint32_t need[KZ_LANES];
    uint32_t bits[KZ_LANES];
    uint32_t any = 0;
    KZ_EACH_LANE (lane) {
        need[lane] = means[lane] > 0.0F;
        any |= need[lane];
        counts[lane] = 0;
    }
    if (!any)
        return false;
    kz_first_bits(random, cell, purpose, need, bits);
    any = 0;
    KZ_EACH_LANE (lane) {
        need[lane] &= kz_level_of(~bits[lane]) <= means[lane] * 0x1.01p31F;
        any |= need[lane];
    }
    if (!any)
        return false;
    KZ_EACH_LANE (lane)
        if (need[lane])
            counts[lane] = kz_finish_poisson(random, cell + lane, purpose, bits[lane], means[lane]);
    return true;
}
