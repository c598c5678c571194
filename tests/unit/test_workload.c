/* Which back end `auto` chooses for jobs whose better choice is beyond doubt. */
#include "support/testing.h"

#include "ensemble/workload.h"
#include "support/inputs.h"

#include <stdio.h>

#define NEAR "dispersal = ({ kernel = \"exponential\"; scale = 80; });"
#define FAR "dispersal = ({ kernel = \"cauchy\"; scale = 20000; });"
#define COUNTS "population = { capacity = 20; fecundity = 1.2; };"
#define CROWDS "population = { capacity = 100000; fecundity = 3; };"
#define FULL "introductions = ({ fraction = 0.5; count = 10; });"
#define POINT "introductions = ({ row = 5; col = 5; count = 5; });"
#define PATCHES "layers = { patches = { noise = { patch = 500; }; }; };"

typedef struct {
    const char *name, *model;
    int side, steps, runs, cores;
    bool on_gpu;
} job;

static const job jobs[] = {
    {"a small map", COUNTS NEAR FULL, 300, 50, 1, 16, false},
    {"a large full map", COUNTS NEAR FULL, 8000, 100, 1, 16, true},
    {"the same for one step", COUNTS NEAR FULL, 8000, 1, 1, 16, false},
    {"the same, if it is only checked", COUNTS NEAR FULL, 8000, 100, 0, 16, false},
    {"an outbreak on a large map", COUNTS NEAR POINT, 8000, 60, 1, 16, false},
    {"the same until it fills the map", COUNTS NEAR POINT, 8000, 3000, 1, 16, true},
    {"the same with a fat tail", COUNTS FAR POINT, 8000, 100, 1, 16, true},
    {"a few replicates", COUNTS NEAR POINT, 128, 15, 100, 16, false},
    {"many replicates", COUNTS NEAR POINT, 128, 15, 100000, 16, true},
    {"a middling map on one core", COUNTS NEAR FULL, 2000, 40, 1, 1, true},
    {"the same on many", COUNTS NEAR FULL, 2000, 40, 1, 64, false},
    {"very many steps of a few cells", COUNTS NEAR FULL, 10, 1000000, 1, 16, false},
    {"a small map with many jumps", CROWDS FAR FULL, 300, 50, 1, 16, true},
    {"a start from a layer", COUNTS NEAR PATCHES "introductions = ({ layer = (9, \"patches\"); });",
     1500, 40, 1, 1, true},
};

static void the_quicker_back_end_is_chosen(void **state) {
    (void)state;
    for (const job *each = jobs; each < jobs + COUNT_OF(jobs); each++) {
        char text[1024];
        snprintf(text, sizeof text,
                 "grid = { rows = %d; cols = %d; cell_size = 100; }; time = { steps = %d; }; %s",
                 each->side, each->side, each->steps, each->model);
        kz_error error;
        kz_scenario *scenario = kz_scenario_parse(text, "job.cfg", NULL, NULL, &error);
        kz_world *world = scenario ? kz_world_load(scenario, NULL, &error) : NULL;
        if (!world) {
            fail_msg("%s: %s", each->name, error.message);
            return;
        }
        kz_workload work = kz_workload_of(scenario, &world->grid, world, each->runs);
        if (kz_gpu_is_quicker(work, each->cores) != each->on_gpu)
            fail_msg("%s: a run is put at %g s of one core", each->name, work.core_seconds);
        /* A GPU that starts while the world loads is then used. */
        kz_workload early = kz_workload_of(scenario, &world->grid, NULL, each->runs);
        assert_true(each->on_gpu || !kz_gpu_is_quicker(early, each->cores));
        kz_world_free(world);
        kz_scenario_free(scenario);
    }
}

static void only_many_large_snapshots_are_analysed_on_a_gpu(void **state) {
    (void)state;
    kz_grid small = {.rows = 500, .cols = 500};
    kz_grid large = {.rows = 8000, .cols = 8000};
    assert_false(kz_gpu_is_quicker(kz_workload_of_windows(&small, 20), 8));
    assert_true(kz_gpu_is_quicker(kz_workload_of_windows(&large, 20), 8));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quicker_back_end_is_chosen),
        cmocka_unit_test(only_many_large_snapshots_are_analysed_on_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
