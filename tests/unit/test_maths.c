/* The rules' own elementary functions against libm's, in a wider type. */
#include "support/testing.h"

#include "kernels/model/core/maths.h"

#include <float.h>

enum { POINTS = 50000 };

#define assert_relative(value, exact, tolerance)                                                   \
    assert_near((double)((value) / (exact)), 1, tolerance)

/* Point `i` of a sweep that is even in the logarithm. */
static double swept(int i, double from, double to) {
    return exp(log(from) + (log(to) - log(from)) * i / POINTS);
}

static void exp_is_right_to_rounding(void **state) {
    (void)state;
    for (int i = 0; i < POINTS; i++) {
        double x = swept(i, 1e-18, 708);
        assert_relative(kz_exp(x), expl(x), 2 * DBL_EPSILON);
        assert_relative(kz_exp(-x), expl(-x), 2 * DBL_EPSILON);
    }
    assert_true(kz_exp(0) == 1);
    assert_true(kz_exp(-1000) == 0 && kz_exp(-INFINITY) == 0);
    assert_true(isinf(kz_exp(1000)));
}

static void log_is_right_to_rounding(void **state) {
    (void)state;
    for (int i = 1; i < POINTS; i++) {
        double near = swept(i, 1e-15, 0.9);
        const double places[] = {swept(i, 1e-307, 3e307), 1 + near, 1 - near};
        for (int j = 0; j < 3; j++)
            assert_relative(kz_log(places[j]), logl(places[j]), 3 * DBL_EPSILON);
    }
    assert_true(kz_log(1) == 0);
}

static void log1p_keeps_small_arguments(void **state) {
    (void)state;
    for (int i = 0; i < POINTS; i++) {
        double gain = swept(i, 1e-30, 1e10);
        double loss = -swept(i, 1e-30, 1);
        assert_relative(kz_log1p(gain), log1pl(gain), 4 * DBL_EPSILON);
        assert_relative(kz_log1p(loss), log1pl(loss), 4 * DBL_EPSILON);
    }
}

/* A binomial raises these to a power of up to a hundred, and must stay within 1e-4. */
static void any_of_keeps_both_a_chance_and_its_complement(void **state) {
    (void)state;
    for (int i = 0; i < POINTS; i++) {
        const float places[] = {(float)swept(i, 1e-30, 80), 80.0F * (float)(i + 1) / POINTS};
        for (int j = 0; j < 2; j++) {
            kz_chance chance = kz_any_of(places[j]);
            assert_relative(chance.yes, -expm1(-(double)places[j]), 5e-7);
            assert_relative(chance.no, exp(-(double)places[j]), 5e-7);
        }
    }
    assert_true(kz_any_of(0).yes == 0 && kz_any_of(0).no == 1);
    assert_true(kz_any_of(INFINITY).yes == 1 && kz_any_of(INFINITY).no < 1e-30F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_is_right_to_rounding),
        cmocka_unit_test(log_is_right_to_rounding),
        cmocka_unit_test(log1p_keeps_small_arguments),
        cmocka_unit_test(any_of_keeps_both_a_chance_and_its_complement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
