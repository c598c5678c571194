/* From random words to binomial or Poisson counts, by inverting their distribution functions: by
 * sequential search for small counts, and by the series of quantiles.h for the others. */
#pragma once

#include "kernels/model/core/plane.h"
#include "kernels/model/random/approximate_quantile.h"

/* Words this close to either end take more bits and double precision. */
#define KZ_EXTREME 0x10000U

KZ_RULE bool kz_is_extreme(uint32_t bits) {
    return bits + KZ_EXTREME < 2 * KZ_EXTREME;
}

/* The trials of a Poisson draw, and the count of a draw that needs more than one word. */
#define KZ_ENDLESS UINT32_MAX
#define KZ_UNDECIDED UINT32_MAX

/* A CPU inverts all its lanes together. A GPU takes one at a time, as it needs this for few. */
#ifdef __CUDACC__
enum { KZ_INVERTED_LANES = 1 };
#else
enum { KZ_INVERTED_LANES = KZ_LANES };
#endif
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `lane` is declared. */
#define KZ_EACH_INVERTED(lane) for (int lane = 0; (lane) < KZ_INVERTED_LANES; (lane)++)

/* A product that stays clear of the subnormal floats, which some processors are very slow at. */
KZ_RULE float kz_normal_product(float a, float b) {
    return fmaf(a, b, 0x1p-100F);
}

/* Inversion by sequential search from 0. `excess` is the cumulative probability less the uniform,
 * and the search ends when it is positive. */
typedef struct {
    float odds[KZ_INVERTED_LANES], top[KZ_INVERTED_LANES];
    float term[KZ_INVERTED_LANES], excess[KZ_INVERTED_LANES];
} kz_sequential_search;

/* Where the series is not used, only an extreme word needs more than KZ_MOST_TERMS. From
 * KZ_SERIES_ONLY_MEAN on, only such a word gives less than KZ_SERIES_FROM. */
enum { KZ_TERMS_AT_ONCE = 4, KZ_MOST_TERMS = 20 };
#define KZ_SERIES_ONLY_MEAN 27.0F

/* All lanes add their k-th term together, so 1 / (k + 1) is shared. Says if any must go on. */
KZ_RULE bool kz_add_terms(kz_sequential_search *sum, int from, uint32_t *counts) {
    uint32_t unfinished = 0;
    KZ_EACH_INVERTED(lane) {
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

/* Searches below KZ_SERIES_FROM. Says if any lane must go on. */
KZ_RULE bool kz_search_first_counts(kz_sequential_search *sum, const float *means, const float *p,
                                    const uint32_t *bits, uint32_t *counts) {
    KZ_EACH_INVERTED(lane) {
        float inverse = kz_reciprocal(1.0F - p[lane]);
        sum->odds[lane] = p[lane] * inverse;
        sum->top[lane] = fmaf(means[lane], inverse, sum->odds[lane]);
        sum->term[lane] = kz_chance_of_none(means[lane], p[lane]);
        sum->excess[lane] = kz_float_of_word(bits[lane]) * -0x1p-31F;
        counts[lane] = 0;
    }
    KZ_UNROLL
    for (int from = 0; from < KZ_SERIES_FROM; from += KZ_TERMS_AT_ONCE)
        if (!kz_add_terms(sum, from, counts))
            return false;
    return true;
}

/* The count means nothing if the word is extreme or the variance above KZ_MOST_FLOAT_VARIANCE. */
KZ_RULE void kz_search_or_series(const float *means, const float *p, const uint32_t *bits,
                                 uint32_t *counts) {
    kz_sequential_search sum;
    uint32_t any_small = 0;
    KZ_EACH_INVERTED(lane)
    any_small |= means[lane] < KZ_SERIES_ONLY_MEAN;
    if (!any_small) {
        KZ_EACH_INVERTED(lane) {
            sum.excess[lane] = -1.0F;
            sum.odds[lane] = sum.top[lane] = sum.term[lane] = 0.0F;
            counts[lane] = 0;
        }
    } else if (!kz_search_first_counts(&sum, means, p, bits, counts)) {
        return;
    }
    uint32_t unfinished = 0;
    KZ_EACH_INVERTED(lane) {
        float variance = kz_variance_of(means[lane], p[lane]);
        float w = kz_normal_quantile(kz_centred_word(bits[lane]));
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

/* With more trials, only an extreme word can make them all succeed. */
enum { KZ_FEW_TRIALS_LOG2 = 4 };

/* The sum from 0 is too coarse for the chance that all succeed, so p^n is tested directly. */
KZ_RULE void kz_test_all_succeed(const uint32_t *trials, const float *p, const uint32_t *bits,
                                 uint32_t *counts) {
    KZ_EACH_INVERTED(lane) {
        float base = p[lane];
        float all = trials[lane] >> KZ_FEW_TRIALS_LOG2 ? 0.0F : 0x1p31F;
        KZ_UNROLL
        for (int bit = 0; bit < KZ_FEW_TRIALS_LOG2; bit++) {
            all = (trials[lane] & 1U << bit) != 0 ? kz_normal_product(all, base) : all;
            base = kz_normal_product(base, base);
        }
        uint32_t tested = kz_float_of_word(~bits[lane]) < all
                              ? trials[lane]
                              : kz_least(counts[lane], trials[lane] - 1);
        counts[lane] = counts[lane] >= trials[lane] - 1 ? tested : counts[lane];
    }
}

KZ_RULE void kz_invert_wide(const uint32_t *trials, const float *means, const float *p,
                            const uint32_t *bits, uint32_t *counts) {
    KZ_EACH_INVERTED(lane) {
        float variance = kz_variance_of(means[lane], p[lane]);
        bool wide = (variance > KZ_MOST_FLOAT_VARIANCE) & (variance <= KZ_MOST_SERIES_VARIANCE);
        double mean = p[lane] > 0.0F ? (double)trials[lane] * p[lane] : means[lane];
        double count = kz_wide_series_quantile(wide ? mean : 1e4, p[lane], bits[lane]);
        counts[lane] = wide ? (uint32_t)(int32_t)count : counts[lane];
    }
}

/* Each of KZ_INVERTED_LANES counts, or KZ_UNDECIDED. `p` is at most 1/2, and 0 for a Poisson draw.
 */
KZ_RULE void kz_invert(const uint32_t *trials, const float *means, const float *p,
                       const uint32_t *bits, uint32_t *counts) {
    kz_search_or_series(means, p, bits, counts);
    uint32_t nearly_all = 0;
    uint32_t unusual = 0;
    KZ_EACH_INVERTED(lane) {
        nearly_all |= counts[lane] >= trials[lane] - 1;
        unusual |= (means[lane] > KZ_MOST_FLOAT_VARIANCE) | kz_is_extreme(bits[lane]);
    }
    if (KZ_UNLIKELY(nearly_all))
        kz_test_all_succeed(trials, p, bits, counts);
    if (!KZ_UNLIKELY(unusual))
        return;
    uint32_t any_wide = 0;
    KZ_EACH_INVERTED(lane)
    any_wide |= means[lane] > KZ_MOST_FLOAT_VARIANCE;
    if (any_wide)
        kz_invert_wide(trials, means, p, bits, counts);
    KZ_EACH_INVERTED(lane) {
        bool decided = (kz_variance_of(means[lane], p[lane]) <= KZ_MOST_SERIES_VARIANCE) &
                       !kz_is_extreme(bits[lane]);
        counts[lane] = !(means[lane] > 0.0F) ? 0 : decided ? counts[lane] : KZ_UNDECIDED;
    }
}

#ifdef __CUDACC__

/* The first lane in `mask`. A run-time index would move the lanes from registers to memory. */
template <class Value> KZ_RULE Value kz_pick_lane(const Value (&lanes)[KZ_LANES], unsigned mask) {
    Value value = lanes[KZ_LANES - 1];
    KZ_UNROLL
    for (int lane = KZ_LANES - 2; lane >= 0; lane--) {
        Value own = lanes[lane];
        value = mask >> lane & 1 ? own : value;
    }
    return value;
}

/* One copy serves every draw, so that a step's code fits the instruction cache. */
KZ_RARE kz_lanes32 kz_invert_by_value(kz_lanes32 trials, kz_float_lanes means, kz_float_lanes p,
                                      kz_lanes32 bits) {
    kz_lanes32 counts;
    unsigned unsure = 0;
    KZ_EACH_LANE (lane) {
        float x = kz_centred_word(bits.at[lane]);
        float t = fmaf(-x, x, 1.0F);
        float per_deviation = kz_variance_of(means.at[lane], p.at[lane]);
        asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(t));
        asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(per_deviation));
        uint32_t count;
        bool sure =
            kz_approximate_quantile(means.at[lane], p.at[lane], x, t, per_deviation, &count);
        bool none = kz_surely_none(means.at[lane], x);
        counts.at[lane] = none ? 0 : count;
        unsure |= unsigned(!((sure | none) & (fabsf(x) < KZ_APPROXIMATE_WITHIN))) << lane;
    }
    for (; unsure; unsure &= unsure - 1) {
        uint32_t own_trials = kz_pick_lane(trials.at, unsure);
        float own_mean = kz_pick_lane(means.at, unsure);
        float own_p = kz_pick_lane(p.at, unsure);
        uint32_t own_bits = kz_pick_lane(bits.at, unsure);
        uint32_t count;
        kz_invert(&own_trials, &own_mean, &own_p, &own_bits, &count);
        KZ_EACH_LANE (lane)
            counts.at[lane] = (unsure & -unsure) == 1U << lane ? count : counts.at[lane];
    }
    return counts;
}

KZ_RULE void kz_invert_lanes(const uint32_t trials[KZ_LANES], const float means[KZ_LANES],
                             const float p[KZ_LANES], const uint32_t bits[KZ_LANES],
                             uint32_t counts[KZ_LANES]) {
    kz_lanes32 found = kz_invert_by_value(kz_whole_lanes(trials), kz_whole_floats(means),
                                          kz_whole_floats(p), kz_whole_lanes(bits));
    KZ_EACH_LANE (lane)
        counts[lane] = found.at[lane];
}

#else

KZ_RARE void kz_invert_lanes(const uint32_t *__restrict trials, const float *__restrict means,
                             const float *__restrict p, const uint32_t *__restrict bits,
                             uint32_t *__restrict counts) {
    kz_invert(trials, means, p, bits, counts);
}

#endif
