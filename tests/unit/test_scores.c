#include "geo/distance.h"
#include "stats/scores.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 23, COLS = 31, CELLS = ROWS * COLS };

/* On the sphere this goes through the chord, which the code under test does not. */
static double metres_between(const kz_grid *grid, int a, int b) {
    double x[] = {kz_grid_x(grid, a % grid->cols), kz_grid_x(grid, b % grid->cols)};
    double y[] = {kz_grid_y(grid, a / grid->cols), kz_grid_y(grid, b / grid->cols)};
    if (grid->metres_per_unit > 0)
        return hypot(x[0] - x[1], y[0] - y[1]) * grid->metres_per_unit;
    double east = (x[1] - x[0]) * M_PI / 180;
    double from = y[0] * M_PI / 180;
    double to = y[1] * M_PI / 180;
    double chord =
        hypot(hypot(cos(to) * cos(east) - cos(from), cos(to) * sin(east)), sin(to) - sin(from));
    return 2 * 6371008.8 * asin(fmin(chord / 2, 1));
}

static void check_against_brute_force(const kz_grid *grid, const uint8_t *marks) {
    kz_error error;
    kz_distances *distances = kz_distances_create(grid, marks, 1, &error);
    assert_non_null(distances);
    for (int col = 0; col < grid->cols; col++) {
        const double *metres = kz_distances_column(distances, col);
        for (int row = 0; row < grid->rows; row++) {
            double nearest = INFINITY;
            for (int cell = 0; cell < grid->rows * grid->cols; cell++)
                if (marks[cell])
                    nearest = fmin(nearest, metres_between(grid, row * grid->cols + col, cell));
            if (isinf(nearest))
                assert_true(isinf(metres[row]));
            else
                assert_near(metres[row], nearest, (grid->metres_per_unit ? 1e-12 : 1e-6) * nearest);
        }
    }
    kz_distances_free(distances);
}

static void distances_match_brute_force(void **state) {
    (void)state;
    const kz_grid grids[] = {
        {ROWS, COLS, 0, 0, 100, 100, 1, NULL},
        {ROWS, COLS, 0, 0, 30, 250, 0.3048, NULL},
        {ROWS, COLS, 0, 0, 7, 0.5, 1000, NULL},
        {1, COLS, 0, 0, 10, 10, 1, NULL},
        {ROWS, 1, 0, 0, 10, 10, 1, NULL},
        {ROWS, COLS, -100, 80, 2, 1.5, 0, NULL},
        {ROWS, COLS, -180, 90, 360.0 / COLS, 180.0 / ROWS, 0, NULL},
        {ROWS, COLS, -170, 60, 11, 5, 0, NULL},
    };
    const double densities[] = {0, 0.003, 0.02, 0.1, 0.6};
    unsigned short seed[3] = {1, 2, 3};
    uint8_t marks[CELLS];
    for (size_t g = 0; g < sizeof grids / sizeof *grids; g++)
        for (size_t d = 0; d < sizeof densities / sizeof *densities; d++) {
            for (int cell = 0; cell < CELLS; cell++)
                marks[cell] = erand48(seed) < densities[d];
            check_against_brute_force(&grids[g], marks);
        }
}

static void tables_of_billions_do_not_overflow(void **state) {
    (void)state;
    kz_scores scores = {.hits = 6000000000,
                        .misses = 1000000000,
                        .false_alarms = 3000000000,
                        .correct_absences = 10000000000};
    kz_score_table(&scores);
    assert_int_equal(scores.cells, 20000000000);
    assert_near(scores.mcc, (6.0 * 10 - 1 * 3) / sqrt(9.0 * 7 * 13 * 11), 1e-15);
    assert_near(scores.quantity_disagreement, 0.1, 1e-15);
    assert_near(scores.allocation_disagreement, 0.1, 1e-15);
}

static void auc_counts_every_pair(void **state) {
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    double forecast[CELLS];
    double truth[CELLS];
    for (int tenths = 2; tenths < 10; tenths += 6) {
        for (int cell = 0; cell < CELLS; cell++) {
            truth[cell] = erand48(seed) < tenths / 10.0;
            forecast[cell] = floor(6 * erand48(seed) + 2 * truth[cell]) / 8;
        }
        double wins = 0;
        double pairs = 0;
        for (int a = 0; a < CELLS; a++)
            for (int b = 0; b < CELLS; b++) {
                double pair = truth[a] * (1 - truth[b]);
                pairs += pair;
                wins += pair * ((forecast[a] > forecast[b]) + 0.5 * (forecast[a] == forecast[b]));
            }
        kz_scores scores;
        kz_error error;
        assert_true(kz_score(&(kz_comparison){CELLS, forecast, truth, 0.5, 0, NULL, NULL}, &scores,
                             &error));
        assert_near(scores.auc, wins / pairs, 1e-14);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_match_brute_force),
        cmocka_unit_test(tables_of_billions_do_not_overflow),
        cmocka_unit_test(auc_counts_every_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
