#include "stats/generator.h"
#include "stats/intervals.h"
#include "support/testing.h"

#include <math.h>

static void shares_match_the_tables(void **state) {
    (void)state;
    kz_interval share = kz_share_interval(5, 20);
    assert_near(share.mean, 0.25, 0);
    assert_near(share.low, 0.08657, 1e-5);
    assert_near(share.high, 0.49105, 1e-5);
    assert_near(kz_share_interval(0, 50).low, 0, 0);
    assert_near(kz_share_interval(0, 50).high, 1 - pow(0.025, 1.0 / 50), 1e-12);
    assert_near(kz_share_interval(50, 50).high, 1, 0);
    assert_true(isnan(kz_share_interval(0, 0).low));
}

/* Gaffke's interval for zeros and ones is Clopper and Pearson's. */
static void the_mean_of_zeros_and_ones_is_a_share(void **state) {
    (void)state;
    double values[100] = {0};
    for (int hits = 0; hits < 100; hits++) {
        kz_interval mean = kz_mean_interval(values, 100, 0, 1);
        assert_near(mean.low, kz_share_interval(hits, 100).low, 0.002);
        assert_near(mean.high, kz_share_interval(hits, 100).high, 0.002);
        values[hits] = 1;
    }
}

static void few_equal_and_vast_values(void **state) {
    (void)state;
    kz_interval equal = kz_mean_interval((const double[]){0.1, 0.1, 0.1}, 3, NAN, NAN);
    assert_true(equal.low == 0.1 && equal.mean == 0.1 && equal.high == 0.1);
    kz_interval one = kz_mean_interval((const double[]){3}, 1, 0, 9);
    assert_true(one.mean == 3 && isnan(one.low) && isnan(one.high));
    kz_interval small = kz_mean_interval((const double[]){0, 0, 1, 7}, 4, NAN, NAN);
    kz_interval vast = kz_mean_interval((const double[]){0, 0, 1e200, 7e200}, 4, NAN, NAN);
    assert_true(small.low >= 0);
    assert_near(vast.high / 1e200, small.high, 1e-9);
}

/* Four in five are 0, and the rest exponential. */
static void a_skewed_mean_is_covered(void **state) {
    (void)state;
    enum { SAMPLES = 2000, COUNT = 50 };
    kz_generator generator = {1, KZ_STREAM_DESIGN, 0};
    double covered = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double values[2 * COUNT];
        double most = 0;
        for (int i = 0; i < 2 * COUNT; i++) {
            values[i] = fmax(0, -log(5 * (1 - kz_generator_uniform(&generator))));
            most = fmax(most, values[i]);
        }
        kz_interval mean = kz_mean_interval(values, COUNT, 0, most);
        covered += mean.low <= 0.2 && mean.high >= 0.2;
    }
    assert_near(covered / SAMPLES, 0.97, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_match_the_tables),
        cmocka_unit_test(the_mean_of_zeros_and_ones_is_a_share),
        cmocka_unit_test(few_equal_and_vast_values),
        cmocka_unit_test(a_skewed_mean_is_covered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
