#include "support/testing.h"

#include "geo/gdal.h"
#include "world/layers/landscape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DAYS = 90 };

/* A layer whose value is the number of the day, and a run over those days. */
typedef struct {
    char path[32];
    kz_scenario *scenario;
    kz_world *world;
    kz_landscape *landscape;
} fixture;

static void write_days(const char *path) {
    GDALDatasetH map = GDALCreate(kz_gdal_driver("GTiff"), path, 2, 2, DAYS, GDT_Byte, NULL);
    GDALSetGeoTransform(map, (double[]){0, 100, 0, 200, 0, -100});
    for (int day = 1; day <= DAYS; day++)
        assert_int_equal(GDALFillRaster(GDALGetRasterBand(map, day), day, 0), CE_None);
    GDALClose(map);
}

static int open_run(void **state) {
    fixture *run = *state = test_calloc(1, sizeof *run);
    snprintf(run->path, sizeof run->path, "/tmp/kudzu-test-XXXXXX");
    close(mkstemp(run->path));
    write_days(run->path);
    char text[512];
    snprintf(text, sizeof text,
             "time = { start = \"2001-01-01\"; end = \"2001-03-31\"; step_length = \"day\"; };"
             "layers = { day = { file = \"%s\"; start = \"2001\"; step_length = \"day\"; }; };"
             "population = { capacity = \"day\"; fecundity = (2, \"day\"); };",
             run->path);
    kz_error error;
    run->scenario = kz_scenario_parse(text, "days.cfg", NULL, NULL, &error);
    run->world = run->scenario ? kz_world_load(run->scenario, NULL, &error) : NULL;
    run->landscape = run->world ? kz_landscape_open(run->scenario, run->world, &error) : NULL;
    if (!run->landscape)
        print_error("%s\n", error.message);
    return !run->landscape;
}

static int close_run(void **state) {
    fixture *run = *state;
    kz_landscape_close(run->landscape);
    kz_world_free(run->world);
    kz_scenario_free(run->scenario);
    unlink(run->path);
    test_free(run);
    return 0;
}

static void any_order_of_steps_reads_the_right_day(void **state) {
    const fixture *run = *state;
    const kz_quantity *fecundity = &run->scenario->population.stages[0].fecundity;
    uint64_t map_versions[DAYS + 1] = {0};
    assert_int_equal(run->world->capacities->most, DAYS);
    for (int i = 0; i < 3 * DAYS; i++) {
        int step = 1 + i * i % 97 % DAYS;
        kz_error error;
        double value = 0;
        assert_true(kz_landscape_seek(run->landscape, step, &error));
        kz_landscape_values(run->landscape, fecundity, 3, 1, &value);
        assert_near(value, 2 * step, 0);
        map_versions[step] = kz_landscape_read(run->landscape, fecundity).map_version;
        for (int other = 1; other <= DAYS; other++)
            assert_true(other == step || map_versions[other] != map_versions[step]);
    }
}

static void three_maps_serve_all_dates(void **state) {
    const fixture *run = *state;
    const float *maps[3] = {0};
    for (int step = 1; step <= DAYS; step++) {
        kz_error error;
        assert_true(kz_landscape_seek(run->landscape, step, &error));
        const float *terms[KZ_MAX_FACTORS];
        kz_landscape_terms(run->landscape, &run->scenario->population.capacity, terms);
        const float *map = terms[0];
        assert_near(map[0], step, 0);
        if (step <= 3)
            maps[step - 1] = map;
        assert_true(map == maps[0] || map == maps[1] || map == maps[2]);
    }
}

static void a_file_lost_during_the_run_is_an_error(void **state) {
    fixture *run = *state;
    kz_error error;
    kz_landscape_close(run->landscape);
    unlink(run->path);
    run->landscape = kz_landscape_open(run->scenario, run->world, &error);
    assert_non_null(run->landscape);
    assert_false(kz_landscape_seek(run->landscape, 2, &error));
    assert_non_null(strstr(error.message, run->path));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_order_of_steps_reads_the_right_day, open_run,
                                        close_run),
        cmocka_unit_test_setup_teardown(three_maps_serve_all_dates, open_run, close_run),
        cmocka_unit_test_setup_teardown(a_file_lost_during_the_run_is_an_error, open_run,
                                        close_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
