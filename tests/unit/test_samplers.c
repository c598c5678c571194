/* Samples under Philox against their distributions, by the chi-square test. Each test fails a
 * correct sampler with a chance of 1e-6. */
#include "support/testing.h"

#include "base/numerics.h"
#include "support/inputs.h"
#include "support/laws.h"

#define FALSE_ALARM 1e-6

enum { DRAWS = 1 << 18, BINS = 200, FEWEST_EXPECTED = 200 };

/* The chance of a misfit this large, if the draws followed `exact`. */
static double fit(const law *drawn, const law *exact) {
    double reach = 7 * law_deviation(exact) + 10;
    uint32_t least = (uint32_t)fmax(0, law_mean(exact) - reach);
    uint32_t width = (uint32_t)(2 * reach / BINS) + 1;
    double observed[BINS] = {0};
    kz_random random = {.seed = 7, .replicate = drawn->trials % 1000, .step = 1};
    for (size_t first = 0; first < DRAWS; first += KZ_LANES) {
        uint32_t counts[KZ_LANES];
        law_draw(drawn, &random, first, KZ_LANES, counts);
        KZ_EACH_LANE (lane) {
            assert_in_range((counts[lane] - least) / width, 0, BINS - 1);
            observed[(counts[lane] - least) / width]++;
        }
    }
    double misfit = 0;
    double seen = 0;
    double expected = 0;
    double left = DRAWS;
    int classes = 0;
    for (uint32_t bin = 0; bin < BINS; bin++) {
        seen += observed[bin];
        for (uint32_t count = 0; count < width; count++)
            expected += DRAWS * law_chance(exact, least + bin * width + count);
        if (bin == BINS - 1 || fmin(expected, left - expected) >= FEWEST_EXPECTED) {
            misfit += (seen - expected) * (seen - expected) / expected;
            classes++;
            left -= expected;
            seen = expected = 0;
        }
    }
    assert_true(classes > 1);
    return kz_gamma_tail((classes - 1) / 2.0, misfit / 2);
}

static void check(law of, size_t tests) {
    double chance = fit(&of, &of);
    if (!(chance > FALSE_ALARM / (double)tests))
        fail_msg("%s fits with a chance of %g", law_name(&of), chance);
}

static void binomials(void **state) {
    (void)state;
    const struct {
        uint32_t trials;
        double rare;
    } cases[] = {{1, 0.3},   {7, 0.5},    {20, 0.03},  {100, 0.45},        {127, 0.2},
                 {128, 0.2}, {254, 0.41}, {5000, 0.3}, {4000000000, 1e-9}, {100000000, 0.37}};
    size_t tests = 2 * COUNT_OF(cases);
    for (size_t i = 0; i < tests; i++)
        check(binomial_law(cases[i / 2].trials, cases[i / 2].rare, i % 3 == 0, i % 2), tests);
}

/* The small chances need the bits after the first 16, and neighbours must not share theirs. */
static void all_or_none(void **state) {
    (void)state;
    const double chances[] = {0.3, 0.4 / 65536, 1.7 / 65536};
    enum { CELLS = 1 << 24 };
    for (size_t i = 0; i < COUNT_OF(chances); i++) {
        law of = binomial_law(1, chances[i], i % 2, true);
        of.family = ALL_OR_NONE;
        double rare = 0;
        double pairs = 0;
        for (size_t first = 0; first < CELLS; first += KZ_LANES) {
            uint32_t counts[KZ_LANES];
            law_draw(&of, &(kz_random){.seed = 7}, first, KZ_LANES, counts);
            KZ_EACH_LANE (lane)
                rare += counts[lane] != i % 2;
            pairs += counts[0] != i % 2 && counts[1 + first / KZ_LANES % 8] != i % 2;
        }
        double expected = CELLS * chances[i];
        assert_near(rare, expected, 5 * sqrt(expected));
        expected *= chances[i] / KZ_LANES;
        assert_near(pairs, expected, 5 * sqrt(expected) + 1);
    }
}

static void poissons(void **state) {
    (void)state;
    const double means[] = {0.01, 0.9, 4, 29.9, 30, 700, 1e8};
    size_t tests = 2 * COUNT_OF(means);
    for (size_t i = 0; i < tests; i++)
        check(poisson_law(means[i / 2], i % 2), tests);
}

/* From a search alone, through several rounds of binomials, to groups too large for lanes.
 */
static void groups_that_share_room(void **state) {
    (void)state;
    const uint32_t cases[][3] = {{1, 1, 1},
                                 {5, 3, 40},
                                 {16, 30, 25},
                                 {17, 30, 25},
                                 {45, 30, 25},
                                 {100, 140, 20},
                                 {900, 500, 2000},
                                 {4000000, 3000000, 2000000},
                                 {60000000, 5, 130000000},
                                 {200, 2000000000, 4000000000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check((law){HYPERGEOMETRIC, true, cases[i][0], .ours = cases[i][1], .others = cases[i][2]},
              COUNT_OF(cases));
}

static void a_certain_outcome_has_no_exception_and_draws_nothing(void **state) {
    (void)state;
    uint32_t planes[KZ_XORWOW_WORDS * KZ_LANES] = {0};
    const uint32_t untouched[KZ_XORWOW_WORDS * KZ_LANES] = {0};
    for (int by_lanes = 0; by_lanes < 2; by_lanes++) {
        const law laws[] = {
            binomial_law(0, 0.5, false, by_lanes), binomial_law(1, 0, true, by_lanes),
            binomial_law(50, 0, false, by_lanes),  binomial_law(50, 0, true, by_lanes),
            binomial_law(999, 0, true, by_lanes),  poisson_law(0, by_lanes),
        };
        for (size_t i = 0; i < COUNT_OF(laws); i++) {
            uint32_t counts[KZ_LANES];
            law_draw(&laws[i], &(kz_random){.xorwow = planes, .plane_cells = KZ_LANES}, 0, KZ_LANES,
                     counts);
            KZ_EACH_LANE (lane)
                assert_int_equal(counts[lane], (uint32_t)law_mean(&laws[i]));
            assert_memory_equal(planes, untouched, sizeof planes);
        }
    }
}

static void a_mean_off_by_one_percent_is_noticed(void **state) {
    (void)state;
    law drawn = poisson_law(4, true);
    law other = poisson_law(4.04, true);
    assert_true(fit(&drawn, &other) < FALSE_ALARM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binomials),
        cmocka_unit_test(all_or_none),
        cmocka_unit_test(poissons),
        cmocka_unit_test(groups_that_share_room),
        cmocka_unit_test(a_certain_outcome_has_no_exception_and_draws_nothing),
        cmocka_unit_test(a_mean_off_by_one_percent_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
