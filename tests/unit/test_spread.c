#include "report/spread.h"
#include "support/testing.h"

#include <math.h>

enum { SIDE = 401, MIDDLE = SIDE / 2 };

static const kz_grid grid = {SIDE, SIDE, 1000, 9000, 10, 8, 1, NULL};

/* A disc that grows by 20 m a step from step 5, while its centre drifts east. */
static kz_fronts *drifting_disc(double drift, int steps) {
    kz_error error;
    kz_fronts *fronts =
        kz_fronts_create(&grid, kz_grid_x(&grid, MIDDLE), kz_grid_y(&grid, MIDDLE), steps, &error);
    assert_non_null(fronts);
    for (int row = 0; row < SIDE; row++) {
        double arrival[SIDE];
        for (int col = 0; col < SIDE; col++) {
            double x = (col - MIDDLE) * grid.cell_width;
            double y = (MIDDLE - row) * grid.cell_height;
            double slack = 20 * 20 - drift * drift;
            double time = (sqrt(pow(drift * x, 2) + slack * (x * x + y * y)) - drift * x) / slack;
            arrival[col] = 5 + ceil(time) <= steps ? 5 + ceil(time) : -1;
        }
        kz_fronts_add_row(fronts, row, arrival);
    }
    return fronts;
}

static void a_drifting_disc_is_fastest_downwind(void **state) {
    (void)state;
    kz_fronts *fronts = drifting_disc(10, 55);
    for (int direction = 0; direction < KZ_DIRECTIONS; direction++) {
        /* A sector's farthest point is on its side nearest to east. */
        double turn = fmax(fabs(remainder(direction * 45 - 90, 360)) - 22.5, 0) * M_PI / 180;
        double expected = 10 * cos(turn) + sqrt(20 * 20 - pow(10 * sin(turn), 2));
        kz_spread spread = kz_front_spread(fronts, direction);
        assert_near(spread.speed, expected, 0.2);
        assert_int_equal(spread.first_step, 5);
        assert_int_equal(spread.last_step, 55);
    }
    kz_fronts_free(fronts);
}

static void the_edge_of_the_map_does_not_slow_a_front(void **state) {
    (void)state;
    kz_fronts *fronts = drifting_disc(0, 500);
    for (int direction = 0; direction < KZ_DIRECTIONS; direction++)
        assert_near(kz_front_spread(fronts, direction).speed, 20, 0.1);
    assert_int_equal(kz_front_spread(fronts, 0).last_step, 5 + 80);
    kz_fronts_free(fronts);
}

static void area_gives_the_radial_speed(void **state) {
    (void)state;
    double occupied[301] = {0};
    double inside = SIDE * SIDE;
    assert_true(isnan(kz_radial_spread(&grid, occupied, 300, inside).speed));
    for (int step = 3; step <= 300; step++)
        occupied[step] = fmin(M_PI * pow(20.0 * step, 2) / 80, inside);
    kz_spread spread = kz_radial_spread(&grid, occupied, 300, inside);
    assert_near(spread.speed, 20, 1e-9);
    assert_int_equal(spread.first_step, 3);
    assert_int_equal(spread.last_step, 90);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drifting_disc_is_fastest_downwind),
        cmocka_unit_test(the_edge_of_the_map_does_not_slow_a_front),
        cmocka_unit_test(area_gives_the_radial_speed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
