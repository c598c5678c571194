/* kudzu.h, on scenarios whose outcome is certain. tests/install/ compares it with `kudzu run`. */
#include "support/inputs.h"
#include "support/testing.h"

#include "kudzu.h"

#include <math.h>
#include <stdio.h>

enum { ROWS = 2, COLS = 3, CELLS = ROWS * COLS };

static const char *const SCENARIO =
    "time = { steps = 4; }; layers = { map = \"map.asc\"; };\n"
    "population = { competition = \"none\"; establishment = \"map\"; };\n"
    "introductions = ({ row = 1; col = 0; count = 4000000000; }, { row = 0; col = 1; step = 2; });";

static kudzu_run *prepared(void) {
    write_text("map.asc", "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 10\n"
                          "NODATA_value -1\n1 0.5 -1\n1 1 1\n");
    write_text("s.cfg", SCENARIO);
    kudzu_run *run = kudzu_new();
    assert_int_equal(kudzu_choose_backend(run, "cpu", 0, 1), KUDZU_OK);
    return run;
}

static void assert_map(kudzu_run *run, const char *name, const double *expected) {
    double cells[CELLS];
    assert_int_equal(kudzu_read_map(run, name, cells, CELLS), KUDZU_OK);
    for (int i = 0; i < CELLS; i++)
        assert_true(isnan(expected[i]) ? isnan(cells[i]) : cells[i] == expected[i]);
}

static void assert_refused(kudzu_status status, const kudzu_run *run, const char *cause) {
    assert_int_equal(status, KUDZU_BAD_INPUT);
    assert_contains(kudzu_message(run), cause);
}

static void maps_and_counts_follow_the_steps(void **state) {
    (void)state;
    kudzu_run *run = prepared();
    assert_int_equal(kudzu_set(run, "introductions.[0].count=3999999999"), KUDZU_OK);
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    double bounds[4];
    kudzu_bounds(run, bounds);
    assert_memory_equal(bounds, ((double[]){1000, 2000, 1030, 2020}), sizeof bounds);
    assert_int_equal(kudzu_rows(run), ROWS);
    assert_int_equal(kudzu_cols(run), COLS);
    assert_string_equal(kudzu_crs(run), "");
    assert_string_equal(kudzu_backend(run), "cpu");

    assert_int_equal(kudzu_advance(run, 3), KUDZU_OK);
    assert_map(run, "abundance", (double[]){0, 1, NAN, 3999999999, 0, 0});
    assert_map(run, "arrival", (double[]){-1, 2, NAN, 0, -1, -1});
    assert_map(run, "layer_map", (double[]){1, 0.5, NAN, 1, 1, 1});
    uint64_t individuals = 0;
    uint64_t occupied = 0;
    assert_int_equal(kudzu_count(run, &individuals, &occupied), KUDZU_OK);
    assert_int_equal(individuals, 4000000000);
    assert_int_equal(occupied, 2);

    assert_int_equal(kudzu_restart(run, 7), KUDZU_OK);
    assert_int_equal(kudzu_step(run), 0);
    assert_map(run, "abundance", (double[]){0, 0, NAN, 3999999999, 0, 0});
    kudzu_free(run);
}

static uint64_t survivors(kudzu_run *run, int replicate) {
    uint64_t total = 0;
    assert_int_equal(kudzu_restart(run, replicate), KUDZU_OK);
    assert_int_equal(kudzu_advance(run, 1), KUDZU_OK);
    assert_int_equal(kudzu_count(run, &total, NULL), KUDZU_OK);
    return total;
}

static void a_replicate_repeats_and_differs_from_the_next(void **state) {
    (void)state;
    kudzu_run *run = prepared();
    kudzu_set(run, "population.survival=0.5");
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    uint64_t first = survivors(run, 0);
    assert_int_not_equal(survivors(run, 1), first);
    assert_int_equal(survivors(run, 0), first);
    kudzu_free(run);
}

static void misuse_is_refused_and_changes_nothing(void **state) {
    (void)state;
    double cells[CELLS];
    kudzu_run *run = prepared();
    assert_refused(kudzu_advance(run, 1), run, "kudzu_open first");
    assert_refused(kudzu_choose_backend(run, "gpu", 0, 0), run, "auto, cpu or cuda");
    assert_refused(kudzu_open(run, "gone.cfg"), run, "gone.cfg");
    assert_refused(kudzu_open(run, NULL), run, "NULL");
    assert_int_equal(kudzu_rows(run), 0);

    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_refused(kudzu_open(run, "s.cfg"), run, "open already");
    assert_refused(kudzu_set(run, "seed=2"), run, "open already");
    assert_refused(kudzu_advance(run, 5), run, "has 4 left");
    assert_refused(kudzu_advance(run, -1), run, "-1 steps");
    assert_refused(kudzu_restart(run, -1), run, "replicate is -1");
    assert_refused(kudzu_read_map(run, "abundance", cells, CELLS - 1), run, "room for 5");
    assert_refused(kudzu_read_map(run, "arival", cells, CELLS), run, "`arrival`");
    assert_int_equal(kudzu_step(run), 0);
    assert_int_equal(kudzu_advance(run, kudzu_last_step(run)), KUDZU_OK);
    kudzu_free(run);

    assert_int_equal(kudzu_open(NULL, "s.cfg"), KUDZU_FAILED);
    assert_contains(kudzu_message(NULL), "memory");
    kudzu_free(NULL);
}

static void an_overflow_is_never_read_as_a_count(void **state) {
    (void)state;
    double cells[CELLS];
    kudzu_run *run = prepared();
    kudzu_set(run, "population.fecundity=0.5");
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_int_equal(kudzu_advance(run, 2), KUDZU_FAILED);
    assert_contains(kudzu_message(run), "step 1");
    assert_int_equal(kudzu_read_map(run, "abundance", cells, CELLS), KUDZU_FAILED);
    assert_int_equal(kudzu_restart(run, 0), KUDZU_OK);
    assert_map(run, "abundance", (double[]){0, 0, NAN, 4e9, 0, 0});
    kudzu_free(run);
}

static void a_changing_layer_is_read_as_it_stands(void **state) {
    (void)state;
    static const uint8_t years[] = {1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 9};
    kudzu_run *run = prepared();
    kudzu_give_layer(
        run, "hosts",
        &(kudzu_layer){years,
                       KUDZU_UINT8,
                       ROWS,
                       COLS,
                       3,
                       {0, 0, 30, 20},
                       .dates = (const char *[]){"2020-01-01", "2021-01-01", "2022-01-01"}});
    kudzu_give_scenario(run, "s.cfg",
                        "time = { start = \"2020-01-01\"; step_length = \"1 year\"; steps = 3; };\n"
                        "layers = { hosts = \"hosts\"; }; population = { capacity = \"hosts\"; };");
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_map(run, "layer_hosts", (double[]){1, 1, 1, 1, 1, 1});
    assert_int_equal(kudzu_advance(run, 3), KUDZU_OK);
    assert_map(run, "layer_hosts", (double[]){3, 3, 3, 3, 3, 9});
    kudzu_free(run);
}

static uint64_t total_after_a_step(kudzu_run *run) {
    uint64_t total = 0;
    assert_int_equal(kudzu_advance(run, 1), KUDZU_OK);
    assert_int_equal(kudzu_count(run, &total, NULL), KUDZU_OK);
    return total;
}

static void a_state_is_set_and_copied(void **state) {
    (void)state;
    kudzu_run *run = prepared();
    kudzu_set(run, "population.survival=0.5");
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_int_equal(kudzu_advance(run, 2), KUDZU_OK);
    const double set[] = {1e9, 0, NAN, 0, 0, 3e9};
    assert_int_equal(kudzu_write_map(run, "abundance", set, CELLS), KUDZU_OK);
    assert_refused(kudzu_write_map(run, "abundance", (double[]){1, 1, 1, 1, 1, 0.5}, CELLS), run,
                   "0.5");
    assert_refused(kudzu_write_map(run, "abundance", set, CELLS - 1), run, "6 cells");
    assert_refused(kudzu_write_map(run, "layer_map", set, CELLS), run, "no part of the state");

    kudzu_run *copy = kudzu_new();
    kudzu_run *kept = kudzu_new();
    assert_refused(kudzu_copy(copy, kept), copy, "kudzu_open first");
    assert_int_equal(kudzu_copy(copy, run), KUDZU_OK);
    assert_int_equal(kudzu_copy(kept, run), KUDZU_OK);
    uint64_t total = total_after_a_step(run);
    assert_near((double)total, 2e9, 2e5);
    kudzu_free(run);
    assert_int_equal(total_after_a_step(copy), total);

    assert_int_equal(kudzu_copy(copy, kept), KUDZU_OK);
    assert_int_equal(kudzu_step(copy), 2);
    assert_map(copy, "abundance", set);
    assert_int_equal(kudzu_set_replicate(copy, 1), KUDZU_OK);
    assert_int_not_equal(total_after_a_step(copy), total);

    run = prepared();
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_refused(kudzu_copy(run, kept), run, "opened apart");
    kudzu_free(run);
    kudzu_free(kept);
    kudzu_free(copy);
}

static void kinds_of_host_and_species_are_read_and_set(void **state) {
    (void)state;
    kudzu_run *run = prepared();
    kudzu_set(run, "population={ hosts = { oak = { count = 5; }; bay = { count = 9; }; }; }");
    kudzu_set(run, "population.establishment=map");
    kudzu_set(run, "introductions=({ row = 0; col = 0; count = 3; })");
    kudzu_set(run, "species={ wasp = { introductions = ({ row = 1; col = 2; count = 7; }); }; }");
    kudzu_set(run, "interactions=({ kind = \"attack\"; by = \"wasp\"; rate = 100; })");
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_map(run, "abundance_wasp", (double[]){0, 0, NAN, 0, 0, 7});
    const double on_bay[] = {9, 2, NAN, 0, 0, 0};
    assert_refused(kudzu_write_map(run, "abundance", on_bay, CELLS), run, "oak, abundance_bay");
    assert_refused(kudzu_write_map(run, "abundance_oak", on_bay, CELLS), run, "room for 5");
    assert_int_equal(kudzu_write_map(run, "abundance_bay", on_bay, CELLS), KUDZU_OK);
    assert_int_equal(kudzu_write_map(run, "abundance_wasp", (double[]){0, 1, 0, 0, 0, 0}, CELLS),
                     KUDZU_OK);
    assert_map(run, "abundance", (double[]){12, 2, NAN, 0, 0, 0});
    assert_int_equal(total_after_a_step(run), 12);
    assert_map(run, "abundance_bay", (double[]){9, 0, NAN, 0, 0, 0});
    kudzu_free(run);
}

static void hear(void *text, int is_warning, const char *message) {
    if (!*(char *)text)
        snprintf(text, 256, "%s: %s", is_warning ? "warning" : "note", message);
}

static void notes_reach_the_listener(void **state) {
    (void)state;
    char heard[256] = "";
    kudzu_run *run = prepared();
    kudzu_listen(run, hear, heard);
    kudzu_set(run, "seed=random");
    assert_int_equal(kudzu_open(run, "s.cfg"), KUDZU_OK);
    assert_contains(heard, "note: picked the seed");
    kudzu_free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_and_counts_follow_the_steps),
        cmocka_unit_test(a_replicate_repeats_and_differs_from_the_next),
        cmocka_unit_test(misuse_is_refused_and_changes_nothing),
        cmocka_unit_test(an_overflow_is_never_read_as_a_count),
        cmocka_unit_test(a_changing_layer_is_read_as_it_stands),
        cmocka_unit_test(a_state_is_set_and_copied),
        cmocka_unit_test(kinds_of_host_and_species_are_read_and_set),
        cmocka_unit_test(notes_reach_the_listener),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
