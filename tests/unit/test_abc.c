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
static kz_abc *fit(const float *observed, int runs, int samples, double limit,
                   kz_generator *generator) {
    kz_error error;
    kz_abc *abc = kz_abc_create(
        (kz_abc_plan){PARAMETERS, STATISTICS, runs, 4, samples, generator->drawn, observed},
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
    kz_abc *abc = fit(observed, 40000, 1000, 1, &(kz_generator){.seed = 1});
    assert_true(abc->effective_samples > 600);
    for (int spreads = -1; spreads <= 1; spreads++)
        for (int i = 0; i < 2; i++)
            assert_near(share_below(abc, i, centres[i] + 0.05 * spreads),
                        erfc(-spreads / M_SQRT2) / 2, 0.06);
    /* The prior's bound leaves half of a normal distribution. */
    assert_near(share_below(abc, 2, 0.05), erf(1 / M_SQRT2), 0.06);
    kz_abc_free(abc);
}

/* The count has a standard deviation of 1.4%. */
static void nine_intervals_in_ten_cover_the_truth(void **state) {
    (void)state;
    enum { TRIALS = 150 };
    kz_generator generator = {.seed = 2};
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double truth[PARAMETERS];
        float observed[STATISTICS];
        for (int i = 0; i < PARAMETERS; i++)
            truth[i] = kz_generator_uniform(&generator);
        simulate(truth, &generator, observed);
        kz_abc *abc = fit(observed, 3000, 100, 1, &generator);
        for (int i = 0; i < PARAMETERS; i++)
            covered += fabs(share_below(abc, i, truth[i]) - 0.5) < 0.45;
        kz_abc_free(abc);
    }
    print_message("covered %d of %d\n", covered, TRIALS * PARAMETERS);
    assert_near((double)covered / (TRIALS * PARAMETERS), 0.9, 0.06);
}

static void failed_runs_are_never_kept(void **state) {
    (void)state;
    kz_generator generator = {.seed = 3};
    float observed[STATISTICS];
    simulate((double[]){0.6, 0.5, 0.5}, &generator, observed);
    kz_abc *abc = fit(observed, 2000, 100, 0.6, &generator);
    for (int n = 0; n < abc->plan.samples; n++)
        assert_true(abc->points[(size_t)abc->kept[n] * PARAMETERS] <= 0.6);
    assert_true(share_below(abc, 0, 0.4) < 0.05);
    kz_abc_free(abc);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_posterior_is_the_exact_one),
        cmocka_unit_test(nine_intervals_in_ten_cover_the_truth),
        cmocka_unit_test(failed_runs_are_never_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
