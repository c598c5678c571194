/* A run that goes from one variant to the next keeps memory and tables, but nothing that shows. */
#include "ensemble/variant.h"
#include "stats/generator.h"
#include "support/testing.h"
#include "world/accounts.h"

#include <stdlib.h>
#include <string.h>

enum { STEPS = 4, KEYS = 5, TRIALS = 40, MOST_ACCOUNTS = 16 };

#define COMMON                                                                                     \
    "grid = { rows = 40; cols = 140; cell_size = 100; }; time = { steps = 4; };\n"                 \
    "layers = { land = { noise = { patch = 900; }; };\n"                                           \
    "  park = { noise = { seed = 2; }; curve = ((0.5, 0), (0.6, 1)); }; };\n"                      \
    "introductions = ({ row = 30; col = 125; radius = 200; count = 5; });\n"                       \
    "dispersal = ({ kernel = \"exponential\"; scale = 100; });\n"                                  \
    "surveys = ({ every = 2; detect = 0.5; });\n"                                                  \
    "treatments = ({ where = \"detected\"; every = 2; kill = 0.5; cost_per_ha = 1; });\n"          \
    "budget = { per_step = 20; }; zones = { park = \"park\"; };\n"                                 \
    "impacts = { all = { value = 3; }; some = { value = \"land\"; }; };\n"

typedef struct {
    kz_series series[STEPS + 1];
    kz_account accounts[(STEPS + 1) * MOST_ACCOUNTS];
} outcome;

static outcome finish(kz_run *run, int steps, bool reads) {
    outcome result;
    memset(&result, 0, sizeof result);
    kz_error error;
    while (kz_run_step(run) < steps)
        assert_true(kz_run_advance(run, &error));
    assert_true(!reads || (kz_run_series(run, 0, steps + 1, result.series, &error) &&
                           kz_run_accounts(run, result.accounts, &error)));
    return result;
}

/* On a world of its own, as `kudzu run --set` would have it. */
static outcome run_afresh(const kz_variation *variation, const double *values, int replicate,
                          int steps, kz_backend *backend) {
    kz_error error;
    kz_parameter parameters[KEYS];
    for (int i = 0; i < KEYS; i++)
        parameters[i] = (kz_parameter){variation->keys[i], values[i]};
    kz_scenario *scenario = kz_scenario_vary(variation->scenario, parameters, KEYS, &error);
    kz_world *world = kz_world_load(scenario, NULL, &error);
    kz_run *run = kz_run_create(scenario, world, backend, (kz_run_options){0}, &error);
    assert_true(run && kz_run_reset(run, replicate, &error));
    outcome result = finish(run, steps, true);
    kz_run_free(run);
    kz_world_free(world);
    kz_scenario_free(scenario);
    return result;
}

static void check_trials(const char *text) {
    kz_error error;
    kz_scenario *scenario = kz_scenario_parse(text, "s.cfg", NULL, NULL, &error);
    kz_world *world = scenario ? kz_world_load(scenario, NULL, &error) : NULL;
    if (!world)
        fail_msg("%s", error.message);
    assert_true(kz_account_count(scenario, world) <= MOST_ACCOUNTS);
    kz_backend *backend = kz_backend_open(&(kz_backend_options){KZ_BACKEND_CPU, .threads = 1},
                                          error.message, sizeof error.message);
    const char *keys[KEYS] = {"population.fecundity", "dispersal.[0].scale",
                              "population.capacity.[1]", "treatments.[0].buffer",
                              "introductions.[0].count"};
    kz_variation variation = {scenario, world, keys, .key_count = KEYS};
    kz_variant_run varied = {.backend = backend};
    kz_generator generator = {.seed = 1};
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[KEYS] = {pow(30, kz_generator_uniform(&generator)),
                               pow(800, 0.3 + 0.7 * kz_generator_uniform(&generator)),
                               trial % 13 ? 30 + trial : 900, floor(trial / 10.0) * 100,
                               1 + trial % 7};
        int steps = trial % 5 ? STEPS : 1;
        bool reads = trial % 11;
        assert_true(kz_variant_run_start(&varied, &variation, values, trial, &error));
        outcome got = finish(varied.run, steps, reads);
        if (!reads)
            continue;
        outcome expected = run_afresh(&variation, values, trial, steps, backend);
        assert_true(expected.series[steps].occupied > 0);
        assert_memory_equal(&got, &expected, sizeof got);
    }
    kz_variant_run_free(&varied);
    assert_int_equal(backend->bytes_in_use, 0);
    backend->close(backend);
    kz_world_free(world);
    kz_scenario_free(scenario);
}

static void a_trial_of_one_stage_is_a_fresh_run(void **state) {
    (void)state;
    check_trials(COMMON "population = { capacity = (\"land\", 30.0); survival = 0.8; };");
}

static void a_trial_with_stages_and_movement_is_a_fresh_run(void **state) {
    (void)state;
    check_trials(COMMON
                 "population = { capacity = (\"land\", 30.0);\n"
                 "  stages = ({ name = \"egg\"; advance = 0.7; },\n"
                 "    { name = \"adult\"; survival = 0.6; fecundity = 1;\n"
                 "      movement = { kernel = \"gaussian\"; scale = 90; share = 0.5; }; }); };");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trial_of_one_stage_is_a_fresh_run),
        cmocka_unit_test(a_trial_with_stages_and_movement_is_a_fresh_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
