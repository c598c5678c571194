/* Samplers for KZ_LANES cells at once, in single precision and without branches. A lane whose
 * draw is beyond single precision is finished by the exact samplers. */
#pragma once

#include "kernels/model/random/quantiles.h"
#include "kernels/model/random/samplers.h"

/* Words this close to either end take more bits and double precision. */
#define KZ_EXTREME 0x10000U

KZ_RULE bool kz_is_extreme(uint32_t bits) {
    return bits + KZ_EXTREME < 2 * KZ_EXTREME;
}

/* A random word as a uniform float in 0 .. 2^31; the signed conversion is the quick one. */
KZ_RULE float kz_float_of_word(uint32_t bits) {
    return (float)(int32_t)(bits >> 1);
}

/* Whether to call a double-precision sampler. With `random->unfinished`, only records the need. */
KZ_RULE bool kz_use_double_precision(const kz_random *random, bool wanted) {
    if (random->unfinished)
        *random->unfinished |= wanted;
    return wanted && !random->unfinished;
}

/* These take `random` by value, so that a caller's own copy can stay in registers. */
KZ_RARE uint32_t kz_finish_bernoulli(kz_random random, size_t cell, uint32_t purpose,
                                     uint32_t first, float p) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    return kz_uniform_of(first, kz_bits(&stream)) < p;
}

/* Where the other words are sampled by inversion, the extreme ones must be too. */
KZ_RARE uint32_t kz_finish_binomial(kz_random random, size_t cell, uint32_t purpose, uint32_t first,
                                    uint32_t trials, float p, bool high_variance) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    return high_variance ? kz_binomial_from(first, &stream, trials, p)
                         : kz_invert_binomial(first, &stream, trials, p);
}

KZ_RARE uint32_t kz_finish_poisson(kz_random random, size_t cell, uint32_t purpose, uint32_t first,
                                   float mean, bool high_variance) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    return high_variance ? kz_poisson_from(first, &stream, mean)
                         : kz_invert_poisson(first, &stream, mean);
}

/* The draws of a set of lanes, flipped so that each counts its less likely outcome. */
typedef struct {
    float p[KZ_LANES];
    uint32_t flipped[KZ_LANES]; /* all ones where that outcome is "no" */
    uint32_t need[KZ_LANES];
    uint32_t bits[KZ_LANES];
} kz_draws;

KZ_RULE void kz_draw_lanes(const kz_random *random, size_t cell, uint32_t purpose,
                           const uint32_t trials[KZ_LANES], const kz_chances *chances,
                           kz_draws *draws) {
    KZ_EACH_LANE (lane) {
        bool flipped = chances->yes[lane] > chances->no[lane];
        float p = flipped ? chances->no[lane] : chances->yes[lane];
        draws->p[lane] = p > 0.0F ? p : 0.0F;
        draws->flipped[lane] = flipped ? UINT32_MAX : 0;
        draws->need[lane] = (trials[lane] > 0) & (p > 0.0F);
    }
    kz_first_bits(random, cell, purpose, draws->need, draws->bits);
    KZ_EACH_LANE (lane)
        draws->bits[lane] ^= draws->flipped[lane];
}

/* Each lane keeps its count with its chance, or else becomes 0. */
KZ_RULE void kz_all_or_none(const kz_random *random, size_t cell, uint32_t purpose,
                            const kz_chances *chances, uint32_t counts[KZ_LANES]) {
    kz_draws draws;
    kz_draw_lanes(random, cell, purpose, counts, chances, &draws);
    uint32_t rare[KZ_LANES];
    uint32_t lowest = UINT32_MAX;
    KZ_EACH_LANE (lane) {
        rare[lane] = kz_float_of_word(draws.bits[lane]) < draws.p[lane] * 0x1p31F;
        lowest = kz_least(lowest, draws.bits[lane]);
    }
    if (kz_use_double_precision(random, lowest < KZ_EXTREME))
        KZ_EACH_LANE (lane)
            if (draws.need[lane] && draws.bits[lane] < KZ_EXTREME)
                rare[lane] = kz_finish_bernoulli(*random, cell + lane, purpose, draws.bits[lane],
                                                 draws.p[lane]);
    KZ_EACH_LANE (lane)
        counts[lane] = rare[lane] != (draws.flipped[lane] & 1) ? counts[lane] : 0;
}

/* A product that stays clear of the subnormal floats, which some processors are very slow at. */
KZ_RULE float kz_normal_product(float a, float b) {
    return fmaf(a, b, 0x1p-100F);
}

/* Inversion by sequential search from 0. `excess` is the cumulative probability less the uniform,
 * and the search ends when it is positive. */
typedef struct {
    float odds[KZ_LANES], top[KZ_LANES], term[KZ_LANES], excess[KZ_LANES];
} kz_sequential_search;

/* Where the series is not used, only an extreme word needs more than KZ_MOST_TERMS. */
enum { KZ_TERMS_AT_ONCE = 4, KZ_MOST_TERMS = 20 };

/* All lanes add their k-th term together, so 1 / (k + 1) is shared. Says if any must go on. */
KZ_RULE bool kz_add_terms(kz_sequential_search *sum, int from, uint32_t counts[KZ_LANES]) {
    uint32_t unfinished = 0;
    KZ_EACH_LANE (lane) {
        KZ_UNROLL
        for (int k = from; k < from + KZ_TERMS_AT_ONCE; k++) {
            if (k > 0)
                sum->term[lane] = kz_normal_product(
                    sum->term[lane], fmaf(sum->top[lane], 1.0F / (float)k, -sum->odds[lane]));
            sum->excess[lane] += sum->term[lane];
            counts[lane] += kz_bits_of_float(sum->excess[lane]) >> 31;
        }
        unfinished |= kz_bits_of_float(sum->excess[lane]);
    }
    return unfinished >> 31;
}

KZ_RULE float kz_variance_of(float mean, float p) {
    return mean * (1.0F - p);
}

/* Inverts each lane's distribution, as quantiles.h takes it: by sequential search for small counts,
 * and by the Cornish-Fisher series for the others. The count means nothing if the word is extreme
 * or the variance too great. */
KZ_RULE void kz_search_or_series(const float means[KZ_LANES], const float p[KZ_LANES],
                                 const uint32_t bits[KZ_LANES], uint32_t counts[KZ_LANES]) {
    kz_sequential_search sum;
    KZ_EACH_LANE (lane) {
        float inverse = kz_reciprocal(1.0F - p[lane]);
        sum.odds[lane] = p[lane] * inverse;
        sum.top[lane] = fmaf(means[lane], inverse, sum.odds[lane]);
        sum.term[lane] = kz_chance_of_none(means[lane], p[lane]);
        sum.excess[lane] = kz_float_of_word(bits[lane]) * -0x1p-31F;
        counts[lane] = 0;
    }
    KZ_UNROLL
    for (int from = 0; from < KZ_SERIES_FROM; from += KZ_TERMS_AT_ONCE)
        if (!kz_add_terms(&sum, from, counts))
            return;
    uint32_t unfinished = 0;
    KZ_EACH_LANE (lane) {
        float variance = kz_variance_of(means[lane], p[lane]);
        float w = kz_normal_quantile(fmaf(kz_float_of_word(bits[lane]), 0x1p-30F, -1.0F));
        float count = kz_series_quantile(means[lane], variance, p[lane], w);
        count = count > KZ_SERIES_FROM ? count : (float)KZ_SERIES_FROM;
        count = count < 0x1p20F ? count : 0x1p20F;
        bool taken = (sum.excess[lane] < 0.0F) & (variance >= KZ_LEAST_SERIES_VARIANCE);
        counts[lane] = taken ? (uint32_t)(int32_t)count : counts[lane];
        sum.excess[lane] = taken ? 1.0F : sum.excess[lane];
        unfinished |= kz_bits_of_float(sum.excess[lane]);
    }
    bool going = unfinished >> 31;
    KZ_UNROLL
    for (int from = KZ_SERIES_FROM; from < KZ_MOST_TERMS; from += KZ_TERMS_AT_ONCE)
        going = going && kz_add_terms(&sum, from, counts);
}

/* One copy serves every binomial, so that a step's code fits the instruction cache. */
KZ_RARE kz_lanes32 kz_invert_by_value(kz_float_lanes means, kz_float_lanes p, kz_lanes32 bits) {
    kz_lanes32 counts;
    kz_search_or_series(means.at, p.at, bits.at, counts.at);
    return counts;
}

KZ_RULE void kz_invert_lanes(const float means[KZ_LANES], const float p[KZ_LANES],
                             const uint32_t bits[KZ_LANES], uint32_t counts[KZ_LANES]) {
    kz_float_lanes all_means;
    kz_float_lanes all_p;
    kz_lanes32 all_bits;
    KZ_EACH_LANE (lane) {
        all_means.at[lane] = means[lane];
        all_p.at[lane] = p[lane];
        all_bits.at[lane] = bits[lane];
    }
    kz_lanes32 found = kz_invert_by_value(all_means, all_p, all_bits);
    KZ_EACH_LANE (lane)
        counts[lane] = found.at[lane];
}

/* With more trials, only an extreme word can make them all succeed. */
enum { KZ_FEW_TRIALS_LOG2 = 4 };

/* The sum from 0 is too coarse for the chance that all succeed, so p^n is tested directly. */
KZ_RULE void kz_test_all_succeed(const uint32_t trials[KZ_LANES], const kz_draws *draws,
                                 uint32_t counts[KZ_LANES]) {
    KZ_EACH_LANE (lane) {
        float base = draws->p[lane];
        float all = trials[lane] >> KZ_FEW_TRIALS_LOG2 ? 0.0F : 0x1p31F;
        KZ_UNROLL
        for (int bit = 0; bit < KZ_FEW_TRIALS_LOG2; bit++) {
            all = (trials[lane] & 1U << bit) != 0 ? kz_normal_product(all, base) : all;
            base = kz_normal_product(base, base);
        }
        counts[lane] = kz_float_of_word(~draws->bits[lane]) < all
                           ? trials[lane]
                           : kz_least(counts[lane], trials[lane] - 1);
    }
}

/* `counts` may be `trials`. */
KZ_RULE void kz_binomials(const kz_random *random, size_t cell, uint32_t purpose,
                          const uint32_t trials[KZ_LANES], const kz_chances *chances,
                          uint32_t counts[KZ_LANES]) {
    kz_draws draws;
    kz_draw_lanes(random, cell, purpose, trials, chances, &draws);
    float means[KZ_LANES];
    uint32_t high_variance[KZ_LANES];
    uint32_t slow = 0;
    KZ_EACH_LANE (lane) {
        means[lane] = (float)trials[lane] * draws.p[lane];
        high_variance[lane] = kz_variance_of(means[lane], draws.p[lane]) > KZ_MOST_SERIES_VARIANCE;
        slow |= high_variance[lane] | kz_is_extreme(draws.bits[lane]);
    }
    uint32_t rare[KZ_LANES];
    kz_invert_lanes(means, draws.p, draws.bits, rare);
    uint32_t nearly_all = 0;
    KZ_EACH_LANE (lane)
        nearly_all |= rare[lane] >= trials[lane] - 1;
    if (nearly_all)
        kz_test_all_succeed(trials, &draws, rare);
    if (kz_use_double_precision(random, slow))
        KZ_EACH_LANE (lane)
            if (high_variance[lane] || kz_is_extreme(draws.bits[lane]))
                rare[lane] =
                    !draws.need[lane]
                        ? 0
                        : kz_finish_binomial(*random, cell + lane, purpose, draws.bits[lane],
                                             trials[lane], draws.p[lane], high_variance[lane]);
    KZ_EACH_LANE (lane)
        counts[lane] = draws.flipped[lane] ? trials[lane] - rare[lane] : rare[lane];
}

/* A Poisson count is above 1 with a chance under mean^2 / 2, and above 0 with one over the mean
 * less that. In a kernel's thin tail, those bounds settle nearly every count above 0. */
KZ_RULE bool kz_surely_one(float mean, uint32_t bits) {
    float from_top = kz_float_of_word(~bits);
    float more = mean * mean * 0x1.01p30F;
    return (from_top > more) & (from_top < fmaf(mean, 0x1.fep30F, -more));
}

/* A uniform below 1 - mean surely gives 0. */
KZ_RULE bool kz_may_be_any(float mean, uint32_t bits) {
    return kz_float_of_word(~bits) <= mean * 0x1.01p31F;
}

/* Says whether any count may be above 0. */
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
        need[lane] &= kz_may_be_any(means[lane], bits[lane]);
        any |= need[lane];
    }
    if (!any)
        return false;
    uint32_t slow[KZ_LANES];
    uint32_t any_slow = 0;
    uint32_t any_unsure = 0;
    KZ_EACH_LANE (lane) {
        slow[lane] =
            need[lane] & ((means[lane] > KZ_MOST_SERIES_VARIANCE) | kz_is_extreme(bits[lane]));
        any_slow |= slow[lane];
        counts[lane] = need[lane] & kz_surely_one(means[lane], bits[lane]);
        need[lane] ^= counts[lane];
        any_unsure |= need[lane];
    }
    if (any_unsure) {
        const float rare[KZ_LANES] = {0};
        uint32_t summed[KZ_LANES];
        kz_search_or_series(means, rare, bits, summed);
        KZ_EACH_LANE (lane)
            counts[lane] = need[lane] ? summed[lane] : counts[lane];
    }
    if (kz_use_double_precision(random, any_slow))
        KZ_EACH_LANE_WITH (lane, slow)
            counts[lane] = kz_finish_poisson(*random, cell + lane, purpose, bits[lane], means[lane],
                                             means[lane] > KZ_MOST_SERIES_VARIANCE);
    return true;
}
