/* The sampler on a model whose posterior is known: twelve statistics are a parameter each plus
 * normal noise, and twelve more are noise alone. */
#include "study/calibrate/abc.h"
#include "support/testing.h"

#include <math.h>

enum { PARAMETERS = 3, REPEATS = 4, STATISTICS = 24 };
static const double noise = 0.1; /* so each parameter is known to 0.05 */

static void simulate(const double *point, kz_generator *generator, float *statistics) {
    for (int j = 0; j < STATISTICS; j++)
        statistics[j] = (float)((j < PARAMETERS * REPEATS ? point[j % PARAMETERS] : 0) +
                                noise * kz_generator_normal(generator));
}

/* Runs whose first parameter is above `limit` fail. */
static kz_abc *fit(const float *observed, int runs, int generations, int samples, double limit,
                   kz_generator *generator) {
    kz_error error;
    kz_abc *abc = kz_abc_create((kz_abc_plan){PARAMETERS, STATISTICS, runs, generations, samples,
                                              generator->drawn, observed},
                                &error);
    assert_non_null(abc);
    while (abc->generation < abc->plan.generations) {
        assert_true(kz_abc_propose(abc, &error));
        for (size_t run = (size_t)abc->done; run < (size_t)abc->done + (size_t)abc->next; run++) {
            simulate(abc->points + run * PARAMETERS, generator, abc->statistics + run * STATISTICS);
            if (abc->points[run * PARAMETERS] > limit)
                abc->statistics[run * STATISTICS] = NAN;
        }
        assert_true(kz_abc_learn(abc, &error));
    }
    assert_int_equal(abc->done, runs);
    return abc;
}

static double share_below(const kz_abc *abc, int parameter, double value) {
    double share = 0;
    for (int n = 0; n < abc->plan.samples; n++)
        share += abc->kept_points[n * PARAMETERS + parameter] < value ? abc->weights[n] : 0;
    return share;
}

static void the_posterior_is_the_exact_one(void **state) {
    (void)state;
    const double centres[PARAMETERS] = {0.3, 0.7, 0};
    float observed[STATISTICS] = {0};
    for (int j = 0; j < PARAMETERS * REPEATS; j++)
        observed[j] = (float)centres[j % PARAMETERS];
    kz_abc *abc = fit(observed, 40000, 4, 1000, 1, &(kz_generator){.seed = 1});
    assert_true(abc->effective_samples > 600);
    for (int spreads = -1; spreads <= 1; spreads++)
        for (int i = 0; i < 2; i++)
            assert_near(share_below(abc, i, centres[i] + 0.05 * spreads),
                        erfc(-spreads / M_SQRT2) / 2, 0.06);
    /* The prior's bound leaves half of a normal distribution. */
    assert_near(share_below(abc, 2, 0.05), erf(1 / M_SQRT2), 0.06);
    kz_abc_free(abc);
}

/* The share of 90% intervals that cover the truth. Its standard deviation is about 0.008. */
static double coverage(int runs, int generations) {
    enum { TRIALS = 500 };
    kz_generator generator = {.seed = 2};
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double truth[PARAMETERS];
        float observed[STATISTICS];
        for (int i = 0; i < PARAMETERS; i++)
            truth[i] = kz_generator_uniform(&generator);
        simulate(truth, &generator, observed);
        kz_abc *abc = fit(observed, runs, generations, 100, 1, &generator);
        for (int i = 0; i < PARAMETERS; i++)
            covered += fabs(share_below(abc, i, truth[i]) - 0.5) < 0.45;
        kz_abc_free(abc);
    }
    print_message("covered %d of %d\n", covered, TRIALS * PARAMETERS);
    return (double)covered / (TRIALS * PARAMETERS);
}

static void nine_intervals_in_ten_cover_the_truth(void **state) {
    (void)state;
    assert_near(coverage(1500, 3), 0.9, 0.04);
}

/* A fifth of the prior is kept, so the regression adjustment does most of the work. */
static void they_do_so_with_few_runs(void **state) {
    (void)state;
    assert_near(coverage(500, 1), 0.9, 0.04);
}

/* The first parameter would have to be 1.5. Extrapolating there would carry it past its bound, and
 * move the others by the error in their slopes. */
static void observations_out_of_reach_are_not_extrapolated_to(void **state) {
    (void)state;
    kz_generator generator = {.seed = 4};
    float observed[STATISTICS] = {0};
    for (int j = 0; j < PARAMETERS * REPEATS; j++)
        observed[j] = j % PARAMETERS ? 0.5F : 1.5F;
    kz_abc *abc = fit(observed, 20000, 10, 400, 1, &generator);
    assert_true(abc->effective_samples > 10 * PARAMETERS);
    assert_true(share_below(abc, 0, 0.9) < 0.05);
    for (int i = 1; i < PARAMETERS; i++)
        assert_near(share_below(abc, i, 0.5), 0.5, 0.2);
    kz_abc_free(abc);
}

/* Each is known to 0.05, far from its bounds. */
static void many_parameters_keep_their_spread(void **state) {
    (void)state;
    enum { MANY = 8, FITS = 6, SAMPLES = 400 };
    const float observed[MANY] = {0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F};
    kz_generator generator = {.seed = 5};
    kz_error error;
    double variance = 0;
    for (int trial = 0; trial < FITS; trial++) {
        kz_abc *abc = kz_abc_create(
            (kz_abc_plan){MANY, MANY, 20000, 10, SAMPLES, (uint64_t)trial, observed}, &error);
        while (abc->generation < abc->plan.generations) {
            assert_true(kz_abc_propose(abc, &error));
            for (int i = abc->done * MANY; i < (abc->done + abc->next) * MANY; i++)
                abc->statistics[i] =
                    (float)(abc->points[i] + 0.05 * kz_generator_normal(&generator));
            assert_true(kz_abc_learn(abc, &error));
        }
        for (int i = 0; i < SAMPLES * MANY; i++)
            variance += abc->weights[i / MANY] * pow(abc->kept_points[i] - 0.5, 2) / (MANY * FITS);
        kz_abc_free(abc);
    }
    assert_near(sqrt(variance), 0.05, 0.003);
}

static void failed_runs_are_never_kept(void **state) {
    (void)state;
    kz_generator generator = {.seed = 3};
    float observed[STATISTICS];
    simulate((double[]){0.6, 0.5, 0.5}, &generator, observed);
    kz_abc *abc = fit(observed, 2000, 4, 100, 0.6, &generator);
    for (int n = 0; n < abc->plan.samples; n++)
        assert_true(abc->points[(size_t)abc->kept[n] * PARAMETERS] <= 0.6);
    assert_true(share_below(abc, 0, 0.4) < 0.05);
    kz_abc_free(abc);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_posterior_is_the_exact_one),
        cmocka_unit_test(nine_intervals_in_ten_cover_the_truth),
        cmocka_unit_test(they_do_so_with_few_runs),
        cmocka_unit_test(observations_out_of_reach_are_not_extrapolated_to),
        cmocka_unit_test(many_parameters_keep_their_spread),
        cmocka_unit_test(failed_runs_are_never_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
