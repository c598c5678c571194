/* Each kernel's distances, and the table that jumps draw them from, against its density. */
#include "dispersal/radial.h"
#include "support/jumping.h"

#include <stdlib.h>

static const double SCALE = 250;

/* Of r / scale, up to a constant. */
static double density(const kz_kernel *kernel, double x) {
    double k = kernel->shape;
    switch (kernel->kind) {
    case KZ_KERNEL_EXPONENTIAL:
        return exp(-x);
    case KZ_KERNEL_WEIBULL:
        return exp((k - 1) * log(x) - pow(x, k));
    case KZ_KERNEL_GAUSSIAN:
        return x * exp(-x * x / 2);
    case KZ_KERNEL_CAUCHY:
        return 1 / (1 + x * x);
    case KZ_KERNEL_LOGNORMAL:
        return exp(-log(x) * log(x) / (2 * k * k)) / x;
    case KZ_KERNEL_POWER_LAW:
        return pow(1 + x, -k - 1);
    case KZ_KERNEL_2DT:
        return x * pow(1 + x * x, -k - 1);
    case KZ_KERNEL_EXPONENTIAL_POWER:
        return x * exp(-pow(x, k));
    case KZ_KERNEL_GAMMA:
        return exp((k - 1) * log(x) - x);
    case KZ_KERNEL_HALF_NORMAL:
        return exp(-x * x / 2);
    case KZ_KERNEL_LOGISTIC:
        return pow(cosh(x / 2), -2);
    default:
        return 1 / cosh(M_PI_2 * x);
    }
}

/* Simpson's rule over log x, in steps that begin short because a thin tail falls steeply. */
static double mass_beyond(const kz_kernel *kernel, double x) {
    double sum = 0;
    double from = log(x);
    double step = 1e-4;
    while (from < 120) {
        for (int i = 0; i < 3; i++) {
            double at = exp(from + step * i / 2);
            sum += (i == 1 ? 4 : 1) * step / 6 * at * density(kernel, at);
        }
        from += step;
        step = fmin(step * 1.02, fabs(from) < 6 ? 0.01 : 0.05);
    }
    return sum;
}

static kz_jump_kernel whole_jump(const kz_kernel *kernel, kz_radial *radial) {
    kz_world world = bare_world(10, 10, 100, 100);
    kz_jump_kernel jump = {0};
    kz_error error = {0};
    if (!kz_radial_of(radial, kernel, &world, &error) || !kz_radial_jump(radial, -1, &jump, &error))
        fail_msg("%s", error.message);
    return jump;
}

static double drawn(const kz_jump_kernel *jump, double chance) {
    return kz_inverse_at(kz_kernel_table(jump), jump->distance, chance);
}

static void each_kernel_follows_its_density_into_the_tail(void **state) {
    (void)state;
    const double shapes[] = {0.6, 1, 2.5};
    for (int i = 0; i < 3 * KZ_KERNEL_TABLE; i++) {
        kz_kernel kernel = kernel_of((kz_kernel_kind)(i / 3), SCALE, shapes[i % 3]);
        kz_radial radial;
        kz_jump_kernel jump = whole_jump(&kernel, &radial);
        double all = mass_beyond(&kernel, 1e-25);
        const double chances[] = {0.999, 0.9, 0.5, 0.1, 1e-3, 1e-6, 1e-9, 1e-12};
        assert_true(drawn(&jump, 0.5) < jump.distance.last);
        for (int j = 0; j < 8 && drawn(&jump, chances[j]) < jump.distance.last; j++) {
            double metres = drawn(&jump, chances[j]);
            double truth = mass_beyond(&kernel, metres / SCALE) / all;
            assert_near(kz_distance_beyond(&radial.distance, metres), truth, 1e-6 * truth);
            assert_near(chances[j], truth, fmin(1e-6, 2e-4 * truth));
        }
        /* A table ends only where no draw can reach, or further than any map. */
        assert_true(jump.distance.last > 1e13 ||
                    mass_beyond(&kernel, jump.distance.last / SCALE) / all < 1e-19);
        free((void *)kz_kernel_table(&jump));
    }
}

static void a_median_stands_for_the_scale(void **state) {
    (void)state;
    for (int kind = 0; kind < KZ_KERNEL_TABLE; kind++) {
        kz_kernel kernel = kernel_of((kz_kernel_kind)kind, 0, 1.7);
        kernel.median = 420;
        kz_radial radial;
        kz_jump_kernel jump = whole_jump(&kernel, &radial);
        assert_near(drawn(&jump, 0.5), 420, 1e-3);
        free((void *)kz_kernel_table(&jump));
    }
}

static void max_distance_cuts_and_renormalises(void **state) {
    (void)state;
    kz_kernel kernel = kernel_of(KZ_KERNEL_CAUCHY, 500, 0);
    kernel.max_distance = 1730;
    kz_radial radial;
    kz_jump_kernel jump = whole_jump(&kernel, &radial);
    for (int i = 0; i <= 20; i++)
        assert_near(drawn(&jump, 1 - i / 20.0), 500 * tan(i / 20.0 * atan(1730.0 / 500)), 1e-3);
    free((void *)kz_kernel_table(&jump));
    kernel.max_distance = 1e-9;
    kz_error error = {0};
    assert_false(kz_distance_of(&radial.distance, &kernel, &error));
    assert_int_equal(error.status, KZ_BAD_INPUT);
}

static void a_table_is_linear_between_its_points(void **state) {
    (void)state;
    kz_kernel kernel = kernel_of(KZ_KERNEL_TABLE, 0, 0);
    kernel.distances = (kz_numbers){(double[]){0, 100, 900, 4000, 5000}, 5};
    kernel.probabilities = (kz_numbers){(double[]){0.2, 0.6, 0.6, 1, 1}, 5};
    kz_radial radial;
    kz_jump_kernel jump = whole_jump(&kernel, &radial);
    const double expected[][2] = {{0.9, 0},    {0.801, 0},  {0.6, 50},
                                  {0.404, 99}, {0.2, 2450}, {1e-15, 4000}};
    for (int i = 0; i < 6; i++)
        assert_near(drawn(&jump, expected[i][0]), expected[i][1], 1e-3);
    free((void *)kz_kernel_table(&jump));
}

/* Calibration may propose anything. */
static void extreme_parameters_give_small_and_true_tables(void **state) {
    (void)state;
    const double scales[] = {1e-9, 3, 1e4, 1e12};
    const double shapes[] = {0.02, 0.3, 40, 3000};
    for (int i = 0; i < 16 * KZ_KERNEL_TABLE; i++) {
        kz_kernel kernel = kernel_of((kz_kernel_kind)(i / 16), scales[i % 4], shapes[i / 4 % 4]);
        kz_radial radial;
        kz_jump_kernel jump = whole_jump(&kernel, &radial);
        assert_in_range(jump.distance.pieces, 1, 2000);
        for (int j = 0; j < 100; j++) {
            double chance = (j + 0.5) / 100;
            double metres = drawn(&jump, chance);
            /* Within a micrometre, or the table's end, the order of distances decides nothing. */
            assert_true(kz_distance_beyond(&radial.distance, fmax(metres - 1e-6, 0)) >
                            chance - 1e-6 ||
                        metres < 1e-6);
            assert_true(kz_distance_beyond(&radial.distance, metres + 1e-6) < chance + 1e-6 ||
                        metres > 1e13);
        }
        free((void *)kz_kernel_table(&jump));
    }
}

static void headings_agree_with_the_c_library(void **state) {
    (void)state;
    for (int i = -1500; i <= 1500; i++) {
        kz_heading heading = kz_heading_of(i / 1000.0);
        assert_near(heading.east, sin(2 * M_PI * i / 1000), 1e-11);
        assert_near(heading.north, cos(2 * M_PI * i / 1000), 1e-11);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_follows_its_density_into_the_tail),
        cmocka_unit_test(a_median_stands_for_the_scale),
        cmocka_unit_test(max_distance_cuts_and_renormalises),
        cmocka_unit_test(a_table_is_linear_between_its_points),
        cmocka_unit_test(extreme_parameters_give_small_and_true_tables),
        cmocka_unit_test(headings_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
