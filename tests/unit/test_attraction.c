/* Destinations in proportion to the kernel times their attraction. 14 chi-square tests, so a
 * right sampler would fail under one seed in 70,000. */
#include "dispersal/distance.h"
#include "dispersal/pyramid.h"
#include "dispersal/tables.h"
#include "kernels/model/dispersal/attraction_sums.h"
#include "support/jumping.h"

#include <stdlib.h>

enum { ROWS = 27, COLS = 41, CELLS = ROWS * COLS, REACH = 41, SIDE = 2 * REACH + 1, DRAWS = 8000 };

/* The Bessel function that scales a von Mises density. */
static const double I0_OF_2 = 2.2795853023360673;

static void each_square(kz_attraction_sums *pass, const kz_shape *shape,
                        void (*rule)(const kz_attraction_sums *, const kz_shape *, int, int)) {
    for (int row = 0; row < kz_squares_along(shape->rows, pass->level); row++)
        for (int col = 0; col < kz_squares_along(shape->cols, pass->level); col += KZ_LANES)
            rule(pass, shape, row, col);
}

static void sum_squares(const kz_attraction_sums *pass, const kz_shape *shape, int row, int col) {
    kz_sum_squares(pass, shape, row, col);
}

static void weigh_squares(const kz_attraction_sums *pass, const kz_shape *shape, int row, int col) {
    kz_weigh_squares(pass, shape, row, col);
}

/* Does on the host what a back end does. */
static void sum_attraction(kz_jump_kernel *jump, const kz_shape *shape) {
    kz_lookup *table = &jump->lookups[KZ_PLACES_LOOKUP];
    size_t at = 0;
    assert_non_null(kz_table_extend(table, kz_lookup_room(jump, KZ_PLACES_LOOKUP) - table->length,
                                    &at, &(kz_error){0}));
    kz_attraction_sums pass = {.jump = *jump};
    int top = kz_whole_map(jump).level;
    for (pass.level = 1; pass.level <= top; pass.level++)
        each_square(&pass, shape, sum_squares);
    for (pass.level = top; pass.level >= KZ_FINEST_LIST; pass.level--)
        each_square(&pass, shape, weigh_squares);
}

static double *attracted_landings(kz_kernel kernel, const kz_world *world, bool wrap,
                                  const float *map, int row, int col, int draws) {
    kz_shape shape = kz_shape_of(world->grid.rows, world->grid.cols, wrap);
    float *padded = zeros(kz_padded_cells(&shape), sizeof *padded);
    for (int i = 0; i < shape.rows; i++)
        memcpy(padded + kz_cell(&shape, i, 0), map + (size_t)i * shape.cols,
               shape.cols * sizeof *map);
    kernel.attraction.given = true;
    kz_plan plan = plan_of(&kernel, world, wrap, 100);
    assert_true(plan.jumps[0].share == 1);
    plan.jumps[0].attraction = kz_field_of(3, padded);
    sum_attraction(&plan.jumps[0], &shape);
    double *counts = count_landings(&plan.jumps[0], shape, row, col, draws);
    kz_plan_free(&plan);
    free(padded);
    return counts;
}

static void assert_in_proportion(double *counts, double *weights, size_t cells) {
    double sum = 0;
    for (size_t i = 0; i < cells; i++)
        sum += weights[i];
    for (size_t i = 0; i < cells; i++)
        weights[i] /= sum;
    assert_counts_follow(counts, weights, cells + 2);
    free(counts);
}

/* Every `apart`-th cell gets the attraction that makes it about as likely as any other, so that
 * each part of the kernel is seen, and so that drawing from the kernel alone seldom finds one. */
static void check_attraction(kz_kernel kernel, double height, int row, int col, int apart) {
    kz_world world = bare_world(ROWS, COLS, 100, height);
    double *chances = chances_by_rays(&kernel, &world.grid, REACH);
    float map[CELLS] = {0};
    double weights[CELLS + 2] = {0};
    for (int i = 0; i < CELLS; i++) {
        double chance = chances[(i / COLS - row + REACH) * SIDE + i % COLS - col + REACH];
        if ((i - row * COLS - col) % apart == 0 && chance > 1e-9)
            map[i] = (float)((1 + i % 3) / chance);
        weights[i] = chance * map[i];
    }
    assert_in_proportion(attracted_landings(kernel, &world, false, map, row, col, DRAWS), weights,
                         CELLS);
    free(chances);
}

static void rings_hold_each_density_and_bound_it(void **state) {
    (void)state;
    kz_world world = bare_world(300, 300, 100, 100);
    kz_random random = {.seed = 9};
    kz_stream stream = kz_stream_of(&random, 0, 0);
    for (int i = 0; i < 2 * KZ_KERNEL_TABLE; i++) {
        kz_kernel kernel = kernel_of((kz_kernel_kind)(i / 2), 700, i % 2 ? 0.5 : 3);
        kernel.attraction.given = true;
        kernel.concentration = i % 3 ? 0 : 2;
        kernel.toward = 50 * i;
        kz_plan plan = plan_of(&kernel, &world, false, 1);
        kz_heading wind = kz_heading_of(plan.jumps[0].toward);
        kz_distance distance;
        assert_true(kz_distance_of(&distance, &kernel, &(kz_error){0}));
        for (int j = 0; j < 2000; j++) {
            double metres = 251 * pow(100, kz_fraction(&stream));
            double turns = kz_fraction(&stream);
            double east = metres * sin(2 * M_PI * turns);
            double north = metres * cos(2 * M_PI * turns);
            double density = kz_density_at(plan.jumps, wind, east, north);
            double further = kz_distance_beyond(&distance, metres + 0.01);
            double slope = (kz_distance_beyond(&distance, metres - 0.01) - further) / 0.02;
            double deviation = 2 * M_PI * turns - kernel.toward * M_PI / 180;
            double truth =
                slope / (2 * M_PI * metres) * (i % 3 ? 1 : exp(2 * cos(deviation)) / I0_OF_2);
            assert_near(density, truth, (further > 1e-6 ? 2e-5 : 1e-3) * truth + 1e-22);
            double size = metres * pow(4, 1 - 4 * kz_fraction(&stream));
            kz_box box = {east - size * kz_fraction(&stream), east + size * kz_fraction(&stream),
                          north - size * kz_fraction(&stream), north + size * kz_fraction(&stream)};
            assert_true(kz_density_in(plan.jumps, wind, box, 0).high >= density);
        }
        kz_plan_free(&plan);
    }
}

static void thin_and_fat_tails_are_reweighted(void **state) {
    (void)state;
    check_attraction(kernel_of(KZ_KERNEL_GAUSSIAN, 200, 0), 100, 4, 34, 7);
    check_attraction(kernel_of(KZ_KERNEL_WEIBULL, 200, 0.5), 100, 26, 0, 40);
    check_attraction(kernel_of(KZ_KERNEL_CAUCHY, 200, 0), 100, 16, 15, 17);
}

static void so_are_rings_gaps_and_ends(void **state) {
    (void)state;
    check_attraction(kernel_of(KZ_KERNEL_LOGNORMAL, 1200, 0.1), 100, 13, 9, 5);
    kz_kernel table = kernel_of(KZ_KERNEL_TABLE, 0, 0);
    table.distances = (kz_numbers){(double[]){0, 320, 1130, 1800}, 4};
    table.probabilities = (kz_numbers){(double[]){0.1, 0.9, 0.9, 1}, 4};
    check_attraction(table, 100, 13, 20, 3);
    kz_kernel cut = kernel_of(KZ_KERNEL_CAUCHY, 100, 0);
    cut.max_distance = 930;
    check_attraction(cut, 100, 13, 20, 3);
}

static void so_are_wind_starts_and_oblong_cells(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        kz_kernel kernel = kernel_of(KZ_KERNEL_EXPONENTIAL, 250, 0);
        kernel.concentration = i % 2 ? 30 : 1.5;
        kernel.toward = 60 + 85 * i;
        kernel.start_anywhere = i >= 2;
        check_attraction(kernel, i % 3 ? 55 : 140, 12, 17, i % 2 ? 3 : 20);
    }
}

static void every_copy_of_a_map_that_wraps_attracts(void **state) {
    (void)state;
    kz_world world = bare_world(6, 9, 100, 100);
    kz_kernel kernel = kernel_of(KZ_KERNEL_EXPONENTIAL, 330, 0);
    kernel.concentration = 1;
    kernel.toward = 300;
    const float map[54] = {[0] = 1, [8] = 2, [22] = 9, [39] = 1, [53] = 1};
    double *chances = chances_by_rays(&kernel, &world.grid, REACH);
    double weights[56] = {0};
    for (int i = 0; i < SIDE * SIDE; i++) {
        int cell = (i / SIDE - REACH + 4 + 60) % 6 * 9 + (i % SIDE - REACH + 2 + 90) % 9;
        weights[cell] += chances[i] * map[cell];
    }
    assert_in_proportion(attracted_landings(kernel, &world, true, map, 4, 2, 5 * DRAWS), weights,
                         54);
    free(chances);
}

static void so_are_a_matrix_and_the_uniform(void **state) {
    (void)state;
    kz_world world = bare_world(3, 5, 100, 100);
    const float map[15] = {1, 2, 0, 0, 900, 3, 0, 4, 0, 0, 5, 6, 7, 0, 1};
    kz_kernel kernel = kernel_of(KZ_KERNEL_MATRIX, 0, 0);
    kernel.weights = (kz_numbers){(double[]){9, 1, 2, 9, 3, 4, 9, 0, 5}, 9};
    kernel.weight_rows = kernel.weight_cols = 3;
    assert_in_proportion(attracted_landings(kernel, &world, false, map, 1, 0, DRAWS),
                         (double[17]){[0] = 1, [1] = 4, [5] = 9, [11] = 30}, 15);
    double weights[17] = {0};
    for (int i = 0; i < 15; i++)
        weights[i] = map[i];
    kernel = kernel_of(KZ_KERNEL_UNIFORM, 0, 0);
    assert_in_proportion(attracted_landings(kernel, &world, false, map, 1, 0, DRAWS), weights, 15);
}

/* The kernel sends them fewer than one in 10^13. */
static void two_towns_far_out_in_the_tail_get_everyone(void **state) {
    (void)state;
    enum { LONG = 700, FIRST = 500 * LONG + 400, SECOND = 20 * LONG + 640 };
    kz_world world = bare_world(LONG, LONG, 100, 100);
    float *map = zeros((size_t)LONG * LONG, sizeof *map);
    double *weights = zeros((size_t)LONG * LONG + 2, sizeof *weights);
    map[FIRST] = map[SECOND] = 1;
    weights[FIRST] = exp(-hypot(500, 400) / 30) / hypot(500, 400);
    weights[SECOND] = exp(-hypot(20, 640) / 30) / hypot(20, 640);
    kz_kernel kernel = kernel_of(KZ_KERNEL_EXPONENTIAL, 3000, 0);
    assert_in_proportion(attracted_landings(kernel, &world, false, map, 0, 0, DRAWS), weights,
                         (size_t)LONG * LONG);
    kernel.max_distance = 60000;
    double *counts = attracted_landings(kernel, &world, false, map, 0, 0, 100);
    assert_true(counts[LONG * LONG + 1] == 100);
    free(counts);
    free(weights);
    free(map);
}

static void a_map_of_one_cell_keeps_all_or_blocks_all(void **state) {
    (void)state;
    kz_world world = bare_world(1, 1, 100, 100);
    for (int i = 0; i < 4; i++) {
        double *counts = attracted_landings(kernel_of(KZ_KERNEL_CAUCHY, 5000, 0), &world, i / 2,
                                            &(float){(float)(i % 2)}, 0, 0, 100);
        assert_true(counts[i % 2 ? 0 : 2] == 100);
        free(counts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_hold_each_density_and_bound_it),
        cmocka_unit_test(thin_and_fat_tails_are_reweighted),
        cmocka_unit_test(so_are_rings_gaps_and_ends),
        cmocka_unit_test(so_are_wind_starts_and_oblong_cells),
        cmocka_unit_test(every_copy_of_a_map_that_wraps_attracts),
        cmocka_unit_test(so_are_a_matrix_and_the_uniform),
        cmocka_unit_test(two_towns_far_out_in_the_tail_get_everyone),
        cmocka_unit_test(a_map_of_one_cell_keeps_all_or_blocks_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
