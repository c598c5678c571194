/* A forecast's posterior comes back from its result as it was written. */
#include "result/occupancy_posterior_file.h"
#include "support/testing.h"

/* A state takes two strips, and the second starts within a byte. */
enum { ROWS = 1051, COLS = 1009, CELLS = ROWS * COLS, BYTES = (CELLS + 7) / 8, SAMPLES = 3 };

static const kz_result_header header = {
    .grid = {ROWS, COLS, 0, 0, 30, 30, 1, NULL},
    .name = "pest",
    .scenario = "",
    .backend = "cpu",
    .replicates = SAMPLES,
};

static float habitat[CELLS], people[CELLS];
static uint8_t treated[CELLS], colonised[SAMPLES][BYTES], state[BYTES];

static void fill_maps(void) {
    for (size_t i = 0; i < CELLS; i++) {
        bool inside = i % 97 != 5;
        habitat[i] = inside ? (float)(i % 13) / 4 : NAN;
        people[i] = inside ? (float)(i % 7) - 3 : NAN;
        treated[i] = inside && i % 11 == 0;
        for (size_t sample = 0; sample < SAMPLES; sample++)
            colonised[sample][i / 8] |= (uint8_t)((inside && i % (19 + sample) < 2) << i % 8);
    }
}

static void a_posterior_comes_back(void **unused) {
    (void)unused;
    fill_maps();
    kz_occupancy_posterior given = {
        .samples = SAMPLES,
        .log_rate = (double[]){-4, -5, -6},
        .scale = (double[]){10, 20, 30},
        .shape = (double[]){0.5, 1, 2},
        .year_effect_sd = (double[]){0, 0.1, 0.2},
        .covariate_count = 1,
        .covariate_names = (char *[]){"people"},
        .coefficients = (double[]){1, -1, 0.5},
        .covariates = (float *[]){people},
        .habitat = habitat,
        .treated = treated,
        .colonised = colonised[0],
        .state_bytes = BYTES,
    };
    kz_error error = {0};
    kz_writer *writer = kz_writer_create(NULL, &header, 1, &error);
    assert_true(kz_occupancy_posterior_write(&given, writer, &error));
    assert_true(kz_writer_finish(writer, 0, SAMPLES, &error));
    kz_result *result = kz_writer_result(writer, NULL, &error);
    kz_writer_free(writer);
    assert_non_null(result);
    assert_null(kz_result_find_map(result, "posterior_colonised", NULL));

    kz_occupancy_posterior read;
    assert_true(kz_occupancy_posterior_read(&read, result, &error));
    assert_int_equal(read.samples, SAMPLES);
    assert_int_equal(read.state_bytes, BYTES);
    assert_false(read.by_region);
    size_t numbers = SAMPLES * sizeof(double);
    assert_memory_equal(read.log_rate, given.log_rate, numbers);
    assert_memory_equal(read.scale, given.scale, numbers);
    assert_memory_equal(read.shape, given.shape, numbers);
    assert_memory_equal(read.year_effect_sd, given.year_effect_sd, numbers);
    assert_memory_equal(read.coefficients, given.coefficients, numbers);
    assert_string_equal(read.covariate_names[0], "people");
    assert_memory_equal(read.covariates[0], people, sizeof people);
    assert_memory_equal(read.habitat, habitat, sizeof habitat);
    assert_memory_equal(read.treated, treated, sizeof treated);
    for (int sample = SAMPLES - 1; sample >= 0; sample--) {
        assert_true(kz_occupancy_posterior_read_state(result, sample, state, &error));
        assert_memory_equal(state, colonised[sample], BYTES);
    }
    kz_occupancy_posterior_free(&read);
    kz_result_close(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_posterior_comes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
