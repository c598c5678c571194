/* Samplers for KZ_LANES cells at once, from one word each. The few draws that need more are
 * finished one at a time, in double precision. */
#pragma once

#include "kernels/model/random/inversion.h"
#include "kernels/model/random/tail_inversion.h"

/* Whether to call a double-precision sampler. With `random->unfinished`, only records the need. */
KZ_RULE bool kz_use_double_precision(const kz_random *random, bool wanted) {
    if (random->unfinished)
        *random->unfinished |= wanted;
    return KZ_UNLIKELY(wanted && !random->unfinished);
}

/* These take `random` by value, so that a caller's own copy can stay in registers. */
KZ_RARE uint32_t kz_finish_bernoulli(kz_random random, size_t cell, uint32_t purpose,
                                     uint32_t first, float p) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    if (!random.xorwow)
        first ^= kz_bits(&stream) >> 16;
    return kz_uniform_of(first, kz_bits(&stream)) < p;
}

/* Where the other words are sampled by inversion, the extreme ones must be too. */
KZ_RULE uint32_t kz_finish_draw(kz_stream stream, uint32_t first, uint32_t trials, float mean,
                                float p) {
    float variance = kz_variance_of(mean, p);
    bool poisson = !(p > 0.0F);
    if (!(variance <= KZ_MOST_SERIES_VARIANCE))
        return poisson ? kz_poisson_from(first, &stream, mean)
                       : kz_binomial_from(first, &stream, trials, p);
    if (variance > KZ_LEAST_TAIL_VARIANCE)
        return kz_invert_tail(first, &stream, trials, poisson ? mean : (double)trials * p, p);
    return poisson ? kz_invert_poisson(first, &stream, mean)
                   : kz_invert_binomial(first, &stream, trials, p);
}

/* Draws of which some are undecided. They go through memory, since arguments would keep registers
 * from a GPU's common path. */
typedef struct {
    kz_random random;
    size_t cell;
    uint32_t purpose;
    kz_lanes32 trials, flipped, bits, counts;
    kz_float_lanes means, p;
} kz_undecided_draws;

KZ_RULE uint32_t kz_unflipped(uint32_t count, uint32_t trials, uint32_t flipped) {
    return flipped ? trials - count : count;
}

KZ_RARE void kz_finish_draws(kz_undecided_draws *draws) {
    KZ_NO_UNROLL
    for (size_t lane = 0; lane < KZ_LANES; lane++) {
        uint32_t *count = &draws->counts.at[lane];
        if (*count == KZ_UNDECIDED)
            *count =
                kz_finish_draw(kz_stream_of(&draws->random, draws->cell + lane, draws->purpose),
                               draws->bits.at[lane], draws->trials.at[lane], draws->means.at[lane],
                               draws->p.at[lane]);
        *count = kz_unflipped(*count, draws->trials.at[lane], draws->flipped.at[lane]);
    }
}

/* kz_invert_lanes, with nothing left undecided. A `flipped` lane gets its trials less that count.
 * `counts` may be `trials`. */
KZ_RULE void kz_counts_of_words(const kz_random *random, size_t cell, uint32_t purpose,
                                const uint32_t trials[KZ_LANES], const float means[KZ_LANES],
                                const float p[KZ_LANES], const uint32_t flipped[KZ_LANES],
                                const uint32_t bits[KZ_LANES], uint32_t counts[KZ_LANES]) {
    uint32_t found[KZ_LANES];
    kz_invert_lanes(trials, means, p, bits, found);
    uint32_t all = 0;
    KZ_EACH_LANE (lane)
        all |= found[lane];
    if (!kz_use_double_precision(random, all == KZ_UNDECIDED)) {
        KZ_EACH_LANE (lane)
            counts[lane] = kz_unflipped(found[lane], trials[lane], flipped[lane]);
        return;
    }
    kz_undecided_draws draws = {*random,
                                cell,
                                purpose,
                                kz_whole_lanes(trials),
                                kz_whole_lanes(flipped),
                                kz_whole_lanes(bits),
                                kz_whole_lanes(found),
                                kz_whole_floats(means),
                                kz_whole_floats(p)};
    kz_finish_draws(&draws);
    KZ_EACH_LANE (lane)
        counts[lane] = draws.counts.at[lane];
}

/* The chance of the less likely outcome. */
KZ_RULE float kz_rarer(const kz_chances *chances, int lane) {
    float p = chances->yes[lane] > chances->no[lane] ? chances->no[lane] : chances->yes[lane];
    return p > 0.0F ? p : 0.0F;
}

/* All ones where that outcome is "no". */
KZ_RULE uint32_t kz_flipped(const kz_chances *chances, int lane) {
    return chances->yes[lane] > chances->no[lane] ? UINT32_MAX : 0;
}

/* Each lane keeps its count with its chance, or else becomes 0. Half a word decides that, unless it
 * equals the chance's first 16 bits. */
KZ_RULE void kz_all_or_none(const kz_random *random, size_t cell, uint32_t purpose,
                            const kz_chances *chances, uint32_t counts[KZ_LANES]) {
    float p[KZ_LANES];
    uint32_t need[KZ_LANES];
    uint32_t bits[KZ_LANES];
    uint32_t rare[KZ_LANES];
    uint32_t tied[KZ_LANES];
    KZ_EACH_LANE (lane) {
        p[lane] = kz_rarer(chances, lane);
        need[lane] = (counts[lane] > 0) & (p[lane] > 0.0F);
    }
    kz_first_halves(random, cell, purpose, need, bits);
    KZ_EACH_LANE (lane) {
        bits[lane] ^= kz_flipped(chances, lane);
        int32_t half = (int32_t)(bits[lane] >> 16);
        int32_t border = (int32_t)(p[lane] * 0x1p16F);
        rare[lane] = half < border;
        tied[lane] = need[lane] & (half == border);
    }
    if (kz_use_double_precision(random, kz_any(tied)))
        KZ_EACH_LANE_WITH (lane, tied)
            rare[lane] = kz_finish_bernoulli(*random, cell + lane, purpose, bits[lane], p[lane]);
    KZ_EACH_LANE (lane)
        counts[lane] = rare[lane] != (kz_flipped(chances, (int)lane) & 1) ? counts[lane] : 0;
}

/* kz_binomials, for a pass that calls it in few places. Each lane counts its less likely outcome.
 */
KZ_RULE void kz_inline_binomials(const kz_random *random, size_t cell, uint32_t purpose,
                                 const uint32_t trials[KZ_LANES], const kz_chances *chances,
                                 uint32_t counts[KZ_LANES]) {
    float p[KZ_LANES];
    float means[KZ_LANES];
    uint32_t need[KZ_LANES];
    uint32_t flipped[KZ_LANES];
    KZ_EACH_LANE (lane) {
        p[lane] = kz_rarer(chances, lane);
        means[lane] = (float)trials[lane] * p[lane];
        need[lane] = kz_bits_of_float(means[lane]);
        flipped[lane] = kz_flipped(chances, lane);
    }
    if (!kz_any(need)) {
        KZ_EACH_LANE (lane)
            counts[lane] = trials[lane] & flipped[lane];
        return;
    }
    uint32_t bits[KZ_LANES];
    kz_first_bits(random, cell, purpose, need, bits);
    KZ_EACH_LANE (lane)
        bits[lane] ^= flipped[lane];
    kz_counts_of_words(random, cell, purpose, trials, means, p, flipped, bits, counts);
}

#ifdef __CUDACC__
/* With a copy for each call, a pass of several stages would not fit the instruction cache. */
KZ_RARE kz_lanes32 kz_binomials_by_value(kz_random random, size_t cell, uint32_t purpose,
                                         kz_lanes32 trials, kz_chances chances) {
    random.unfinished = NULL;
    kz_inline_binomials(&random, cell, purpose, trials.at, &chances, trials.at);
    return trials;
}
#endif

/* `counts` may be `trials`. */
KZ_LARGE_RULE void kz_binomials(const kz_random *random, size_t cell, uint32_t purpose,
                                const uint32_t trials[KZ_LANES], const kz_chances *chances,
                                uint32_t counts[KZ_LANES]) {
#ifdef __CUDACC__
    if (!random->unfinished) {
        kz_lanes32 drawn =
            kz_binomials_by_value(*random, cell, purpose, kz_whole_lanes(trials), *chances);
        KZ_EACH_LANE (lane)
            counts[lane] = drawn.at[lane];
        return;
    }
#endif
    kz_inline_binomials(random, cell, purpose, trials, chances, counts);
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
    float unsure[KZ_LANES];
    uint32_t any_unsure = 0;
    KZ_EACH_LANE (lane) {
        counts[lane] =
            need[lane] & kz_surely_one(means[lane], bits[lane]) & !kz_is_extreme(bits[lane]);
        need[lane] ^= counts[lane];
        unsure[lane] = need[lane] ? means[lane] : 0.0F;
        any_unsure |= need[lane];
    }
    if (!any_unsure)
        return true;
    const float p[KZ_LANES] = {0};
    const uint32_t flipped[KZ_LANES] = {0};
    uint32_t trials[KZ_LANES];
    uint32_t inverted[KZ_LANES];
    KZ_EACH_LANE (lane)
        trials[lane] = KZ_ENDLESS;
    kz_counts_of_words(random, cell, purpose, trials, unsure, p, flipped, bits, inverted);
    KZ_EACH_LANE (lane)
        counts[lane] += inverted[lane];
    return true;
}
