/* How much of a back end's memory the maps of layers take, with many runs and a study's variants.
 */
#include "support/testing.h"

#include "engine/run.h"
#include "ensemble/variant.h"

#include <stdio.h>

enum { ROWS = 64, COLS = 128, MAP = sizeof(float) * ROWS * COLS, WEEKS = 6, RUNS = 3 };

static kz_error error;
static uint8_t weather[WEEKS][2][4];
static kz_memory_input input = {
    "weather",
    .raster = {weather, KZ_VALUES_UINT8, WEEKS, 2, 4, true, {0, 0, 100 * COLS, 100 * ROWS}}};

typedef struct {
    kz_backend *backend;
    kz_scenario *scenario;
    kz_world *world;
} model;

static model load(const char *population) {
    for (size_t i = 0; i < sizeof weather; i++)
        ((uint8_t *)weather)[i] = (uint8_t)(100 + i);
    char text[1024];
    snprintf(text, sizeof text,
             "seed = 1; replicates = 9; grid = { rows = %d; cols = %d; cell_size = 100; };"
             "time = { start = \"2020-01-01\"; steps = %d; step_length = \"1 week\"; };"
             "layers = { land = { noise = { seed = 1; patch = 500; }; };"
             "  weather = { file = \"weather\"; range = [0, 255]; start = \"2020-01-01\";"
             "              step_length = \"1 week\"; }; };"
             "population = { %s }; introductions = ({ fraction = 0.5; count = 9; });",
             ROWS, COLS, WEEKS, population);
    char why[256];
    model self = {kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CPU}, why, sizeof why),
                  kz_scenario_parse(text, "s.cfg", &(kz_overrides){.memory = &input}, NULL, &error),
                  NULL};
    if (!self.scenario || !(self.world = kz_world_load(self.scenario, NULL, &error)))
        fail_msg("%s", error.message);
    return self;
}

static void unload(model self) {
    assert_int_equal(self.backend->bytes_in_use, 0);
    self.backend->close(self.backend);
    kz_world_free(self.world);
    kz_scenario_free(self.scenario);
}

static double last_total(kz_run *run) {
    kz_series series;
    for (int step = 0; step < WEEKS; step++)
        assert_true(kz_run_advance(run, &error));
    assert_true(kz_run_series(run, WEEKS, 1, &series, &error));
    return (double)series.total;
}

/* The most that one run takes by the end of its last step. */
static size_t bytes_alone(const char *population) {
    model self = load(population);
    kz_run_options options = {0};
    kz_run *run = kz_run_create(self.scenario, self.world, self.backend, options, &error);
    assert_non_null(run);
    last_total(run);
    size_t bytes = self.backend->bytes_in_use;
    size_t estimate = kz_run_bytes(self.scenario, &self.world->grid, self.world, options);
    assert_true(bytes < estimate + MAP / 8);
    kz_run_free(run);
    unload(self);
    return bytes;
}

static void quantities_with_the_same_layer_have_one_map(void **state) {
    (void)state;
    size_t none = bytes_alone("capacity = 20; fecundity = 2;");
    assert_int_equal(bytes_alone("capacity = 20; fecundity = (2, \"land\"); survival = \"land\";"),
                     none + MAP);
    size_t once = bytes_alone("capacity = 20; fecundity = (2, \"weather\");");
    assert_in_range(once, none + MAP, none + 2 * (size_t)MAP);
    assert_int_equal(
        bytes_alone("capacity = 20; fecundity = (2, \"weather\"); survival = \"weather\";"), once);
    assert_in_range(
        bytes_alone("capacity = 20; fecundity = (2, \"weather\", \"land\"); survival = \"land\";"),
        once + MAP, once + MAP + MAP / 8);
}

/* Runs trials of one key on execution contexts. Each must end as a run that is alone does. */
static void try_values(const char *population, const char *key, size_t shared, size_t own) {
    size_t plain = bytes_alone("capacity = 20; fecundity = 2;");
    model self = load(population);
    kz_variation variation = {self.scenario, self.world, .keys = &key, .key_count = 1};
    kz_variant_run runs[RUNS];
    double totals[2 * RUNS];
    for (int trial = 0; trial < 2 * RUNS; trial++) {
        kz_variant_run *run = &runs[trial % RUNS];
        if (trial < RUNS)
            *run = (kz_variant_run){.backend = self.backend->open_context(self.backend)};
        assert_true(kz_variant_run_start(run, &variation, &(double){3 + trial}, 0, &error));
        totals[trial] = last_total(run->run);
        assert_in_range(self.backend->bytes_in_use, shared, shared + MAP / 8);
        assert_in_range(run->backend->bytes_in_use, plain + own - MAP / 8, plain + own + MAP / 8);
    }
    for (int i = 0; i < RUNS; i++) {
        kz_backend *context = runs[i].backend;
        kz_variant_run_free(&runs[i]);
        context->close(context);
    }
    for (int trial = 0; trial < 2 * RUNS; trial++) {
        kz_variant_run alone = {.backend = self.backend};
        assert_true(kz_variant_run_start(&alone, &variation, &(double){3 + trial}, 0, &error));
        assert_near(last_total(alone.run), totals[trial], 0);
        kz_variant_run_free(&alone);
    }
    unload(self);
}

static void trials_share_a_layer_that_their_value_multiplies(void **state) {
    (void)state;
    try_values("capacity = (20, \"land\"); fecundity = (2, \"land\");", "population.fecundity.[0]",
               MAP + MAP / 4, 0);
    try_values("capacity = 20; fecundity = (2, \"weather\");", "population.fecundity.[0]",
               WEEKS * MAP + MAP / 2, 0);
}

static void a_map_that_differs_between_trials_is_not_kept(void **state) {
    (void)state;
    try_values("capacity = (20, \"land\"); fecundity = (2, \"land\");", "population.capacity.[0]",
               MAP, MAP / 4);
    try_values("capacity = 20; fecundity = (2, \"land\");", "layers.land.noise.seed", 0, MAP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_with_the_same_layer_have_one_map),
        cmocka_unit_test(trials_share_a_layer_that_their_value_multiplies),
        cmocka_unit_test(a_map_that_differs_between_trials_is_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
