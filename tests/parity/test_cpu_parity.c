/* The CPU back end gives the same bytes with every instruction set and any number of threads. */
#include "support/testing.h"

#include "base/text.h"
#include "engine/run.h"
#include "support/inputs.h"

#include <stdio.h>
#include <stdlib.h>

/* Three by three tiles, of which the last are partial. */
enum { ROWS = 67, COLS = 263, STEPS = 3 };

static const char landscape[] =
    "seed = 5; analysis = { window = 5; levels = [0, 3, 50]; };"
    "layers = { cover = { noise = { seed = 1; patch = 500; }; };"
    "           warmth = { noise = { seed = 2; patch = 900; }; curve = ((0, 0.5), (1, 1)); }; };"
    "introductions = ({ fraction = 0.3; count = 20; }, { rate = (0.05, \"cover\"); });";

#define NEAR "{ kernel = \"exponential\"; scale = 80; }"
#define WINDY "{ kernel = \"gaussian\"; scale = 450; toward = \"NE\"; concentration = 1.5; }"
#define FAR "{ kernel = \"cauchy\"; scale = 700; share = 0.02; }"
#define WALK "{ kernel = \"matrix\"; weights = ([1, 1, 2], [1, 0, 3], [1, 1, 1]); share = 0.4; }"
#define RATES "survival = (0.9, \"warmth\"); fecundity = (2, \"cover\");"

typedef struct {
    const char *name, *population, *dispersal;
} process;

static const process processes[] = {
    {"occupancy", RATES "cell_survival = 0.9;", NEAR "," FAR},
    {"abundance", RATES "capacity = (120, \"cover\"); establishment = \"warmth\";", NEAR "," FAR},
    {"wide counts", RATES "capacity = (900, \"warmth\"); allee = 5; cell_survival = 0.9;", WINDY},
    {"no competition", RATES "competition = \"none\";", NEAR},
    {"ricker", RATES "competition = \"ricker\"; capacity = 30;", NEAR "," FAR},
    {"movement", RATES "capacity = 25; movement = (" WALK "," FAR ");", NEAR},
    {"barriers", RATES "capacity = 25;",
     "{ kernel = \"exponential\"; scale = 60; permeability = \"warmth\"; attraction = \"cover\"; "
     "}"},
    {"stages",
     "capacity = 12; stages = ({ name = \"egg\"; advance = 0.7; uses_capacity = false; },"
     "{ name = \"nymph\"; advance = 0.6; fecundity = 1; movement = (" WALK "); },"
     "{ name = \"adult\"; kills_host = true; " RATES "});",
     NEAR "," FAR},
};

/* The series and then every map of the last step, one after the other. */
typedef struct {
    kz_series series[STEPS + 1];
    uint32_t maps[KZ_MAP_COUNT][ROWS * COLS];
} outcome;

static outcome *simulate(const kz_scenario *scenario, const kz_world *world, int vector_bits,
                         int threads) {
    kz_error error = {0};
    kz_backend_options options = {KZ_BACKEND_CPU, .threads = threads, .vector_bits = vector_bits};
    kz_backend *cpu = kz_backend_open(&options, error.message, sizeof error.message);
    assert_non_null(cpu);
    assert_true(vector_bits >= 512 || !strstr(cpu->hardware, "AVX-512"));
    assert_true(vector_bits >= 256 || !strstr(cpu->hardware, "AVX2"));
    outcome *found = calloc(1, sizeof *found);
    kz_run *run = kz_run_create(scenario, world, cpu, (kz_run_options){.maps = true}, &error);
    bool ok = found && run;
    for (int step = 0; ok && step < STEPS; step++)
        ok = kz_run_advance(run, &error);
    ok = ok && kz_run_series(run, 0, STEPS + 1, found->series, &error);
    kz_type type;
    for (kz_map map = 0; ok && map < KZ_MAP_COUNT; map++)
        if (kz_run_has_map(run, map, &type))
            ok = kz_run_read(run, map, 0, ROWS, found->maps[map], &error);
    if (!ok)
        fail_msg("%s", error.message);
    kz_run_free(run);
    cpu->close(cpu);
    return found;
}

static void compare_ways(const process *rules, const char *rng, const char *edge) {
    char text[2048] = "";
    kz_append(text, sizeof text,
              "%s rng = \"%s\"; time = { steps = %d; }; population = { %s }; dispersal = (%s);"
              "grid = { rows = %d; cols = %d; cell_size = 100; edge = \"%s\"; };",
              landscape, rng, STEPS, rules->population, rules->dispersal, ROWS, COLS, edge);
    kz_error error = {0};
    kz_scenario *scenario = kz_scenario_parse(text, "parity.cfg", NULL, NULL, &error);
    kz_world *world = scenario ? kz_world_load(scenario, NULL, &error) : NULL;
    if (!world)
        fail_msg("%s: %s", rules->name, error.message);

    outcome *expected = simulate(scenario, world, 128, 1);
    assert_true(expected->series[STEPS].occupied > ROWS * COLS / 10);
    const int ways[][2] = {{256, 2}, {512, 3}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        outcome *found = simulate(scenario, world, ways[i][0], ways[i][1]);
        if (memcmp((const char *)found, (const char *)expected, sizeof *found) != 0)
            fail_msg("%s under %s differs with %d bits and %d threads", rules->name, rng,
                     ways[i][0], ways[i][1]);
        free(found);
    }
    free(expected);
    kz_world_free(world);
    kz_scenario_free(scenario);
}

static void under_philox(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        compare_ways(&processes[i], "philox", i % 2 ? "wrap" : "absorbing");
}

static void under_xorwow(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        compare_ways(&processes[i], "xorwow", i % 2 ? "absorbing" : "wrap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_philox),
        cmocka_unit_test(under_xorwow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
