/* Each kernel's distances, and the table that jumps draw them from, against its density. */
#include "base/decay.h"
#include "dispersal/radial.h"
#include "dispersal/tail_series.h"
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

/* Most of them are cut from a table that another scale has left in the memo. */
static void a_far_tail_is_true_and_the_same_whatever_came_before(void **state) {
    (void)state;
    kz_error error = {0};
    kz_world worlds[] = {bare_world(10, 10, 100, 100), bare_world(10, 10, 100, 100)};
    worlds[1].memo = kz_memo_create(&error);
    for (int i = 0; i < 10 * KZ_KERNEL_TABLE; i++) {
        kz_kernel kernel = kernel_of((kz_kernel_kind)(i / 10), 70 * pow(1.3, i % 10), 1.4);
        kernel.concentration = i % 3;
        kz_radial radial;
        kz_jump_kernel jumps[2] = {0};
        for (int kept = 0; kept < 2; kept++)
            assert_true(kz_radial_of(&radial, &kernel, &worlds[kept], &error) &&
                        kz_radial_jump(&radial, 750, &jumps[kept], &error));
        assert_int_equal(jumps[0].lookups->length, jumps[1].lookups->length);
        assert_memory_equal(kz_kernel_table(&jumps[0]), kz_kernel_table(&jumps[1]),
                            jumps->lookups->length * sizeof(double));
        for (int j = 0; j < 260; j++) {
            double chance = exp2(-j / 4.0);
            double metres = drawn(&jumps[1], chance);
            if (metres < 100 * KZ_FARTHEST)
                assert_near(kz_distance_beyond(&radial.distance, metres) /
                                kz_distance_beyond(&radial.distance, 750),
                            chance, 1e-7 * pow(chance, 0.75));
        }
        free((void *)kz_kernel_table(&jumps[0]));
        free((void *)kz_kernel_table(&jumps[1]));
    }
    kz_memo_free(worlds[1].memo);
}

static double series_at(const kz_tail_series *series, kz_tail_series_kind kind, double metres) {
    const kz_tail_panel *panel = &series->panels[kz_tail_panel_of(series, metres)];
    return kz_chebyshev_sum(panel->terms[kind],
                            2 * (metres - panel->from) / (panel->to - panel->from) - 1);
}

/* With u for the root of x / scale, the chance is exp(-u), whose slope is infinite at 0. */
static void series_are_right_to_eleven_digits(void **state) {
    (void)state;
    kz_error error = {0};
    kz_kernel kernel = kernel_of(KZ_KERNEL_WEIBULL, SCALE, 0.5);
    kz_distance distance;
    kz_tail_series series;
    assert_true(kz_distance_of(&distance, &kernel, &error));
    assert_true(kz_tail_series_fit(&series, &distance, 0, 100, 1e4 * SCALE, &error));
    assert_in_range(series.count, 2, 100);
    for (int i = 0; i < 100; i++) {
        double u = 0.3 * i;
        double metres = SCALE * u * u;
        double plain = series_at(&series, KZ_TAIL_INTEGRAL, metres);
        double weighed = series_at(&series, KZ_TAIL_TWICE_WEIGHED, metres);
        assert_near(plain / (2 * SCALE * (1 + u) * exp(-u)), 1, 1e-11);
        assert_near(weighed / (4 * SCALE * SCALE * (6 + u * (6 + u * (3 + u))) * exp(-u)), 1,
                    1e-11);
        if (metres >= 100)
            assert_near(series_at(&series, KZ_TAIL_CHANCE, metres) * exp(u), 1, 1e-11);
    }
    free(series.panels);
}

static void decay_agrees_with_the_c_library(void **state) {
    (void)state;
    for (int i = 0; i < 6000; i++)
        assert_near(kz_decay(i / 10.0) / exp(-i / 10.0), 1, 1e-15);
    assert_true(kz_decay(1e300) == 0);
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
        cmocka_unit_test(a_far_tail_is_true_and_the_same_whatever_came_before),
        cmocka_unit_test(series_are_right_to_eleven_digits),
        cmocka_unit_test(decay_agrees_with_the_c_library),
        cmocka_unit_test(headings_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
