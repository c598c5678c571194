/* A GPU's approximate quantile must give kz_invert's count wherever it says that it is sure. It can
 * fail only near a word at which the count changes, so each such word is found by bisection. */
#include "support/testing.h"

#include "kernels/model/random/inversion.h"
#include "support/inputs.h"

/* CUDA's programming guide bounds lg2.approx by 2^-22 near 1 and by 2 ulp elsewhere, and
 * rsqrt.approx by 2 ulp. These are at least as large. */
#define LOG_ERROR 0x1p-22
#define ROOT_ERROR 0x1p-22

typedef struct {
    uint32_t trials[KZ_LANES];
    float means[KZ_LANES], p[KZ_LANES];
} draws;

static draws draws_of(uint32_t trials, double mean) {
    draws all;
    float p = trials == KZ_ENDLESS ? 0 : (float)fmin(mean / trials, 0.5);
    KZ_EACH_LANE (lane) {
        all.trials[lane] = trials;
        all.p[lane] = p;
        all.means[lane] = p > 0 ? (float)trials * p : (float)mean;
    }
    return all;
}

/* `errors` has a bit for the sign of each of the hardware's errors. */
static bool approximate(const draws *of, uint32_t bits, int errors, uint32_t *count) {
    float x = kz_centred_word(bits);
    if (!(fabsf(x) < KZ_APPROXIMATE_WITHIN))
        return false;
    double t = log2((double)fmaf(-x, x, 1.0F));
    t += (errors & 1 ? LOG_ERROR : -LOG_ERROR) * fmax(1, -t);
    double per_deviation = (1 + (errors & 2 ? ROOT_ERROR : -ROOT_ERROR)) /
                           sqrt((double)kz_variance_of(of->means[0], of->p[0]));
    bool sure =
        kz_approximate_quantile(of->means[0], of->p[0], x, (float)t, (float)per_deviation, count);
    bool none = kz_surely_none(of->means[0], x);
    *count = none ? 0 : *count;
    return sure || none;
}

/* Gives the number of words for which it was sure. */
static int compare(const draws *of, const uint32_t bits[KZ_LANES]) {
    uint32_t exact[KZ_LANES];
    kz_invert_lanes(of->trials, of->means, of->p, bits, exact);
    int sure = 0;
    KZ_EACH_LANE (lane)
        for (int errors = 0; errors < 4; errors++) {
            uint32_t count = 0;
            if (!approximate(of, bits[lane], errors, &count))
                continue;
            sure += errors == 0;
            if (count != exact[lane])
                fail_msg("%u trials with a mean of %.9g give %u at %u, not %u", of->trials[0],
                         of->means[0], count, bits[lane], exact[lane]);
        }
    return sure;
}

/* Checks both sides of the steps to KZ_LANES counts around the mean, and words all over the range.
 */
static void check(uint32_t trials, double mean) {
    draws of = draws_of(trials, mean);
    double reach = 3.6 * sqrt((double)kz_variance_of(of.means[0], of.p[0])) + 3;
    double least = fmax(1, floor(of.means[0] - reach));
    double stride = fmax(1, 2 * reach / KZ_LANES);
    uint32_t below[KZ_LANES] = {0};
    uint32_t bits[KZ_LANES];
    uint32_t counts[KZ_LANES];
    for (uint32_t bit = 1U << 31; bit; bit /= 2) {
        KZ_EACH_LANE (lane)
            bits[lane] = below[lane] + bit;
        kz_invert_lanes(of.trials, of.means, of.p, bits, counts);
        KZ_EACH_LANE (lane)
            if (bits[lane] < KZ_EXTREME || counts[lane] < least + floor(lane * stride))
                below[lane] = bits[lane];
    }
    compare(&of, below);
    KZ_EACH_LANE (lane)
        bits[lane] = below[lane] + 1;
    compare(&of, bits);
    KZ_EACH_LANE (lane) {
        uint32_t from_end = (uint32_t)exp2(20.4 + (lane >> 1) / 3.0);
        bits[lane] = lane % 2 ? from_end : ~from_end;
    }
    compare(&of, bits);
}

enum { STEPS_PER_DECADE = 24 };

static void it_agrees_wherever_it_is_sure(void **state) {
    (void)state;
    for (uint64_t trials = 1; trials < 4 * (uint64_t)KZ_ENDLESS; trials += trials < 24 ? 1
                                                                           : trials < 1000
                                                                               ? trials / 4
                                                                               : 2 * trials) {
        uint32_t capped = trials < KZ_ENDLESS ? (uint32_t)trials : KZ_ENDLESS;
        double least = 0.003 * (1 + (double)(trials % 7) / 70);
        int steps = (int)(STEPS_PER_DECADE * log10(fmin(2e7, 0.6 * capped) / least));
        for (int step = 0; step <= steps; step++)
            check(capped, least * pow(10, (double)step / STEPS_PER_DECADE));
    }
}

static void it_is_mostly_sure(void **state) {
    (void)state;
    enum { SETS = 64 };
    const struct {
        uint32_t trials;
        double mean, share;
    } cases[] = {{5, 0.01, 0.98}, {20, 1, 0.9}, {80, 20, 0.99}, {KZ_ENDLESS, 5000, 0.98}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        draws of = draws_of(cases[i].trials, cases[i].mean);
        int sure = 0;
        for (uint32_t set = 0; set < SETS; set++) {
            uint32_t bits[KZ_LANES];
            KZ_EACH_LANE (lane)
                bits[lane] = (set * KZ_LANES + (uint32_t)lane) * 0x9E3779B9U;
            sure += compare(&of, bits);
        }
        assert_true(sure > cases[i].share * SETS * KZ_LANES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_wherever_it_is_sure),
        cmocka_unit_test(it_is_mostly_sure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
