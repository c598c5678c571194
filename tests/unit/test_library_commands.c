/* kudzu.h's commands: from arrays to memory, they give what they give from files to files. */
#include "support/inputs.h"
#include "support/testing.h"

#include "kudzu.h"

#include <dirent.h>
#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 6, COLS = 7, CELLS = ROWS * COLS };

#define OK(call) check_ok(call, run)

static void check_ok(kudzu_status status, const kudzu_run *run) {
    if (status != KUDZU_OK)
        fail_msg("%s", kudzu_message(run));
}

static const char *const SCENARIO =
    "time = { start = \"2020-01-01\"; step_length = \"1 year\"; steps = 3; }; replicates = 9;\n"
    "layers = { map = \"map.asc\"; };\n"
    "population = { capacity = 9; survival = 0.9; fecundity = 3; establishment = \"map\"; };\n"
    "dispersal = ({ kernel = \"exponential\"; scale = 100; });\n"
    "introductions = ({ row = 3; col = 3; count = 5; });\n"
    "observations = ({ records = \"seen.csv\"; date = \"2022\"; });\n"
    "treatments = ({ where = 1; kill = 0.2; cost_per_ha = 1; every = 1; });\n"
    "calibrate = { runs = 200; generations = 2; samples = 20;\n"
    "  parameters = ({ key = \"population.fecundity\"; min = 1; max = 5; }); };\n"
    "sweep = { outputs = \"total\"; parameters = ({ key = \"population.survival\"; min = 0.5;\n"
    "  max = 1; }); samples = 16; };\n"
    "optimise = { minimise = \"area\"; parameters = ({ key = \"treatments.[0].kill\"; min = 0.1;\n"
    "  max = 0.9; points = 3; }); };\n";

static double habitat[CELLS];

static kudzu_run *new_run(void) {
    kudzu_run *run = kudzu_new();
    OK(kudzu_choose_backend(run, "cpu", 0, 1));
    return run;
}

static kudzu_run *from_arrays(void) {
    for (int cell = 0; cell < CELLS; cell++)
        habitat[cell] = cell == 0 ? NAN : cell % 2 ? 0.5 : 1;
    kudzu_run *run = new_run();
    OK(kudzu_give_scenario(run, "s.cfg", SCENARIO));
    OK(kudzu_give_layer(run, "map.asc",
                        &(kudzu_layer){habitat, .rows = ROWS, COLS, .bounds = {0, 0, 700, 600}}));
    kudzu_column columns[] = {{"x", .numbers = (double[]){350, 250, 450.5}},
                              {"y", .numbers = (double[]){250, 250, 350}},
                              {"date", .texts = (const char *[]){"2022", "2022", "2022-03-01"}},
                              {"a \"note\"", .texts = (const char *[]){"x,\ny", NULL, "\""}}};
    OK(kudzu_give_table(run, "seen.csv", columns, COUNT_OF(columns), 3));
    return run;
}

static kudzu_run *from_files(void) {
    write_text("s.cfg", SCENARIO);
    write_text("seen.csv", "x,y,date\n350,250,2022\n250,250,2022\n450.5,350,2022-03-01\n");
    write_text("map.asc",
               "ncols 7\nnrows 6\nxllcorner 0\nyllcorner 0\ncellsize 100\n"
               "NODATA_value -1\n-1 .5 1 .5 1 .5 1\n.5 1 .5 1 .5 1 .5\n1 .5 1 .5 1 .5 1\n"
               ".5 1 .5 1 .5 1 .5\n1 .5 1 .5 1 .5 1\n.5 1 .5 1 .5 1 .5\n");
    return new_run();
}

static int enter_empty_folder(void **state) {
    (void)state;
    char name[] = "XXXXXX";
    return mkdtemp(name) ? chdir(name) : -1;
}

static int leave_folder(void **state) {
    (void)state;
    return chdir("..");
}

static int count_files(void) {
    DIR *folder = opendir(".");
    int count = -2;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void assert_same_array(kudzu_run *run, kudzu_result *const results[2], const char *name) {
    kudzu_array arrays[2];
    void *values[2];
    for (int i = 0; i < 2; i++) {
        OK(kudzu_describe_array(run, results[i], name, &arrays[i]));
        size_t room = 8 * arrays[i].count + 1;
        values[i] = calloc(room, 1);
        OK(kudzu_read_slice(run, results[i], name, 0, arrays[i].rank ? arrays[i].shape[0] : 1,
                            arrays[i].type, values[i], room));
    }
    assert_memory_equal(arrays[0].shape, arrays[1].shape, sizeof arrays->shape);
    assert_memory_equal(arrays[0].axes, arrays[1].axes, sizeof arrays->axes);
    if (arrays->type != KUDZU_TEXT)
        assert_memory_equal(values[0], values[1], 8 * arrays->count);
    for (size_t i = 0; arrays->type == KUDZU_TEXT && i < arrays->count; i++)
        assert_string_equal(((char **)values[0])[i], ((char **)values[1])[i]);
    free(values[0]);
    free(values[1]);
}

static void assert_same_arrays(kudzu_run *run, kudzu_result *first, kudzu_result *second) {
    int count = 0;
    for (const char *name; (name = kudzu_array_name(first, count)); count++)
        assert_same_array(run, (kudzu_result *[]){first, second}, name);
    assert_true(count > 5);
    assert_null(kudzu_array_name(second, count));
}

static void every_study_is_the_same_from_arrays_and_touches_no_file(void **state) {
    (void)state;
    static const char *const commands[][3] = {{"calibrate", "fit.h5", "fit.h5"},
                                              {"run", "run.h5", "run.h5"},
                                              {"sweep", "sweep.h5", "sweep.h5"},
                                              {"optimise", "best.cfg", "best-search.h5"}};
    const char *scenario = "s.cfg";
    kudzu_result *in_memory[COUNT_OF(commands)];
    kudzu_run *run = from_arrays();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (i == 1) {
            OK(kudzu_give_result(run, "fit.h5", in_memory[0]));
            OK(kudzu_option(run, "posterior", "fit.h5"));
        }
        OK(kudzu_execute(run, commands[i][0], &scenario, 1, &in_memory[i]));
    }
    kudzu_free(run);
    assert_int_equal(count_files(), 0);

    run = from_files();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (i == 1)
            OK(kudzu_option(run, "posterior", "fit.h5"));
        OK(kudzu_option(run, "output", commands[i][1]));
        OK(kudzu_execute(run, commands[i][0], &scenario, 1, NULL));
        kudzu_result *stored;
        OK(kudzu_result_open(run, commands[i][2], &stored));
        assert_same_arrays(run, stored, in_memory[i]);
        kudzu_result_free(stored);
        kudzu_result_free(in_memory[i]);
    }
    kudzu_free(run);
}

static void a_result_has_labelled_axes_and_can_be_saved(void **state) {
    (void)state;
    kudzu_run *run = from_arrays();
    kudzu_result *result;
    OK(kudzu_set(run, "seed=18446744073709551615"));
    OK(kudzu_simulate(run, "s.cfg", &result));
    kudzu_array array;
    OK(kudzu_describe_array(run, result, "abundance", &array));
    assert_int_equal(array.type, KUDZU_UINT8);
    assert_memory_equal(array.shape, ((size_t[]){4, ROWS, COLS}), sizeof array.shape);
    for (int axis = 0; axis < 3; axis++)
        assert_string_equal(array.axes[axis], ((const char *[]){"time", "y", "x"})[axis]);
    double values[4 * CELLS];
    OK(kudzu_read_array(run, result, "y", values, ROWS));
    assert_memory_equal(values, ((double[]){550, 450, 350, 250, 150, 50}), ROWS * sizeof(double));
    OK(kudzu_read_array(run, result, "abundance", values, COUNT_OF(values)));
    assert_true(isnan(values[0]) && values[1] == 0 && values[3 * COLS + 3] == 5);
    assert_string_equal(kudzu_attribute(result, "abundance", "_FillValue"), "255");
    assert_string_equal(kudzu_attribute(result, "time", "units"), "days since 1970-01-01");
    assert_string_equal(kudzu_attribute(result, NULL, "seed"), "18446744073709551615");
    assert_null(kudzu_attribute(result, "nothing", "units"));

    assert_int_equal(kudzu_read_array(run, result, "abundance", values, CELLS), KUDZU_BAD_INPUT);
    assert_int_equal(
        kudzu_read_slice(run, result, "abundance", 4, 1, KUDZU_DOUBLE, values, sizeof values),
        KUDZU_BAD_INPUT);
    assert_int_equal(
        kudzu_read_slice(run, result, "total", 0, 1, KUDZU_UINT8, values, sizeof values),
        KUDZU_BAD_INPUT);
    assert_int_equal(kudzu_read_array(run, result, "totl", values, CELLS), KUDZU_BAD_INPUT);
    assert_contains(kudzu_message(run), "`total`");

    OK(kudzu_result_save(run, result, "saved.h5"));
    assert_int_equal(kudzu_result_save(run, result, "saved.h5"), KUDZU_BAD_INPUT);
    kudzu_result *saved;
    OK(kudzu_result_open(run, "saved.h5", &saved));
    assert_same_arrays(run, result, saved);
    kudzu_result_free(saved);
    kudzu_result_free(result);
    kudzu_free(run);
}

static double in_summary(const kudzu_run *run, const char *key) {
    json_t *summary = json_loads(kudzu_summary(run), 0, NULL);
    assert_true(json_is_number(json_object_get(summary, key)));
    double number = json_number_value(json_object_get(summary, key));
    json_decref(summary);
    return number;
}

static void other_commands_take_inputs_in_memory(void **state) {
    (void)state;
    kudzu_run *run = from_arrays();
    OK(kudzu_execute(run, "check", (const char *[]){"s.cfg"}, 1, NULL));
    assert_near(in_summary(run, "inside_cells"), CELLS - 1, 0);
    kudzu_result *result;
    OK(kudzu_option(run, "replicates", "1"));
    OK(kudzu_simulate(run, "s.cfg", &result));
    OK(kudzu_give_result(run, "made", result));
    kudzu_result_free(result);

    OK(kudzu_option(run, "step", "0"));
    OK(kudzu_option(run, "until", "2022"));
    OK(kudzu_execute(run, "compare", (const char *[]){"made", "seen.csv"}, 2, NULL));
    assert_near(in_summary(run, "hits"), 1, 0);
    assert_near(in_summary(run, "misses"), 2, 0);
    OK(kudzu_option(run, "step", "0"));
    OK(kudzu_execute(run, "compare", (const char *[]){"made", "map.asc"}, 2, NULL));
    assert_near(in_summary(run, "misses"), CELLS - 2, 0);

    OK(kudzu_execute(run, "compare", (const char *[]){"made", "map.asc"}, 2, NULL));
    assert_near(in_summary(run, "step"), 3, 0);
    assert_string_equal(kudzu_warnings(run), "");

    OK(kudzu_option(run, "window", "3"));
    OK(kudzu_execute(run, "analyse", (const char *[]){"made"}, 1, &result));
    double means[CELLS];
    OK(kudzu_read_slice(run, result, "window_mean", 0, 1, KUDZU_DOUBLE, means, sizeof means));
    assert_near(means[2 * COLS + 2], 5.0 / 9, 1e-6);
    kudzu_result_free(result);
    assert_int_equal(count_files(), 0);

    OK(kudzu_option(run, "output", "page.html"));
    OK(kudzu_execute(run, "report", (const char *[]){"made"}, 1, NULL));
    OK(kudzu_option(run, "output", "total.csv"));
    OK(kudzu_execute(run, "export", (const char *[]){"made", "total"}, 2, NULL));
    assert_int_equal(count_files(), 2);
    kudzu_free(run);
}

static void assert_refused(kudzu_status status, const kudzu_run *run, const char *cause) {
    assert_int_equal(status, KUDZU_BAD_INPUT);
    assert_contains(kudzu_message(run), cause);
}

static void misuse_is_refused_and_options_serve_one_command(void **state) {
    (void)state;
    kudzu_run *run = from_arrays();
    kudzu_result *result;
    assert_refused(kudzu_execute(run, "fly", NULL, 0, &result), run, "not a command");
    assert_refused(kudzu_execute(run, "optimize", NULL, 0, &result), run, "`optimise`");
    assert_refused(kudzu_simulate(run, NULL, &result), run, "NULL");
    assert_refused(kudzu_simulate(run, SCENARIO, &result), run, "kudzu_give_scenario");
    assert_refused(kudzu_option(run, "--seed", "1"), run, "without its dashes");
    static const char *const options[][3] = {
        {"colour", "red", "no flag --colour"},
        {"seed", NULL, "needs a value"},
        {"quiet", "yes", "takes no value"},
        {"resume", NULL, "--output"},
        {"view", NULL, "window"},
        {"set", "layers.map=mop.asc", "in memory are map.asc, seen.csv"},
        {"posterior", "map.asc", "a result is needed"}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        OK(kudzu_option(run, options[i][0], options[i][1]));
        assert_refused(kudzu_simulate(run, "s.cfg", &result), run, options[i][2]);
        assert_null(result);
        assert_near(in_summary(run, "status"), KUDZU_BAD_INPUT, 0);
    }
    assert_refused(
        kudzu_give_layer(run, "map.asc",
                         &(kudzu_layer){habitat, .rows = ROWS, COLS, .bounds = {0, 600, 700, 0}}),
        run, "west, south, east, north");
    assert_refused(kudzu_give_layer(run, "map.asc",
                                    &(kudzu_layer){habitat, .rows = ROWS, COLS,
                                                   .dates = (const char *[]){"soon"}}),
                   run, "\"soon\"");
    assert_refused(kudzu_give_table(run, "seen.csv", &(kudzu_column){.heading = "x"}, 1, 1), run,
                   "numbers or texts");
    OK(kudzu_simulate(run, "s.cfg", &result));
    kudzu_result_free(result);
    kudzu_free(run);
}

typedef struct {
    pthread_t thread;
    int checks_left;
    double first_share, last_share;
    int told;
} watcher;

static int stop_after_some_checks(void *context) {
    watcher *self = context;
    assert_true(pthread_equal(pthread_self(), self->thread));
    return self->checks_left-- == 0;
}

static void note_progress(void *context, const kudzu_progress *progress) {
    watcher *self = context;
    assert_true(pthread_equal(pthread_self(), self->thread));
    self->first_share = self->told++ ? self->first_share : progress->share;
    self->last_share = progress->share;
}

static void every_study_tells_its_progress_and_can_be_stopped(void **state) {
    (void)state;
    static const char *const commands[] = {"run", "calibrate", "sweep", "optimise"};
    const char *scenario = "s.cfg";
    kudzu_run *run = from_arrays();
    OK(kudzu_choose_backend(run, "cpu", 0, 3));
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        watcher watch = {pthread_self(), .checks_left = 1};
        kudzu_stop_when(run, stop_after_some_checks, &watch);
        kudzu_result *result;
        assert_int_equal(kudzu_execute(run, commands[i], &scenario, 1, &result), KUDZU_STOPPED);
        if (i == 0) {
            assert_string_equal(kudzu_attribute(result, NULL, "stopped_early"), "1");
            assert_contains(kudzu_warnings(run), "steps 0 to 1 of 1 replicate");
        }
        kudzu_result_free(result);

        kudzu_on_progress(run, note_progress, &watch);
        OK(kudzu_execute(run, commands[i], &scenario, 1, &result));
        assert_true(watch.first_share < 1 && watch.last_share == 1);
        kudzu_on_progress(run, NULL, NULL);
        kudzu_result_free(result);
    }
    assert_int_equal(count_files(), 0);
    kudzu_free(run);
}

static void opening_passes_on_the_warnings_of_a_result_that_is_a_layer(void **state) {
    (void)state;
    kudzu_run *run = from_files();
    watcher watch = {pthread_self(), .checks_left = 1};
    kudzu_stop_when(run, stop_after_some_checks, &watch);
    OK(kudzu_option(run, "output", "cut.h5"));
    assert_int_equal(kudzu_simulate(run, "s.cfg", NULL), KUDZU_STOPPED);
    OK(kudzu_set(run, "layers.map={file=\"cut.h5\"; variable=\"layer_map\";}"));
    OK(kudzu_open(run, "s.cfg"));
    assert_contains(kudzu_warnings(run), "stopped early: ");
    kudzu_free(run);
}

static void note_locale(void *seen, const char *text) {
    (void)text;
    *(locale_t *)seen = uselocale((locale_t)0);
}

/* The process's locale may have decimal commas, and libconfig goes back to it after parsing. */
static void a_command_never_uses_the_locale_of_the_process(void **state) {
    (void)state;
    kudzu_run *run = from_arrays();
    locale_t seen = LC_GLOBAL_LOCALE;
    kudzu_on_print(run, note_locale, (void *)&seen);
    OK(kudzu_execute(run, "check", (const char *[]){"s.cfg"}, 1, NULL));
    assert_ptr_not_equal(seen, LC_GLOBAL_LOCALE);
    assert_ptr_equal(uselocale((locale_t)0), LC_GLOBAL_LOCALE);
    kudzu_free(run);
}

#define IN_EMPTY_FOLDER(test)                                                                      \
    cmocka_unit_test_setup_teardown(test, enter_empty_folder, leave_folder)

static void a_forecast_from_arrays_writes_no_file(void **state) {
    (void)state;
    double codes[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        codes[cell] = cell + 1;
    kudzu_run *run = new_run();
    OK(kudzu_give_layer(run, "counties",
                        &(kudzu_layer){codes, .rows = ROWS, COLS, .bounds = {0, 0, 700, 600}}));
    kudzu_column columns[] = {{"code", .numbers = (double[]){1, 2, 8, 3, 9, 15}},
                              {"year", .numbers = (double[]){2018, 2019, 2019, 2020, 2020, 2020}}};
    OK(kudzu_give_table(run, "years", columns, COUNT_OF(columns), 6));
    OK(kudzu_option(run, "regions", "counties"));
    OK(kudzu_option(run, "years", "1"));
    kudzu_result *result;
    OK(kudzu_execute(run, "forecast", (const char *[]){"years"}, 1, &result));
    double years[CELLS];
    OK(kudzu_read_array(run, result, "first_recorded", years, CELLS));
    assert_true(years[0] == 2018 && years[8] == 2020 && years[3] == 0);
    assert_contains(kudzu_summary(run), "\"report\": null");
    assert_int_equal(count_files(), 0);
    kudzu_result_free(result);
    kudzu_free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(every_study_is_the_same_from_arrays_and_touches_no_file),
        IN_EMPTY_FOLDER(a_result_has_labelled_axes_and_can_be_saved),
        IN_EMPTY_FOLDER(other_commands_take_inputs_in_memory),
        IN_EMPTY_FOLDER(a_forecast_from_arrays_writes_no_file),
        IN_EMPTY_FOLDER(a_command_never_uses_the_locale_of_the_process),
        IN_EMPTY_FOLDER(misuse_is_refused_and_options_serve_one_command),
        IN_EMPTY_FOLDER(every_study_tells_its_progress_and_can_be_stopped),
        IN_EMPTY_FOLDER(opening_passes_on_the_warnings_of_a_result_that_is_a_layer),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
