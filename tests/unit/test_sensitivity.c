#include "stats/sensitivity.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>

enum { KEYS = 3, BLOCK = KEYS + 2 };

/* Ishigami and Homma's function with a = 7 and b = 0.1, and its indices. */
static double ishigami(const double *unit) {
    double x[KEYS];
    for (int i = 0; i < KEYS; i++)
        x[i] = M_PI * (2 * unit[i] - 1);
    return sin(x[0]) * (1 + 0.1 * pow(x[2], 4)) + 7 * pow(sin(x[1]), 2);
}
static const double first_orders[KEYS] = {0.3139, 0.4424, 0};
static const double totals[KEYS] = {0.5576, 0.4424, 0.2437};

static void sobol(int samples, uint64_t seed, double scale, kz_sensitivity *indices) {
    kz_error error;
    size_t count = (size_t)samples * BLOCK;
    double *points = test_calloc(count * KEYS, sizeof *points);
    double *outputs = test_calloc(count, sizeof *outputs);
    assert_true(kz_sobol_design(points, samples, KEYS, seed, &error));
    for (size_t i = 0; i < count; i++)
        outputs[i] = 1e6 + scale * ishigami(points + i * KEYS);
    outputs[7] = NAN;
    assert_true(kz_sobol_indices(outputs, samples, KEYS, seed, indices, &error));
    test_free(points);
    test_free(outputs);
}

static void assert_known(kz_index index, double known, double tolerance) {
    assert_near(index.value, known, tolerance);
    assert_true(index.q05 < known && known < index.q95);
    assert_true(index.q95 - index.q05 < 10 * tolerance);
}

static void a_sobol_design_finds_ishigamis_indices(void **state) {
    (void)state;
    kz_sensitivity indices[KEYS];
    sobol(8192, 1, 1, indices);
    for (int i = 0; i < KEYS; i++) {
        assert_known(indices[i].first_order, first_orders[i], 0.01);
        assert_known(indices[i].total, totals[i], 0.01);
    }
}

static void a_constant_has_no_indices(void **state) {
    (void)state;
    kz_sensitivity indices[KEYS];
    sobol(16, 1, 0, indices);
    assert_true(isnan(indices[0].first_order.value) && isnan(indices[2].total.q95));
}

static void a_grid_finds_them_too(void **state) {
    (void)state;
    enum { A = 20, B = 24, C = 60 };
    static double outputs[A * B * C];
    for (int i = 0; i < A * B * C; i++) {
        int levels[KEYS] = {i / (B * C), i / C % B, i % C};
        outputs[i] = ishigami(
            (double[]){(levels[0] + 0.5) / A, (levels[1] + 0.5) / B, (levels[2] + 0.5) / C});
    }
    kz_sensitivity indices[KEYS];
    kz_error error;
    assert_true(kz_factorial_indices(outputs, (kz_factorial){KEYS, (int[]){A, B, C}, 1}, 1, indices,
                                     &error));
    for (int i = 0; i < KEYS; i++) {
        assert_near(indices[i].first_order.value, first_orders[i], 0.003);
        assert_near(indices[i].total.value, totals[i], 0.003);
        assert_true(isnan(indices[i].total.q05));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sobol_design_finds_ishigamis_indices),
        cmocka_unit_test(a_constant_has_no_indices),
        cmocka_unit_test(a_grid_finds_them_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
