/* What the writer is given, the reader gives back. */
#include "result/reader.h"
#include "result/writer.h"
#include "support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Floats take three strips, the last one short, and all maps together overfill the ring. */
enum { ROWS = 613, COLS = 1009, CELLS = ROWS * COLS, STEPS = 9 };

static int32_t days[STEPS + 1] = {16801, 16832, 16860, 16892, 16922,
                                  16953, 16983, 17014, 17045, 17075};
static kz_input_file inputs[] = {
    {"two  words.tif",
     .sha256 = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}};
static kz_result_introduction introductions[] = {{612, 1008, 3}};

static const kz_result_header header = {
    .grid = {ROWS, COLS, 0.1, 4e6 / 3, 30, 50, 0.3048, NULL},
    .name = "chêne",
    .scenario = "seed = 1;\n",
    .backend = "cpu",
    .seed = UINT64_MAX,
    .steps = STEPS,
    .replicates = 3,
    .days = days,
    .inputs = inputs,
    .input_count = 1,
    .introductions = introductions,
    .introduction_count = 1,
};

static const kz_result_map maps[] = {
    {"a", "first", KZ_UINT8, true},  {"b", "second", KZ_UINT16, true},
    {"c", "third", KZ_UINT32, true}, {"d", "fourth", KZ_INT16, false},
    {"e", "fifth", KZ_INT32, false}, {"f", "sixth", KZ_FLOAT32, true},
};
enum { MAP_COUNT = sizeof maps / sizeof *maps };

typedef struct {
    kz_type type;
    int step;
} pattern;

static float value_at(pattern map, size_t cell) {
    static const size_t ranges[] = {251, 65521, 16777213, 32749, 16777213, 1009};
    return cell % 97 == 5 ? NAN : (float)((cell * 7919 + (size_t)map.step) % ranges[map.type]);
}

static bool fill(void *source, int first_row, int rows, void *cells, kz_error *error) {
    (void)error;
    pattern map = *(const pattern *)source;
    for (size_t i = 0; i < (size_t)rows * COLS; i++) {
        float value = value_at(map, (size_t)first_row * COLS + i);
        if (map.type == KZ_FLOAT32)
            ((float *)cells)[i] = value;
        else if (map.type == KZ_INT16)
            ((int16_t *)cells)[i] = (int16_t)(isnan(value) ? INT16_MIN : (int)value);
        else if (map.type == KZ_INT32)
            ((int32_t *)cells)[i] = isnan(value) ? INT32_MIN : (int32_t)value;
        else
            kz_set_count((kz_plane){cells, map.type}, i,
                         isnan(value) ? kz_outside(map.type) : (uint32_t)value);
    }
    return true;
}

static const kz_result_series total = {"total", "individuals", true};
static const uint64_t totals[2][5] = {{0, 1, 2, 3, (1ULL << 53) + 1}, {5, 6, 7, 8, 9}};

/* Stops at step 4 of 9, after two replicates of three. */
static int write_and_open(void **state) {
    char path[] = "/tmp/kudzu-test-XXXXXX";
    close(mkstemp(path));
    kz_error error;
    kz_writer *writer = kz_writer_create(path, &header, 3, &error);
    bool ok = writer;
    for (int step = 0; ok && step <= 4; step += 4) {
        ok = kz_writer_snapshot(writer, step, &error);
        for (int i = 0; ok && i < MAP_COUNT; i++)
            if (maps[i].timed || step == 4)
                ok = kz_writer_map(writer, &maps[i], fill, &(pattern){maps[i].type, step}, &error);
    }
    ok = ok && kz_writer_series(writer, &total, 0, 2, 4, totals, &error) &&
         kz_writer_finish(writer, 4, 2, &error);
    kz_writer_free(writer);
    *state = ok ? kz_result_open(path, &error) : NULL;
    unlink(path);
    if (!*state)
        print_error("%s\n", error.message);
    return !*state;
}

static int close_result(void **state) {
    kz_result_close(*state);
    return 0;
}

static void the_header_comes_back_exactly(void **state) {
    const kz_result *result = *state;
    const kz_result_header *read = &result->header;
    assert_memory_equal(&read->grid, &header.grid, sizeof header.grid);
    assert_string_equal(read->name, header.name);
    assert_string_equal(read->scenario, header.scenario);
    assert_true(read->seed == UINT64_MAX);
    assert_true(result->stopped_early);
    assert_int_equal(read->steps, 4);
    assert_int_equal(read->replicates, 2);
    assert_int_equal(read->input_count, 1);
    assert_string_equal(read->inputs[0].path, inputs[0].path);
    assert_string_equal(read->inputs[0].sha256, inputs[0].sha256);
    assert_int_equal(read->introduction_count, 1);
    assert_memory_equal(read->introductions, introductions, sizeof introductions);
    char date[KZ_RESULT_DATE_SIZE];
    assert_true(kz_result_date(result, 2, date));
    assert_string_equal(date, "2016-02-29");
}

static void maps_of_every_type_come_back(void **state) {
    kz_result *result = *state;
    kz_error error;
    float *cells = test_malloc(CELLS * sizeof *cells);
    void *expected = test_malloc(CELLS * sizeof *cells);
    assert_int_equal(result->map_count, MAP_COUNT);
    for (int i = 0; i < MAP_COUNT; i++) {
        const kz_result_map *map = kz_result_find_map(result, maps[i].name, &error);
        assert_non_null(map);
        assert_int_equal(map->type, maps[i].type);
        assert_string_equal(map->description, maps[i].description);

        fill(&(pattern){map->type, map->timed ? 0 : 4}, 0, ROWS, expected, &error);
        assert_true(kz_result_read(result, map, 0, 0, ROWS, cells, &error));
        assert_int_equal(memcmp(cells, expected, CELLS * kz_type_size(map->type)), 0);

        assert_true(kz_result_read_floats(result, map, 1, 500, 113, cells, &error));
        for (size_t cell = 0; cell < (size_t)113 * COLS; cell++) {
            float value = value_at((pattern){map->type, 4}, (size_t)500 * COLS + cell);
            assert_true(isnan(value) ? isnan(cells[cell]) : cells[cell] == value);
        }
    }
    test_free(cells);
    test_free(expected);
}

static void counts_past_2_to_the_53_stay_exact(void **state) {
    kz_result *result = *state;
    kz_error error;
    uint64_t values[5];
    for (int replicate = 0; replicate < 2; replicate++) {
        assert_true(kz_result_read_counts(result, kz_result_find_series(result, "total", &error),
                                          replicate, values, &error));
        assert_memory_equal(values, totals[replicate], sizeof values);
    }
}

static void a_miss_says_what_there_is(void **state) {
    const kz_result *result = *state;
    kz_error error;
    assert_int_equal(kz_result_find_snapshot(result, 4, &error), 1);
    assert_int_equal(kz_result_find_snapshot(result, 3, &error), -1);
    assert_non_null(strstr(error.message, "steps 0 and 4"));
    assert_null(kz_result_find_map(result, "z", &error));
    assert_non_null(strstr(error.message, "it has a, b, c, f, d, e"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_comes_back_exactly),
        cmocka_unit_test(maps_of_every_type_come_back),
        cmocka_unit_test(counts_past_2_to_the_53_stay_exact),
        cmocka_unit_test(a_miss_says_what_there_is),
    };
    return cmocka_run_group_tests(tests, write_and_open, close_result);
}
