/* Permeability. 5 chi-square tests, so a right sampler would fail under one seed in 200,000. */
#include "dispersal/radial.h"
#include "support/jumping.h"
#include "support/path_cases.h"

#include <stdlib.h>

enum { REACH = 8, SIDE = 2 * REACH + 1, CELLS = SIDE * SIDE, PITCH = 64, DRAWS = 200000 };

/* The whole kernel, with no part left to a stencil. */
static kz_jump_kernel barred_jump(kz_kernel kernel, const kz_world *world, kz_field ground) {
    kz_jump_kernel jump = {.share = 1, .permeability = ground, .kind = KZ_JUMP_UNIFORM};
    kz_radial radial;
    kz_error error = {0};
    assert_true(kernel.kind == KZ_KERNEL_UNIFORM ||
                (kz_radial_of(&radial, &kernel, world, &error) &&
                 kz_radial_jump(&radial, -1, &jump, &error)));
    return jump;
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
        kz_jump_kernel jump = barred_jump(kernel, &world, kz_field_of(0.95, mapped ? *ground : 0));
        double chances[CELLS + 2] = {[CELLS + 1] = 1};
        for (int to = 0; to < CELLS; to++) {
            chances[to] = 1.0 / CELLS;
            for (int i = 0; i < CELLS; i++)
                if (path_touches(to / SIDE - REACH, to % SIDE - REACH, i / SIDE - REACH,
                                 i % SIDE - REACH))
                    chances[to] *= 0.95 * (mapped ? ground[i / SIDE][i % SIDE] : 1);
            chances[CELLS + 1] -= chances[to];
        }
        double *counts = count_landings(&jump, kz_shape_of(SIDE, SIDE, false), REACH, REACH, DRAWS);
        assert_counts_follow(counts, chances, CELLS + 2);
        free(counts);
        free((void *)kz_kernel_table(&jump));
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
        kz_jump_kernel jump = barred_jump(kernel, &world, kz_field_of(1, *ground));
        double *whole = chances_by_rays(&kernel, &world.grid, REACH);
        double chances[CELLS + 2] = {[CELLS] = 1};
        for (int i = 0; i < CELLS; i++)
            chances[CELLS] -= chances[i] = whole[i];
        double *counts = count_landings(&jump, kz_shape_of(SIDE, SIDE, false), REACH, REACH, DRAWS);
        assert_counts_follow(counts, chances, CELLS + 2);
        free(counts);
        free(whole);
        free((void *)kz_kernel_table(&jump));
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
        kz_jump_kernel jump = barred_jump(kernel, &world, kz_field_of(1, *ground));
        double *counts = count_landings(&jump, kz_shape_of(SIDE, SIDE, wrap), source / SIDE,
                                        source % SIDE, 5000);
        double within = 0;
        for (int i = 0; i < CELLS; i++)
            within += rings[i] < 5 ? counts[i] : 0;
        assert_true(within > 200 && within + counts[CELLS + 1] == 5000);
        free(counts);
        free((void *)kz_kernel_table(&jump));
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
