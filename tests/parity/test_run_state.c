/* Setting and copying a run's state, on the CPU and on a GPU if there is one. */
#include "support/testing.h"

#include "base/text.h"
#include "engine/run.h"
#include "result/values.h"
#include "support/inputs.h"

#include <stdio.h>
#include <stdlib.h>

/* Two by two tiles. The last row has no data. */
enum { ROWS = 35, COLS = 133, CELLS = ROWS * COLS, STEPS = 5, MOST_ACCOUNTS = 16 };

#define NEAR "{ kernel = \"exponential\"; scale = 80; }"
#define FAR "{ kernel = \"cauchy\"; scale = 700; share = 0.02; }"
#define RATES "survival = (0.9, \"land\"); fecundity = 1.5;"
#define PLAIN "population = { capacity = 40; " RATES "};"
#define STAGES                                                                                     \
    "population = { capacity = (12, \"land\"); stages = ("                                         \
    "{ name = \"egg\"; advance = 0.7; uses_capacity = false; },"                                   \
    "{ name = \"nymph\"; advance = 0.6; }, { name = \"adult\"; kills_host = true; " RATES "}); };"
#define PLAN                                                                                       \
    "surveys = ({ every = 1; detect = 0.3; cost_per_ha = 0.01; });"                                \
    "treatments = ({ where = \"detected\"; buffer = 250; every = 1; kill = 0.3; cost_per_ha = 3;"  \
    "                priority = \"outliers\"; remove_hosts = 0.1; protect_steps = 1; });"          \
    "budget = { per_step = 100; };"
#define APPRAISAL                                                                                  \
    "zones = { west = { layer = \"start\"; quarantine = true; }; };"                               \
    "impacts = { timber = { value = (2.5, \"land\"); }; };"
#define OUTBREAK "introductions = ({ row = 5; col = 5; radius = 400; count = 6; });"

static const char *const populations[] = {
    "population = { " RATES "};",
    PLAIN,
    "population = { competition = \"ricker\"; capacity = 30; " RATES "};",
    "population = { capacity = 300; movement = (" FAR "); " RATES "};",
    STAGES,
    PLAIN APPRAISAL,
    PLAIN APPRAISAL PLAN,
};
enum { UNTREATED = 6 };

static kz_backend *backend;
static kz_error error;

#define assert_ok(call)                                                                            \
    do                                                                                             \
        if (!(call))                                                                               \
            fail_msg("%s", error.message);                                                         \
    while (0)

typedef struct {
    kz_scenario *scenario;
    kz_world *world;
} model;

static double land_at(int cell) {
    return cell < CELLS - COLS ? 1 : -9999;
}

static double start_at(int cell) {
    return cell % 97 == 0 && cell % COLS > 100 && cell < CELLS - COLS;
}

static void write_grid(const char *path, double (*value_at)(int), double times) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "ncols %d\nnrows %d\nxllcorner 0\nyllcorner 0\ncellsize 100\n", COLS, ROWS);
    fputs("NODATA_value -9999\n", file);
    for (int cell = 0; cell < CELLS; cell++)
        fprintf(file, "%g%c", value_at(cell) < 0 ? -9999 : value_at(cell) * times,
                cell % COLS == COLS - 1 ? '\n' : ' ');
    assert_int_equal(fclose(file), 0);
}

static model load_text(const char *text) {
    model loaded = {.scenario = kz_scenario_parse(text, "state.cfg", NULL, NULL, &error)};
    assert_ok(loaded.scenario && (loaded.world = kz_world_load(loaded.scenario, NULL, &error)));
    return loaded;
}

static model load(const char *population, const char *introductions, bool xorwow) {
    char text[4096] = "";
    kz_append(text, sizeof text,
              "seed = 5; rng = \"%s\"; time = { steps = %d; }; %s %s"
              "analysis = { window = 3; levels = [0, 3]; }; dispersal = (" NEAR "," FAR ");"
              "layers = { land = { file = \"land.asc\"; }; start = { file = \"start.asc\"; }; };",
              xorwow ? "xorwow" : "philox", STEPS, population, introductions);
    return load_text(text);
}

static void unload(model loaded) {
    kz_world_free(loaded.world);
    kz_scenario_free(loaded.scenario);
}

static void advance_to(kz_run *run, int step) {
    while (kz_run_step(run) < step)
        assert_ok(kz_run_advance(run, &error));
}

static kz_run *run_to(model of, int step) {
    kz_run *run =
        kz_run_create(of.scenario, of.world, backend, (kz_run_options){.maps = true}, &error);
    assert_ok(run);
    advance_to(run, step);
    return run;
}

static bool read_map(kz_run *run, kz_map map, double *cells) {
    uint32_t stored[CELLS];
    kz_type type;
    if (!kz_run_has_map(run, map, &type))
        return false;
    assert_ok(kz_run_read(run, map, 0, ROWS, stored, &error));
    kz_widen_cells((kz_plane){stored, type}, CELLS, cells);
    return true;
}

/* All that can be read of a run. */
typedef struct {
    kz_series series[STEPS + 1];
    kz_account accounts[(STEPS + 1) * MOST_ACCOUNTS];
    double maps[KZ_MAP_COUNT][CELLS];
} outcome;

static bool are_the_same(kz_run *one, kz_run *other) {
    outcome *found = calloc(2, sizeof *found);
    assert_non_null(found);
    for (int i = 0; i < 2; i++) {
        kz_run *run = i ? other : one;
        assert_ok(kz_run_series(run, 0, kz_run_step(run) + 1, found[i].series, &error));
        assert_ok(kz_run_accounts(run, found[i].accounts, &error));
        for (kz_map map = 0; map < KZ_MAP_COUNT; map++)
            read_map(run, map, found[i].maps[map]);
    }
    bool same = memcmp((const char *)found, (const char *)(found + 1), sizeof *found) == 0;
    free(found);
    return same;
}

static void assert_same_to_the_end(kz_run *one, kz_run *other) {
    assert_true(are_the_same(one, other));
    advance_to(one, STEPS);
    advance_to(other, STEPS);
    assert_true(are_the_same(one, other));
    kz_series last;
    assert_ok(kz_run_series(one, STEPS, 1, &last, &error));
    assert_true(last.occupied > 5);
    kz_run_free(one);
    kz_run_free(other);
}

static kz_map first_stage(model of) {
    return of.scenario->population.stage_count > 1 ? KZ_MAP_SUBTOTAL : KZ_MAP_ABUNDANCE;
}

static void writing_back_what_was_read_changes_nothing(void **state) {
    (void)state;
    const double none[CELLS] = {0};
    double cells[CELLS];
    for (size_t i = 0; i < 2 * COUNT_OF(populations); i++) {
        model of = load(populations[i / 2], OUTBREAK, i % 2);
        kz_run *plain = run_to(of, 3);
        kz_run *written = run_to(of, 3);
        for (int stage = 0; stage < of.scenario->population.stage_count; stage++) {
            assert_true(read_map(written, first_stage(of) + stage, cells));
            assert_ok(kz_run_write(written, first_stage(of) + stage, none, &error));
            assert_false(are_the_same(plain, written));
            assert_ok(kz_run_write(written, first_stage(of) + stage, cells, &error));
        }
        if (read_map(written, KZ_MAP_HOSTS, cells))
            assert_ok(kz_run_write(written, KZ_MAP_HOSTS, cells, &error));
        assert_same_to_the_end(plain, written);
        unload(of);
    }
}

static void a_map_written_at_step_0_is_an_introduction(void **state) {
    (void)state;
    double cells[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        cells[cell] = land_at(cell) > 0 ? start_at(cell) : NAN;
    for (int i = 0; i < 2 * UNTREATED; i++) {
        model introduced =
            load(populations[i / 2], "introductions = ({ layer = \"start\"; });", i % 2);
        model elsewhere = load(populations[i / 2], OUTBREAK, i % 2);
        kz_run *written = run_to(elsewhere, 0);
        assert_ok(kz_run_write(written, first_stage(elsewhere), cells, &error));
        assert_same_to_the_end(run_to(introduced, 0), written);
        unload(introduced);
        unload(elsewhere);
    }
}

static void assert_refused(kz_run *run, kz_map map, double value, const char *message) {
    double cells[CELLS];
    assert_true(read_map(run, map, cells));
    cells[0] = 1;
    cells[5 * COLS + 4] = value;
    assert_false(kz_run_write(run, map, cells, &error));
    assert_int_equal(error.status, KZ_BAD_INPUT);
    assert_contains(error.message, message);
}

static void a_refused_map_changes_nothing(void **state) {
    (void)state;
    model of = load(STAGES, OUTBREAK, false);
    kz_run *run = run_to(of, 1);
    const double wrong[] = {-1, 0.5, NAN};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_refused(run, KZ_MAP_SUBTOTAL, wrong[i], "row 5, column 4, but every cell inside");
    assert_refused(run, KZ_MAP_SUBTOTAL, INFINITY, "can count 4294967294 in all");
    assert_refused(run, KZ_MAP_SUBTOTAL, 4294967294, "can count 4294967294 in all");
    assert_refused(run, KZ_MAP_SUBTOTAL + 1, 13, "has room for 12");
    assert_refused(run, KZ_MAP_SUBTOTAL + 2, 12, "other stages hold");
    assert_refused(run, KZ_MAP_HOSTS, 13, "capacity is 12");
    assert_refused(run, KZ_MAP_HOSTS, 0, "hold a host there");
    assert_refused(run, KZ_MAP_ABUNDANCE, 1, "abundance_egg, abundance_nymph, abundance_adult");
    assert_refused(run, KZ_MAP_ARRIVAL, 1, "only abundance");
    assert_same_to_the_end(run, run_to(of, 1));
    unload(of);

    of = load(populations[0], OUTBREAK, false);
    run = run_to(of, 0);
    assert_refused(run, KZ_MAP_ABUNDANCE, 2, "has room for 1;");
    kz_run_free(run);
    unload(of);
}

static void no_one_settles_where_hosts_were_set_to_none(void **state) {
    (void)state;
    model of = load(STAGES, OUTBREAK, false);
    kz_run *run = run_to(of, 0);
    double hosts[CELLS];
    double cells[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        hosts[cell] = cell % 2 ? 0 : 7;
    assert_ok(kz_run_write(run, KZ_MAP_HOSTS, hosts, &error));
    assert_true(read_map(run, KZ_MAP_HOSTS, cells));
    assert_memory_equal(cells, hosts, (CELLS - COLS) * sizeof *cells);
    advance_to(run, STEPS);
    assert_true(read_map(run, KZ_MAP_SUBTOTAL + 2, cells));
    double adults = 0;
    for (int cell = 0; cell < CELLS - COLS; cell++) {
        assert_true(cells[cell] <= hosts[cell]);
        adults += cells[cell];
    }
    assert_true(adults > 20);
    kz_run_free(run);
    unload(of);
}

static void a_copy_goes_on_as_its_original(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(populations); i++) {
        model of = load(populations[i / 2], OUTBREAK, i % 2);
        kz_run *original = run_to(of, 0);
        assert_ok(kz_run_reset(original, 7, &error));
        advance_to(original, 2);
        kz_run *copy = run_to(of, STEPS);
        assert_ok(kz_run_copy(copy, original, &error));
        assert_same_to_the_end(original, copy);
        unload(of);
    }
}

static void replicates_give_copies_different_futures(void **state) {
    (void)state;
    for (int xorwow = 0; xorwow < 2; xorwow++) {
        model of = load(PLAIN, OUTBREAK, xorwow);
        const int replicates[] = {0, 1, 1, 2};
        kz_run *original = run_to(of, 2);
        kz_run *copies[4];
        for (int i = 0; i < 4; i++) {
            copies[i] = run_to(of, 0);
            assert_ok(kz_run_copy(copies[i], original, &error));
            assert_ok(kz_run_set_replicate(copies[i], replicates[i], &error));
            assert_true(are_the_same(copies[i], original));
            advance_to(copies[i], 3);
        }
        advance_to(original, 3);
        assert_false(kz_run_set_replicate(original, -1, &error));
        assert_false(are_the_same(copies[0], copies[1]));
        assert_false(are_the_same(copies[2], copies[3]));
        assert_same_to_the_end(original, copies[0]);
        assert_same_to_the_end(copies[1], copies[2]);
        kz_run_free(copies[3]);
        unload(of);
    }
}

static void a_changing_layer_is_read_at_the_current_step(void **state) {
    (void)state;
    char files[256] = "";
    for (int month = 1; month <= 10; month++) {
        char path[16];
        snprintf(path, sizeof path, "%d.asc", month);
        write_grid(path, land_at, month);
        kz_append(files, sizeof files, "%s\"%s\"", month > 1 ? "," : "", path);
    }
    for (int months = 1; months <= 2; months++) {
        char text[1024] = "";
        kz_append(text, sizeof text,
                  "time = { start = \"2001-01-01\"; steps = %d; step_length = \"%d months\"; };"
                  "layers = { land = { file = \"land.asc\"; }; month = { files = [%s];"
                  "           start = \"2001-01-01\"; step_length = \"month\"; }; };"
                  "population = { capacity = (9, \"month\"); " RATES "}; dispersal = (" NEAR
                  ");" OUTBREAK,
                  STEPS, months, files);
        model of = load_text(text);
        kz_run *run = run_to(of, 0);
        double cells[CELLS];
        for (int step = 0; step <= STEPS; step++) {
            advance_to(run, step);
            assert_ok(kz_run_read_layer(run, 1, cells, &error));
            assert_near(cells[7], step ? (step - 1) * months + 1 : 1, 0);
            assert_true(isnan(cells[CELLS - 1]));
        }
        assert_ok(kz_run_read_layer(run, 0, cells, &error));
        assert_near(cells[7], 1, 0);
        assert_same_to_the_end(run, run_to(of, STEPS));
        unload(of);
    }
}

static int set_up(void **state) {
    int status = enter_scratch_folder(state);
    write_grid("land.asc", land_at, 1);
    write_grid("start.asc", start_at, 1);
    return status;
}

static int test_on(kz_backend_kind kind) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_back_what_was_read_changes_nothing),
        cmocka_unit_test(a_map_written_at_step_0_is_an_introduction),
        cmocka_unit_test(a_refused_map_changes_nothing),
        cmocka_unit_test(no_one_settles_where_hosts_were_set_to_none),
        cmocka_unit_test(a_copy_goes_on_as_its_original),
        cmocka_unit_test(replicates_give_copies_different_futures),
        cmocka_unit_test(a_changing_layer_is_read_at_the_current_step),
    };
    backend = kz_backend_open(&(kz_backend_options){kind, .threads = 1}, error.message,
                              sizeof error.message);
    if (!backend) {
        print_message("%s\n", error.message);
        return kind == KZ_BACKEND_CPU;
    }
    int failed = cmocka_run_group_tests_name(backend->name, tests, NULL, NULL);
    backend->close(backend);
    return failed;
}

int main(void) {
    if (set_up(NULL) != 0)
        return 1;
    int failed = test_on(KZ_BACKEND_CPU) + test_on(KZ_BACKEND_CUDA);
    return leave_scratch_folder(NULL) || failed;
}
