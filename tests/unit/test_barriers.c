/* Permeability. 5 chi-square tests, so a right sampler would fail under one seed in 200,000. */
#include "support/jumping.h"
#include "support/path_cases.h"

#include <stdlib.h>

enum { REACH = 8, SIDE = 2 * REACH + 1, CELLS = SIDE * SIDE, PITCH = 64, DRAWS = 200000 };

static kz_plan barred_plan(kz_kernel kernel, const kz_world *world, bool wrap, kz_field ground) {
    kernel.permeability.given = true;
    kz_plan plan = plan_of(&kernel, world, wrap, 100);
    assert_int_equal(plan.reach_rows + plan.reach_cols, 0);
    plan.jumps[0].permeability = ground;
    return plan;
}

static void chances_multiply_over_every_cell_touched(void **state) {
    (void)state;
    static float ground[SIDE][PITCH];
    const float kinds[] = {1, 0.9F, 1, 0.5F, 1, 1, 0.8F};
    for (int i = 0; i < CELLS; i++)
        ground[i / SIDE][i % SIDE] = i % 41 == 7 || i == CELLS / 2 ? 0 : kinds[i * i % 31 % 7];
    kz_world world = bare_world(SIDE, SIDE, 100, 100);
    kz_kernel kernel = kernel_of(KZ_KERNEL_UNIFORM, 0, 0);
    for (int mapped = 0; mapped < 2; mapped++) {
        kz_plan plan = barred_plan(kernel, &world, false, kz_field_of(0.95, mapped ? *ground : 0));
        double chances[CELLS + 2] = {[CELLS + 1] = 1};
        for (int to = 0; to < CELLS; to++) {
            chances[to] = 1.0 / CELLS;
            for (int i = 0; i < CELLS; i++)
                if (path_touches(to / SIDE - REACH, to % SIDE - REACH, i / SIDE - REACH,
                                 i % SIDE - REACH))
                    chances[to] *= 0.95 * (mapped ? ground[i / SIDE][i % SIDE] : 1);
            chances[CELLS + 1] -= chances[to];
        }
        double *counts =
            count_landings(&plan.jumps[0], kz_shape_of(SIDE, SIDE, false), REACH, REACH, DRAWS);
        assert_counts_follow(counts, chances, CELLS + 2);
        free(counts);
        kz_plan_free(&plan);
    }
}

static void open_ground_leaves_the_kernel_as_it_is(void **state) {
    (void)state;
    static float ground[SIDE][PITCH];
    for (int i = 0; i < CELLS; i++)
        ground[i / SIDE][i % SIDE] = 1;
    kz_world world = bare_world(SIDE, SIDE, 100, 100);
    for (int anywhere = 0; anywhere < 2; anywhere++) {
        kz_kernel kernel = kernel_of(KZ_KERNEL_CAUCHY, 150, 0);
        kernel.start_anywhere = anywhere;
        kz_plan plan = barred_plan(kernel, &world, false, kz_field_of(1, *ground));
        double *whole = chances_by_rays(&kernel, &world.grid, REACH);
        whole[CELLS / 2] -= weight_at(&plan, 0, 0);
        double chances[CELLS + 2] = {[CELLS] = 1};
        for (int i = 0; i < CELLS; i++)
            chances[CELLS] -= chances[i] = whole[i] / plan.jumps[0].share;
        double *counts =
            count_landings(&plan.jumps[0], kz_shape_of(SIDE, SIDE, false), REACH, REACH, DRAWS);
        assert_counts_follow(counts, chances, CELLS + 2);
        free(counts);
        free(whole);
        kz_plan_free(&plan);
    }
}

/* Nor does any leave the map, however far it would have gone. */
static void a_diagonal_line_one_cell_thick_stops_all(void **state) {
    (void)state;
    static float ground[SIDE][PITCH];
    int rings[CELLS];
    for (int i = 0; i < CELLS; i++) {
        rings[i] = abs(i / SIDE - REACH) + abs(i % SIDE - REACH);
        ground[i / SIDE][i % SIDE] = rings[i] != 5 ? 1.0F : 0.0F;
    }
    kz_world world = bare_world(SIDE, SIDE, 100, 70);
    for (int source = 0; source < CELLS; source++) {
        if (rings[source] >= 5)
            continue;
        bool wrap = source % 3 == 0;
        kz_kernel kernel = kernel_of(KZ_KERNEL_POWER_LAW, 100, 0.3);
        kernel.start_anywhere = source % 2;
        kz_plan plan = barred_plan(kernel, &world, wrap, kz_field_of(1, *ground));
        double *counts = count_landings(&plan.jumps[0], kz_shape_of(SIDE, SIDE, wrap),
                                        source / SIDE, source % SIDE, 5000);
        double within = 0;
        for (int i = 0; i < CELLS; i++)
            within += rings[i] < 5 ? counts[i] : 0;
        assert_true(within > 200 && within + counts[CELLS + 1] == 5000);
        free(counts);
        kz_plan_free(&plan);
    }
}

static void every_lap_of_a_map_that_wraps_counts(void **state) {
    (void)state;
    static float ground[PITCH] = {0.999F, 1, 1, 1};
    kz_shape shape = kz_shape_of(1, 4, true);
    kz_jump_kernel jump = {.permeability = kz_field_of(1, ground)};
    kz_random random = {.seed = 5};
    kz_stream stream = kz_stream_of(&random, 0, 0);
    double counts[2] = {0};
    for (int i = 0; i < 4000; i++) {
        counts[kz_gets_through(&jump, &shape, &stream, 0, 0, (kz_shift){0, -2000})]++;
        assert_false(i < 20 &&
                     kz_gets_through(&jump, &shape, &stream, 0, 0, (kz_shift){0, 1LL << 40}));
    }
    assert_counts_follow(counts, (double[]){1 - pow(0.999, 500), pow(0.999, 500)}, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chances_multiply_over_every_cell_touched),
        cmocka_unit_test(open_ground_leaves_the_kernel_as_it_is),
        cmocka_unit_test(a_diagonal_line_one_cell_thick_stops_all),
        cmocka_unit_test(every_lap_of_a_map_that_wraps_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
