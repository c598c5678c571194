/* A stencil and its jumps together are the kernel, wherever the split falls. 30 chi-square
 * tests, so a right sampler would fail under one seed in 33,000. */
#include "support/jumping.h"

#include <stdlib.h>

enum { REACH = 12, SIDE = 2 * REACH + 1, CELLS = SIDE * SIDE, DRAWS = 100000 };

static double whole_share(const kz_plan *plan) {
    double sum = 0;
    for (int south = -plan->reach_rows; south <= plan->reach_rows; south++)
        for (int east = -plan->reach_cols; east <= plan->reach_cols; east++) {
            assert_true(weight_at(plan, south, east) >= 0);
            sum += weight_at(plan, south, east);
        }
    for (int i = 0; i < plan->jump_count; i++)
        sum += plan->jumps[i].share;
    return sum;
}

/* The stencil is the kernel cut at the radius that it holds; jumps are all the rest. */
static void check_split(kz_kernel kernel, double width, double height, double output) {
    kz_world world = bare_world(SIDE, SIDE, width, height);
    kz_plan plan = plan_of(&kernel, &world, false, output);
    assert_near(whole_share(&plan), 1, 1e-12);
    assert_int_equal(plan.jump_count, 1);
    double jumping = plan.jumps[0].share;
    double margin = kernel.start_anywhere ? 0 : 0.5;
    kz_kernel cut = kernel;
    cut.max_distance =
        fmin((plan.reach_rows + margin) * height, (plan.reach_cols + margin) * width);
    double *whole = chances_by_rays(&kernel, &world.grid, REACH);
    double *near = jumping < 1 ? chances_by_rays(&cut, &world.grid, REACH) : zeros(CELLS, 8);
    double far[CELLS + 2] = {[CELLS] = 1};
    for (int i = 0; i < CELLS; i++) {
        double expected = (1 - jumping) * near[i];
        assert_near(weight_at(&plan, i / SIDE - REACH, i % SIDE - REACH), expected,
                    kernel.start_anywhere ? 1e-4 : 1e-6);
        far[i] = fmax(whole[i] - expected, 0) / jumping + 1e-8;
        far[CELLS] -= far[i];
    }
    far[CELLS] = fmax(far[CELLS], 1e-8);
    double *counts =
        count_landings(&plan.jumps[0], kz_shape_of(SIDE, SIDE, false), REACH, REACH, DRAWS);
    assert_counts_follow(counts, far, CELLS + 2);
    free(counts);
    free(near);
    free(whole);
    kz_plan_free(&plan);
}

static void each_kernel_is_split_exactly(void **state) {
    (void)state;
    for (int kind = 0; kind < KZ_KERNEL_TABLE; kind++)
        check_split(kernel_of((kz_kernel_kind)kind, 160, 0.9), 100, 100, 1 + kind % 3);
    kz_kernel table = kernel_of(KZ_KERNEL_TABLE, 0, 0);
    table.distances = (kz_numbers){(double[]){0, 120, 333, 4000}, 4};
    table.probabilities = (kz_numbers){(double[]){0.1, 0.3, 0.95, 1}, 4};
    check_split(table, 100, 100, 5);
}

static void wind_starts_and_oblong_cells_are_split_exactly(void **state) {
    (void)state;
    const double concentrations[] = {0, 2, 40};
    for (int i = 0; i < 12; i++) {
        kz_kernel kernel = kernel_of(i % 2 ? KZ_KERNEL_CAUCHY : KZ_KERNEL_WEIBULL, 170, 0.7);
        kernel.concentration = concentrations[i % 3];
        kernel.toward = 20 + 97 * i;
        kernel.start_anywhere = i >= 6;
        check_split(kernel, i % 4 < 2 ? 100 : 150, i % 4 < 2 ? 100 : 70, 4);
    }
}

static void a_kernel_that_ends_is_split_exactly(void **state) {
    (void)state;
    kz_kernel kernel = kernel_of(KZ_KERNEL_EXPONENTIAL, 300, 0);
    kernel.max_distance = 900;
    check_split(kernel, 100, 100, 1);
    kernel.start_anywhere = true;
    check_split(kernel, 100, 100, 1);
}

/* A Gaussian is a product of two normal distributions, so its cells are known in closed form. */
static double normal_cell(int offset, double side, double scale, bool anywhere) {
    double sum = 0;
    for (int edge = -1; edge <= 1; edge++) {
        double z = (offset + (anywhere ? edge : edge / 2.0)) * side / scale;
        double below = erfc(-z * M_SQRT1_2) / 2;
        double integral = z * below + exp(-z * z / 2) / sqrt(2 * M_PI);
        sum += anywhere ? (edge ? 1 : -2) * integral * scale / side : edge * below;
    }
    return sum;
}

static void gaussian_weights_are_right_to_nine_places(void **state) {
    (void)state;
    kz_world world = bare_world(50, 50, 100, 80);
    for (int anywhere = 0; anywhere < 2; anywhere++) {
        kz_kernel kernel = kernel_of(KZ_KERNEL_GAUSSIAN, 90, 0);
        kernel.start_anywhere = anywhere;
        kz_plan plan = plan_of(&kernel, &world, false, 1e12);
        for (int south = -9; south <= 9; south++)
            for (int east = -9; east <= 9; east++) {
                assert_near(weight_at(&plan, south, east),
                            normal_cell(south, 80, 90, anywhere) *
                                normal_cell(east, 100, 90, anywhere),
                            1e-9);
                assert_true(weight_at(&plan, south, east) == weight_at(&plan, -south, east));
                assert_true(weight_at(&plan, south, east) == weight_at(&plan, south, -east));
            }
        kz_plan_free(&plan);
    }
}

static void the_stencil_grows_with_output_to_its_padded_widths(void **state) {
    (void)state;
    kz_world world = bare_world(50, 50, 100, 100);
    kz_kernel kernel = kernel_of(KZ_KERNEL_EXPONENTIAL, 80, 0);
    const double outputs[] = {1, 1e3, 1e5};
    const int reaches[] = {3, 7, 11};
    for (int i = 0; i < 3; i++) {
        kz_plan plan = plan_of(&kernel, &world, false, outputs[i]);
        assert_int_equal(plan.reach_rows, reaches[i]);
        assert_int_equal(plan.reach_cols, reaches[i]);
        assert_near(plan.jumps[0].share / exp(-(reaches[i] + 0.5) * 100 / 80), 1, 1e-12);
        kz_plan_free(&plan);
    }
}

static void any_parameters_keep_every_individual(void **state) {
    (void)state;
    kz_world world = bare_world(50, 50, 100, 130);
    const double scales[] = {1e-6, 30, 700, 1e9};
    const double shapes[] = {0.05, 1.5, 200};
    for (int i = 0; i < 12 * KZ_KERNEL_TABLE; i++) {
        kz_kernel kernel = kernel_of((kz_kernel_kind)(i / 12), scales[i % 4], shapes[i % 3]);
        kernel.start_anywhere = i % 5 < 2;
        kernel.concentration = i % 7 < 3 ? pow(1e3, i % 7) : 0;
        kernel.toward = 45 * i;
        kernel.attraction.given = i % 11 == 0;
        kz_plan plan = plan_of(&kernel, &world, i % 2, 10);
        assert_near(whole_share(&plan), 1, 1e-12);
        kz_plan_free(&plan);
    }
}

static void a_mixture_adds_its_entries(void **state) {
    (void)state;
    kz_world world = bare_world(50, 50, 100, 100);
    kz_kernel entries[] = {kernel_of(KZ_KERNEL_MATRIX, 0, 0), kernel_of(KZ_KERNEL_UNIFORM, 0, 0),
                           kernel_of(KZ_KERNEL_EXPONENTIAL, 1e-3, 0)};
    entries[0].weights = (kz_numbers){(double[]){1, 0, 0, 0, 0, 2, 0, 5, 0}, 9};
    entries[0].weight_rows = entries[0].weight_cols = 3;
    entries[0].share = 0.4;
    entries[1].share = 0.25;
    entries[2].share = 0.1;
    kz_plan plan;
    kz_error error = {0};
    assert_true(
        kz_plan_make_dispersal(&plan, &(kz_kernels){entries, 3}, &world, false, 1e-6, &error));
    assert_near(weight_at(&plan, -1, -1), 0.05, 1e-15);
    assert_near(weight_at(&plan, 0, 1), 0.1, 1e-15);
    assert_near(weight_at(&plan, 1, 0), 0.25, 1e-15);
    assert_near(weight_at(&plan, 0, 0), 0.1, 1e-15);
    assert_int_equal(plan.jump_count, 1);
    assert_int_equal(plan.entry_of_jump[0], 1);
    assert_near(whole_share(&plan), 0.75, 1e-15);
    kz_plan_free(&plan);
    assert_true(kz_plan_make_dispersal(&plan, &(kz_kernels){entries, 0}, &world, false, 1, &error));
    assert_true(weight_at(&plan, 0, 0) == 1 && plan.jump_count == 0);
    kz_plan_free(&plan);
}

static void a_matrix_wider_than_any_stencil_jumps_and_wraps(void **state) {
    (void)state;
    double weights[101] = {[0] = 1, [50] = 4, [90] = 3};
    kz_kernel kernel = kernel_of(KZ_KERNEL_MATRIX, 0, 0);
    kernel.weights = (kz_numbers){weights, 101};
    kernel.weight_rows = 1;
    kernel.weight_cols = 101;
    kz_world world = bare_world(1, 7, 100, 100);
    kz_plan plan = plan_of(&kernel, &world, true, 100);
    assert_near(weight_at(&plan, 0, 0), 0.5, 1e-15);
    assert_near(plan.jumps[0].share, 0.5, 1e-15);
    double *counts = count_landings(&plan.jumps[0], kz_shape_of(1, 7, true), 0, 0, DRAWS);
    assert_counts_follow(counts, (double[9]){[6] = 0.25, [5] = 0.75}, 9);
    free(counts);
    kz_plan_free(&plan);
}

static void uniform_and_very_long_kernels_reach_every_cell_alike(void **state) {
    (void)state;
    kz_world world = bare_world(3, 5, 100, 100);
    kz_kernel kernels[] = {kernel_of(KZ_KERNEL_UNIFORM, 0, 0),
                           kernel_of(KZ_KERNEL_EXPONENTIAL, 1e30, 0)};
    double alike[17] = {0};
    for (int i = 0; i < 15; i++)
        alike[i] = 1.0 / 15;
    for (int wrap = 0; wrap < 2; wrap++) {
        kz_plan plan = plan_of(&kernels[wrap], &world, wrap, 1);
        double *counts = count_landings(&plan.jumps[0], kz_shape_of(3, 5, wrap), 2, 1, DRAWS);
        assert_counts_follow(counts, alike, 17);
        free(counts);
        kz_plan_free(&plan);
    }
}

static void a_summary_has_the_distances_and_the_share_that_leaves(void **state) {
    (void)state;
    kz_kernel_summary summary;
    kz_error error = {0};
    for (int coarse = 0; coarse < 2; coarse++) {
        double side = coarse ? 1e4 : 100;
        kz_world world = bare_world(9, 9, side, side);
        kz_kernel kernel = kernel_of(KZ_KERNEL_GAUSSIAN, 1500, 0);
        assert_true(kz_kernel_summarise(&kernel, &world, &summary, &error));
        assert_near(summary.median, 1500 * sqrt(2 * log(2)), 1e-6);
        assert_near(summary.percentile_99, 1500 * sqrt(2 * log(100)), 1e-6);
        assert_near(summary.leaving, 1 - pow(normal_cell(0, side, 1500, false), 2), 1e-9);
    }
    kz_world world = bare_world(1, 4, 100, 100);
    kz_kernel uniform = kernel_of(KZ_KERNEL_UNIFORM, 0, 0);
    assert_true(kz_kernel_summarise(&uniform, &world, &summary, &error));
    assert_near(summary.median, 100, 1e-6);
    assert_near(summary.percentile_99, 300, 1e-6);
    assert_near(summary.leaving, 0.75, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_is_split_exactly),
        cmocka_unit_test(wind_starts_and_oblong_cells_are_split_exactly),
        cmocka_unit_test(a_kernel_that_ends_is_split_exactly),
        cmocka_unit_test(gaussian_weights_are_right_to_nine_places),
        cmocka_unit_test(the_stencil_grows_with_output_to_its_padded_widths),
        cmocka_unit_test(any_parameters_keep_every_individual),
        cmocka_unit_test(a_mixture_adds_its_entries),
        cmocka_unit_test(a_matrix_wider_than_any_stencil_jumps_and_wraps),
        cmocka_unit_test(uniform_and_very_long_kernels_reach_every_cell_alike),
        cmocka_unit_test(a_summary_has_the_distances_and_the_share_that_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
