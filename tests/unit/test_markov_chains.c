/* Scoring steps and convergence diagnostics, against theory. */
#include "stats/convergence.h"
#include "stats/scoring_step.h"
#include "support/testing.h"

#include <math.h>

/* x is the log of a Gamma(2, 1) variable, and y is normal about x. */
static double skewed_density(void *self, const double *at, double *score, double *information) {
    (void)self;
    score[0] = 2 - exp(at[0]);
    information[0] = exp(at[0]) + 0.3;
    kz_add_observation(2, (double[]){-1, 1}, at[0] - at[1], 1, score, information);
    return 2 * at[0] - exp(at[0]) - pow(at[1] - at[0], 2) / 2;
}

static void scoring_steps_keep_a_skewed_density(void **state) {
    (void)state;
    enum { DRAWS = 100000 };
    kz_generator generator = {.seed = 1};
    double at[2] = {6, -9};
    for (int i = 0; i < 60; i++)
        kz_scoring_step(2, at, skewed_density, NULL, true, &generator);
    double mean = 0;
    double squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        kz_scoring_step(2, at, skewed_density, NULL, false, &generator);
        mean += at[0] / DRAWS;
        squares += at[1] * at[1] / DRAWS;
    }
    const double euler = 0.5772156649;
    assert_near(mean, 1 - euler, 0.02);
    assert_near(squares - pow(1 - euler, 2), M_PI * M_PI / 6, 0.06);
}

static void diagnostics_follow_autocorrelation_and_offsets(void **state) {
    (void)state;
    enum { CHAINS = 4, LENGTH = 10000 };
    static double values[CHAINS][LENGTH];
    const double *chains[CHAINS] = {values[0], values[1], values[2], values[3]};
    kz_generator generator = {.seed = 2};
    for (int i = 0; i < CHAINS; i++)
        for (int at = 1; at < LENGTH; at++)
            values[i][at] = 0.8 * values[i][at - 1] + 0.6 * kz_generator_normal(&generator);
    kz_convergence c = kz_convergence_of(chains, CHAINS, LENGTH, 1);
    assert_near(c.effective_size / (CHAINS * LENGTH * 0.2 / 1.8), 1, 0.15);
    assert_near(c.r_hat, 1, 0.005);
    assert_near(c.sd, 1, 0.03);

    /* Two of the eight halves are moved by 2, so their means have the variance 6 / 7. */
    for (int at = 0; at < LENGTH; at++)
        values[0][at] += 2;
    c = kz_convergence_of(chains, CHAINS, LENGTH / 10, 10);
    assert_near(c.r_hat, sqrt(1 + 6.0 / 7), 0.04);
    assert_true(c.effective_size < 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scoring_steps_keep_a_skewed_density),
        cmocka_unit_test(diagnostics_follow_autocorrelation_and_offsets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
