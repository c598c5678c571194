/* The tree of paths and the skips over open ground, against products over every cell touched. */
#include "kernels/model/core/tiles.h"
#include "support/jumping.h"
#include "support/path_cases.h"

#include <stdlib.h>

static kz_backend *open_cpu(void) {
    char why[256];
    kz_backend_options options = {.kind = KZ_BACKEND_CPU, .threads = 1};
    return kz_backend_open(&options, why, sizeof why);
}

static double path_chance(const path_case *sample, int from_row, int from_col, int rows, int cols) {
    double chance = 1;
    for (int down = rows < 0 ? rows : 0; down <= (rows > 0 ? rows : 0); down++)
        for (int across = cols < 0 ? cols : 0; across <= (cols > 0 ? cols : 0); across++) {
            int row = from_row + down;
            int col = from_col + across;
            if (path_touches(rows, cols, down, across) &&
                kz_find_on_map(&sample->shape, &row, &col))
                chance *= sample->number * sample->ground[kz_cell(&sample->shape, row, col)];
        }
    return chance;
}

/* With the barriers, or as if all ground were open. */
static double pressure_at(const path_case *sample, int to_row, int to_col, bool barred) {
    double sum = 0;
    for (size_t i = 0; i < kz_offset_count(sample->offsets); i++) {
        kz_shift shift = kz_offset_shift(sample->offsets, i);
        int row = to_row - (int)shift.rows;
        int col = to_col - (int)shift.cols;
        if (sample->weights[i] > 0 && kz_find_on_map(&sample->shape, &row, &col))
            sum += sample->weights[i] * sample->output[kz_cell(&sample->shape, row, col)] *
                   (barred ? path_chance(sample, row, col, (int)shift.rows, (int)shift.cols) : 1);
    }
    return sum;
}

static void flagged_cells_get_each_tap_times_its_path_and_the_others_need_not(void **state) {
    (void)state;
    kz_backend *cpu = open_cpu();
    int seen[2] = {0};
    for (unsigned number = 0; number < PATH_CASES; number++) {
        path_case sample = path_case_make(number);
        path_outcome outcome = path_case_run(&sample, cpu);
        const kz_shape *shape = &sample.shape;
        int cells = shape->rows * shape->cols;
        int stride = 1 + (int)(cells * pow((double)kz_offset_count(sample.offsets), 2) / 4e6);
        for (int i = cells - 1; i >= 0; i -= stride) {
            int row = i / shape->cols;
            int col = i % shape->cols;
            size_t cell = kz_cell(shape, row, col);
            bool flagged = kz_cell_bits(outcome.maps.near, cell, 1);
            double expected = pressure_at(&sample, row, col, true);
            assert_near(outcome.pressure[cell], flagged ? expected : 0, 1e-5 * expected + 1e-30);
            assert_true(flagged || expected == pressure_at(&sample, row, col, false));
            kz_tile tile = kz_tile_at(shape, row / KZ_TILE_ROWS, col / KZ_TILE_COLS);
            assert_true(outcome.pressure[cell] == 0 || outcome.pressure_tiles[tile.index]);
            seen[flagged]++;
        }
        free(outcome.pressure);
        path_case_free(&sample);
    }
    assert_true(seen[0] > 1000 && seen[1] > 1000);
    cpu->close(cpu);
}

static void a_skip_passes_over_no_barrier(void **state) {
    (void)state;
    kz_backend *cpu = open_cpu();
    kz_random random = {.seed = 3};
    kz_stream stream = kz_stream_of(&random, 0, 0);
    int skipping_and_barred = 0;
    for (unsigned number = 0; number < PATH_CASES; number++) {
        path_case sample = path_case_make(number);
        path_outcome outcome = path_case_run(&sample, cpu);
        const kz_shape *shape = &sample.shape;
        const uint8_t *clearance = outcome.maps.clearance;
        kz_field field = kz_field_of(sample.number, sample.ground);
        for (int i = 0; i < 1000; i++) {
            int row = (int)kz_below(&stream, (uint64_t)shape->rows);
            int col = (int)kz_below(&stream, (uint64_t)shape->cols);
            int rows = (int)kz_below(&stream, 81) - 40;
            /* A slope of 1 or 1/3 passes corners. */
            int cols = i % 4 < 2 ? rows * (i % 4 ? -3 : 1) : (int)kz_below(&stream, 161) - 80;
            double chance = path_chance(&sample, row, col, rows, cols);
            kz_shift shift = {rows, cols};
            assert_true(kz_path_chance_reaches(field, clearance, shape, row, col, shift,
                                               chance * (1 - 1e-9)));
            assert_false(kz_path_chance_reaches(field, clearance, shape, row, col, shift,
                                                chance * (1 + 1e-9) + 1e-300));
            skipping_and_barred +=
                chance < 1 && kz_open_ahead(clearance, shape, row, col, 1, 1) > 1;
        }
        free(outcome.pressure);
        path_case_free(&sample);
    }
    assert_true(skipping_and_barred > 500);
    cpu->close(cpu);
}

static void a_path_is_as_long_as_the_cells_that_it_touches(void **state) {
    (void)state;
    for (int rows = 0; rows <= 24; rows++)
        for (int cols = 0; cols <= 24; cols++) {
            int touched = 0;
            for (int i = 0; i < (rows + 1) * (cols + 1); i++)
                touched += path_touches(rows, cols, i / (cols + 1), i % (cols + 1));
            assert_int_equal(kz_path_length(rows, cols), touched);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flagged_cells_get_each_tap_times_its_path_and_the_others_need_not),
        cmocka_unit_test(a_skip_passes_over_no_barrier),
        cmocka_unit_test(a_path_is_as_long_as_the_cells_that_it_touches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
