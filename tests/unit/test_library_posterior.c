/* Stepping a forecast's posterior through kudzu.h. */
#include "result/occupancy_posterior_file.h"
#include "support/inputs.h"
#include "support/testing.h"

#include "kudzu.h"

enum { ROWS = 24, COLS = 40, CELLS = ROWS * COLS, SAMPLES = 2, STEPS = 4, REPLICATES = 5 };

/* Sample 0 has one cell and never spreads. Sample 1 has two, and does. */
static void write_forecast(void) {
    static const kz_result_header header = {.grid = {ROWS, COLS, 0, 0, 100, 100, 1, NULL},
                                            .name = "pest",
                                            .scenario = "",
                                            .backend = "cpu",
                                            .steps = STEPS,
                                            .replicates = SAMPLES};
    static const kz_result_map first = {"first_recorded", "year", KZ_INT16, false};
    static float habitat[CELLS];
    static int16_t years[CELLS];
    static uint8_t colonised[SAMPLES][CELLS / 8] = {{[62] = 1}, {[62] = 3}};
    for (int i = 0; i < CELLS; i++)
        habitat[i] = 1;
    kz_occupancy_posterior posterior = {.samples = SAMPLES,
                                        .log_rate = (double[]){-60, -3},
                                        .scale = (double[]){100, 300},
                                        .shape = (double[]){2, 1},
                                        .year_effect_sd = (double[]){0, 0.6},
                                        .habitat = habitat,
                                        .colonised = colonised[0],
                                        .state_bytes = CELLS / 8};
    kz_error error = {0};
    kz_writer *writer = kz_writer_create("pest.nc", &header, 1, &error);
    assert_true(kz_writer_attribute(writer, "kudzu_study", "forecast", &error) &&
                kz_writer_whole_map(writer, &first, 0, years, &error) &&
                kz_occupancy_posterior_write(&posterior, writer, &error) &&
                kz_writer_finish(writer, STEPS, SAMPLES, &error));
    kz_writer_free(writer);
    write_text("plan.cfg", "replicates = 5; posterior = { file = \"given\"; };");
}

/* With the forecast in memory. */
static kudzu_run *prepared(void) {
    kudzu_run *run = kudzu_new();
    kudzu_result *forecast = NULL;
    assert_int_equal(kudzu_choose_backend(run, "cpu", 0, 1), KUDZU_OK);
    assert_int_equal(kudzu_result_open(run, "pest.nc", &forecast), KUDZU_OK);
    assert_int_equal(kudzu_give_result(run, "given", forecast), KUDZU_OK);
    kudzu_result_free(forecast);
    return run;
}

static uint64_t occupied_after(kudzu_run *run, int steps) {
    uint64_t occupied = 0;
    assert_int_equal(kudzu_advance(run, steps), KUDZU_OK);
    assert_int_equal(kudzu_count(run, NULL, &occupied), KUDZU_OK);
    return occupied;
}

static void a_restart_takes_the_sample_that_a_run_does(void **state) {
    (void)state;
    kudzu_run *run = prepared();
    kudzu_result *result = NULL;
    double occupied[REPLICATES][STEPS + 1];
    assert_int_equal(kudzu_simulate(run, "plan.cfg", &result), KUDZU_OK);
    assert_int_equal(
        kudzu_read_array(run, result, "occupied", *occupied, sizeof occupied / sizeof **occupied),
        KUDZU_OK);
    kudzu_result_free(result);
    assert_int_equal(kudzu_set(run, "replicates=1"), KUDZU_OK);
    assert_int_equal(kudzu_open(run, "plan.cfg"), KUDZU_OK);
    for (int replicate = REPLICATES - 1; replicate >= 0; replicate--) {
        assert_int_equal(kudzu_restart(run, replicate), KUDZU_OK);
        assert_int_equal(occupied_after(run, 0), occupied[replicate][0]);
        assert_int_equal(occupied_after(run, STEPS), occupied[replicate][STEPS]);
        assert_int_equal(occupied[replicate][0] == 1, occupied[replicate][STEPS] == 1);
    }
    kudzu_free(run);
}

static void a_copy_keeps_the_sample_and_the_year_effect(void **state) {
    (void)state;
    kudzu_run *run = prepared();
    kudzu_run *copy = kudzu_new();
    assert_int_equal(kudzu_open(run, "plan.cfg"), KUDZU_OK);
    int spreading = occupied_after(run, 0) == 1;
    assert_int_equal(kudzu_restart(run, spreading), KUDZU_OK);
    uint64_t halfway = occupied_after(run, 2);
    /* That replicate's own sample never spreads. */
    assert_int_equal(kudzu_set_replicate(run, !spreading), KUDZU_OK);
    assert_int_equal(kudzu_copy(copy, run), KUDZU_OK);
    uint64_t last = occupied_after(run, 2);
    assert_in_range(last, halfway + 1, CELLS - 1);
    kudzu_free(run);
    assert_int_equal(occupied_after(copy, 2), last);
    kudzu_free(copy);
}

static int set_up(void **state) {
    int status = enter_scratch_folder(state);
    write_forecast();
    return status;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restart_takes_the_sample_that_a_run_does),
        cmocka_unit_test(a_copy_keeps_the_sample_and_the_year_effect),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
