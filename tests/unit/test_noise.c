#include "support/testing.h"

#include "world/layers/noise.h"

#include <stdlib.h>

enum { SIDE = 1001, CELLS = SIDE * SIDE, BINS = 10 };

static float *noise_of(double patch) {
    kz_grid grid = {SIDE, SIDE, 0, 0, 100, 200, 1, NULL};
    kz_error error;
    float *values = calloc(CELLS, sizeof *values);
    assert_true(values && kz_noise(&grid, 5, patch, values, &error));
    return values;
}

/* Of a uniform field with itself, `shift` cells further on. */
static double correlation(const float *values, int shift) {
    double sum = 0;
    for (int i = shift; i < CELLS; i++)
        sum += (values[i] - 0.5) * (values[i - shift] - 0.5);
    return 12 * sum / (CELLS - shift);
}

static void values_are_uniform_at_any_patch(void **state) {
    (void)state;
    const double patches[] = {0, 150, 1000};
    for (int i = 0; i < 3; i++) {
        float *values = noise_of(patches[i]);
        double counts[BINS] = {0};
        for (int cell = 0; cell < CELLS; cell++) {
            assert_true(values[cell] >= 0 && values[cell] <= 1);
            counts[values[cell] < 1 ? (int)(values[cell] * BINS) : BINS - 1]++;
        }
        /* At least 20,000 independent patches: five standard errors. */
        for (int bin = 0; bin < BINS; bin++)
            assert_near(counts[bin] / CELLS, 0.1, 0.01);
        free(values);
    }
}

static void patches_are_round_on_the_ground(void **state) {
    (void)state;
    float *values = noise_of(2000);
    assert_true(correlation(values, 4) > 0.8);
    assert_near(correlation(values, 10), correlation(values, 5 * SIDE), 0.04);
    assert_near(correlation(values, 20), 0.05, 0.05);
    free(values);
    values = noise_of(0);
    assert_near(correlation(values, 1), 0, 0.005);
    assert_near(correlation(values, SIDE), 0, 0.005);
    free(values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_uniform_at_any_patch),
        cmocka_unit_test(patches_are_round_on_the_ground),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
