/* No affordable sample shows an error of 1e-5. So these tests choose the words that a sampler gets,
 * by setting XORWOW's state, and measure the share of all words that leads to each count. Nothing
 * here is random. */
#include "support/testing.h"

#include "support/inputs.h"
#include "support/laws.h"

#define TOTAL_VARIATION 1e-5
#define ENDS_RELATIVE 1e-4
#define ENDS_DOWN_TO 1e-12

enum { WEYL_STEP = 362437, REGISTER_WORDS = KZ_XORWOW_WORDS - 1 };

/* The x for which x ^ (x >> 2) = t and t ^ (t << 1) = mixed. */
static uint32_t unmix(uint32_t mixed) {
    for (int shift = 1; shift < 32; shift *= 2)
        mixed ^= mixed << shift;
    for (int shift = 2; shift < 32; shift *= 2)
        mixed ^= mixed >> shift;
    return mixed;
}

/* The lane's next words will be the two halves of `uniform`, then `third`. */
static void set_next_words(uint32_t planes[KZ_XORWOW_WORDS][KZ_LANES], int lane, uint64_t uniform,
                           uint32_t third) {
    const uint32_t words[REGISTER_WORDS] = {(uint32_t)(uniform >> 32), (uint32_t)uniform, third,
                                            0x6A09E667, 0x7B67AE85};
    uint32_t sequence[2 * REGISTER_WORDS];
    for (uint32_t i = 0; i < REGISTER_WORDS; i++)
        sequence[REGISTER_WORDS + i] = words[i] - (i + 1) * WEYL_STEP;
    for (int i = REGISTER_WORDS - 1; i >= 0; i--) {
        uint32_t newest = sequence[i + REGISTER_WORDS - 1];
        sequence[i] = unmix(sequence[i + REGISTER_WORDS] ^ newest ^ newest << 4);
        planes[i][lane] = sequence[i];
    }
    planes[REGISTER_WORDS][lane] = 0;
}

/* Samplers that invert: the count is a step function of a 64-bit uniform. */

enum { MOST_COUNTS = 1 << 16, MOST_SPANS = 8192, MOST_ROUNDS = 200000 };

typedef struct {
    uint64_t from, to;
    uint32_t first, last; /* the counts at both ends */
} span;

static void draw_at(const law *of, const uint64_t *uniforms, int cells, uint32_t counts[KZ_LANES]) {
    uint32_t planes[KZ_XORWOW_WORDS][KZ_LANES] = {{0}};
    /* To count failures, a sampler inverts its first word, but not its second. */
    uint64_t turn = of->yes > of->no ? UINT32_MAX : 0;
    for (int lane = 0; lane < cells; lane++)
        set_next_words(planes, lane, uniforms[lane] ^ turn, 1U << 31);
    law_draw(of, &(kz_random){.xorwow = planes[0], .plane_cells = KZ_LANES}, 0, cells, counts);
}

/* Spans are judged against their distance from the nearer end, where the rare counts lie. */
static bool is_narrower(span part, int halvings) {
    uint64_t from_end = part.from < ~part.to ? part.from : ~part.to;
    return part.to - part.from <= (from_end >> halvings) + 1;
}

static uint32_t least_count(const law *of) {
    return (uint32_t)fmax(0, law_mean(of) - MOST_COUNTS / 2.0);
}

/* Halves every span until both its ends give one count. `chances` start at the least count. */
static void measure_inversion(const law *of, double chances[MOST_COUNTS]) {
    static span open[MOST_SPANS];
    memset(chances, 0, MOST_COUNTS * sizeof *chances);
    uint32_t counts[KZ_LANES];
    draw_at(of, (uint64_t[]){0, UINT64_MAX}, 2, counts);
    open[0] = (span){0, UINT64_MAX, counts[0], counts[1]};
    for (int waiting = 1, round = 0; waiting > 0; round++) {
        if (round == MOST_ROUNDS)
            fail_msg("%s is no step function of its first two words", law_name(of));
        span halved[KZ_LANES];
        uint64_t middles[KZ_LANES];
        int cells = 0;
        while (waiting > 0 && cells < KZ_LANES) {
            span part = open[--waiting];
            if (is_narrower(part, part.first == part.last ? 0 : 26)) {
                assert_in_range(part.first - least_count(of), 0, MOST_COUNTS - 1);
                chances[part.first - least_count(of)] += (double)(part.to - part.from) * 0x1p-64;
            } else {
                halved[cells] = part;
                middles[cells++] = part.from + (part.to - part.from) / 2;
            }
        }
        draw_at(of, middles, cells, counts);
        assert_true(waiting + 2 * cells <= MOST_SPANS);
        for (int i = 0; i < cells; i++) {
            open[waiting++] = (span){halved[i].from, middles[i], halved[i].first, counts[i]};
            open[waiting++] = (span){middles[i], halved[i].to, counts[i], halved[i].last};
        }
    }
}

typedef struct {
    double variation; /* total */
    double ends;      /* the larger relative error in the chances of none and of all */
} errors;

static errors inversion_errors(const law *drawn, const law *exact) {
    static double chances[MOST_COUNTS];
    measure_inversion(drawn, chances);
    errors found = {0, 0};
    double covered = 0;
    for (uint32_t i = 0; i < MOST_COUNTS; i++) {
        uint32_t count = least_count(drawn) + i;
        bool end = count == 0 || (count == exact->trials && exact->family != POISSON);
        if (!end && chances[i] == 0)
            continue;
        double chance = law_chance(exact, count);
        covered += chance;
        found.variation += fabs(chances[i] - chance) / 2;
        if (end && chance >= 0.999 * ENDS_DOWN_TO)
            found.ends = fmax(found.ends, fabs(chances[i] / chance - 1));
    }
    found.variation += fabs(1 - covered) / 2;
    return found;
}

static errors worst;

static void require(const law *of, errors found) {
    if (!(found.variation <= TOTAL_VARIATION && found.ends <= ENDS_RELATIVE))
        fail_msg("%s is off by %g in total variation, and its ends by %g of themselves",
                 law_name(of), found.variation, found.ends);
    worst = (errors){fmax(worst.variation, found.variation), fmax(worst.ends, found.ends)};
}

static void check_inversion(law of) {
    require(&of, inversion_errors(&of, &of));
}

static void binomials_of_few_trials(void **state) {
    (void)state;
    const uint32_t sizes[] = {1, 2, 3, 7, 15, 16, 20, 39, 64, 100, 127};
    const double chances[] = {1e-12, 1e-8, 3e-5, 1e-3, 0.0317, 0.1, 0.19, 0.26, 0.37, 0.4999, 0.5};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t j = 0; j < COUNT_OF(chances); j++) {
            bool mostly = (i + j) % 2;
            check_inversion(binomial_law(sizes[i], chances[j], mostly, true));
            if (sizes[i] * chances[j] < 25)
                check_inversion(binomial_law(sizes[i], chances[j], !mostly, false));
        }
}

static void binomials_of_many_trials_and_a_small_mean(void **state) {
    (void)state;
    const uint32_t sizes[] = {128, 255, 65535, 4000000000};
    const double means[] = {1e-6, 0.3, 5, 24};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t j = 0; j < COUNT_OF(means); j++)
            for (int way = 0; way < 4; way++)
                check_inversion(binomial_law(sizes[i], means[j] / sizes[i], way & 1, way & 2));
}

/* On both sides of where the series takes over from the sum, and up to where it gives way. */
static void variances_that_the_series_serves(void **state) {
    (void)state;
    const double variances[] = {3.2, 3.99, 4.01, 4.4, 5,   6.5, 9,
                                15,  26.9, 27.1, 110, 198, 202, 1990};
    const double chances[] = {1e-6, 0.04, 0.11, 0.2, 0.29, 0.41, 0.5};
    for (size_t i = 0; i < COUNT_OF(variances); i++) {
        check_inversion(poisson_law(variances[i], true));
        for (size_t j = 0; j < COUNT_OF(chances); j++) {
            double trials = ceil(variances[i] / (chances[j] * (1 - chances[j])));
            double p = (1 - sqrt(fmax(1 - 4 * variances[i] / trials, 0))) / 2;
            check_inversion(binomial_law((uint32_t)trials, p, (i + j) % 2, true));
        }
    }
}

/* Where the series is in double precision, and up to where rejection takes over. */
static void wide_variances(void **state) {
    (void)state;
    check_inversion(poisson_law(2010, true));
    check_inversion(binomial_law(8100, 0.5, false, true));
    check_inversion(binomial_law(4000000000, 1e-5, true, true));
    check_inversion(binomial_law(1000003, 0.3, false, true));
    check_inversion(poisson_law(9.9e6, true));
}

/* Total variation cannot see counts this rare. */
static void far_tails_keep_their_chances(void **state) {
    (void)state;
    const law laws[] = {poisson_law(202, true), poisson_law(30000, true),
                        binomial_law(810, 0.5, false, true), binomial_law(9000, 0.1, true, true)};
    static double chances[MOST_COUNTS];
    for (const law *of = laws; of < laws + COUNT_OF(laws); of++) {
        measure_inversion(of, chances);
        int checked = 0;
        for (uint32_t i = 0; i < MOST_COUNTS; i++) {
            uint32_t count = least_count(of) + i;
            double deviations = fabs(count - law_mean(of)) / law_deviation(of);
            if (deviations > 4.6 && deviations < 8 && law_chance(of, count) > ENDS_DOWN_TO) {
                assert_near(chances[i] / law_chance(of, count), 1, 1e-5);
                checked++;
            }
        }
        assert_true(checked > 40);
    }
}

static void all_or_none(void **state) {
    (void)state;
    const double chances[] = {1e-12, 1e-10, 1e-8, 1e-6, 1.5e-5, 1.6e-5, 1e-3, 0.3, 0.5};
    for (size_t i = 0; i < 2 * COUNT_OF(chances); i++) {
        law of = binomial_law(9, chances[i / 2], i % 2, true);
        of.family = ALL_OR_NONE;
        check_inversion(of);
    }
}

static void poissons_of_a_small_mean(void **state) {
    (void)state;
    const double means[] = {1e-8, 1e-4, 0.02, 0.5, 0.99, 1, 3.7, 12, 27.6};
    for (size_t i = 0; i < 2 * COUNT_OF(means); i++)
        check_inversion(poisson_law(means[i / 2], i % 2));
}

static void a_rare_poisson_event_keeps_its_chance(void **state) {
    (void)state;
    for (int digits = 3; digits <= 11; digits++) {
        law of = poisson_law(pow(10, -digits), true);
        static double chances[MOST_COUNTS];
        measure_inversion(&of, chances);
        assert_near(chances[1] / law_chance(&of, 1), 1, ENDS_RELATIVE);
    }
}

static void hypergeometrics(void **state) {
    (void)state;
    const uint32_t cases[][3] = {{1, 1, 1},     {5, 3, 40},       {30, 25, 10},
                                 {100, 70, 90}, {900, 500, 2000}, {200, 2000000000, 4000000000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_inversion((law){HYPERGEOMETRIC, .trials = cases[i][0], .ours = cases[i][1],
                              .others = cases[i][2]});
}

/* Beyond 16 picks, lanes draw binomials first, which test_samplers.c covers. */
static void hypergeometrics_of_few_picks(void **state) {
    (void)state;
    const uint32_t picks[] = {1, 2, 5, 11, 16};
    const uint32_t groups[][2] = {{16, 16},   {17, 60},         {100, 155},
                                  {40, 5000}, {30000, 1000001}, {60000000, 130000000}};
    for (size_t i = 0; i < COUNT_OF(picks); i++)
        for (size_t j = 0; j < COUNT_OF(groups); j++)
            check_inversion((law){HYPERGEOMETRIC, true, picks[i], .ours = groups[j][(i + j) % 2],
                                  .others = groups[j][(i + j + 1) % 2]});
}

/* Samplers that reject: the uniform proposes a count, and a low enough third word accepts it. */

static bool is_accepted(const law *of, uint64_t uniform, uint32_t third, uint32_t *count) {
    uint32_t planes[KZ_XORWOW_WORDS][KZ_LANES];
    uint32_t counts[KZ_LANES];
    set_next_words(planes, 0, uniform, third);
    law_draw(of, &(kz_random){.xorwow = planes[0], .plane_cells = KZ_LANES}, 0, 1, counts);
    *count = counts[0];
    return planes[REGISTER_WORDS][0] == 3 * WEYL_STEP;
}

/* The largest uniform that proposes less than `count`. */
static uint64_t proposing(const law *of, uint32_t count) {
    uint64_t below = 0;
    for (uint64_t bit = (uint64_t)1 << 63; bit >> 8; bit /= 2) {
        uint32_t found;
        if (is_accepted(of, below + bit, 0, &found) ? found < count : (below + bit) >> 63 == 0)
            below += bit;
    }
    return below;
}

static double acceptance(const law *of, uint64_t uniform) {
    uint32_t highest = 0;
    uint32_t count;
    for (uint32_t bit = 1U << 31; bit; bit /= 2)
        highest += is_accepted(of, uniform, highest + bit, &count) ? bit : 0;
    return (highest + 1.0) * 0x1p-32;
}

/* By Gauss's rule of three points. */
static double accepted_between(const law *of, uint64_t from, uint64_t to) {
    double width = (double)(to - from);
    double sum = 0;
    for (int node = -1; node <= 1; node++)
        sum +=
            (node ? 5 : 8) * acceptance(of, from + (uint64_t)(width * (1 + node * sqrt(0.6)) / 2));
    return sum / 18 * width * 0x1p-64;
}

/* The chance that one try ends with `count`. The hat has a corner in the middle. */
static double yield_of(const law *of, uint32_t count) {
    const uint64_t middle = (uint64_t)1 << 63;
    uint64_t from = proposing(of, count);
    uint64_t to = proposing(of, count + 1);
    if (from < middle && middle < to)
        return accepted_between(of, from, middle) + accepted_between(of, middle, to);
    return accepted_between(of, from, to);
}

/* Over every count within six deviations or, where those are many, 100 to 200 evenly spaced. */
static errors rejection_errors(const law *drawn, const law *exact) {
    double reach = 6 * law_deviation(drawn);
    uint32_t stride = (uint32_t)fmax(1, reach / 50);
    double yields[256];
    double chances[256];
    double all_yields = 0;
    double all_chances = 0;
    size_t used = 0;
    for (uint32_t count = (uint32_t)fmax(0, law_mean(drawn) - reach);
         count <= law_mean(drawn) + reach; count += stride, used++) {
        all_yields += yields[used] = yield_of(drawn, count);
        all_chances += chances[used] = law_chance(exact, count);
    }
    errors found = {0, 0};
    for (size_t i = 0; i < used; i++)
        found.variation += fabs(yields[i] / all_yields - chances[i] / all_chances) / 2;
    return found;
}

static void large_means(void **state) {
    (void)state;
    const law laws[] = {
        binomial_law(128, 0.5, false, false),
        binomial_law(200, 0.16, false, false),
        binomial_law(254, 0.41, false, false),
        binomial_law(65534, 0.03, false, false),
        binomial_law(4000000000, 1e-8, false, false),
        binomial_law(4000000000, 0.37, false, false),
        poisson_law(30, false),
        poisson_law(41.5, false),
        poisson_law(1000, false),
        poisson_law(1e6, false),
        poisson_law(4e9, false),
    };
    for (size_t i = 0; i < COUNT_OF(laws); i++)
        require(&laws[i], rejection_errors(&laws[i], &laws[i]));
}

static void errors_just_past_the_limits_are_noticed(void **state) {
    (void)state;
    law drawn = binomial_law(20, 0.3, false, true);
    law other = binomial_law(20, 0.3 + 1e-5, false, true);
    errors found = inversion_errors(&drawn, &other);
    assert_near(found.variation, 3.8e-5, 0.3e-5);
    assert_near(found.ends, 20 * 1e-5 / 0.3, 0.2e-4);

    drawn = poisson_law(100, false);
    other = poisson_law(100.001, false);
    assert_near(rejection_errors(&drawn, &other).variation, 4e-5, 0.1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binomials_of_few_trials),
        cmocka_unit_test(binomials_of_many_trials_and_a_small_mean),
        cmocka_unit_test(variances_that_the_series_serves),
        cmocka_unit_test(wide_variances),
        cmocka_unit_test(far_tails_keep_their_chances),
        cmocka_unit_test(all_or_none),
        cmocka_unit_test(poissons_of_a_small_mean),
        cmocka_unit_test(a_rare_poisson_event_keeps_its_chance),
        cmocka_unit_test(hypergeometrics),
        cmocka_unit_test(hypergeometrics_of_few_picks),
        cmocka_unit_test(large_means),
        cmocka_unit_test(errors_just_past_the_limits_are_noticed),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    print_message("worst errors: %.2g in total variation, %.2g of the chances of none and all\n",
                  worst.variation, worst.ends);
    return failures;
}
