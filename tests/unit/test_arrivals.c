/* The cells that introductions name. */
#include "base/text.h"
#include "support/inputs.h"
#include "support/testing.h"
#include "world/world.h"

#include <stdio.h>

#define BARE "grid = { rows = 4; cols = 6; cell_size = 100; };"
#define WRAPPED "grid = { rows = 4; cols = 6; cell_size = 100; edge = \"wrap\"; };"

/* In UTM zone 10, 123 W is at x = 500000 and 45 N is there at y = 4982950. */
#define HOSTS                                                                                      \
    "layers = { hosts = { file = \"hosts.asc\"; crs = \"EPSG:32610\"; }; };"                       \
    "population = { capacity = \"hosts\"; };"
static const char HOSTS_FILE[] = "ncols 4\nnrows 3\nxllcorner 497500\nyllcorner 4981500\n"
                                 "cellsize 1000\nNODATA_value -9\n"
                                 "9 9 9 -9\n"
                                 "0 9 9 9\n"
                                 "9 9 2 9\n";

static remarks heard;

/* "row,col:count ...", or else the message. */
static const char *cells_of(const char *map, const char *entry) {
    static kz_error error;
    char text[1024];
    write_text("hosts.asc", HOSTS_FILE);
    snprintf(text, sizeof text, "time = { steps = 1; }; %s introductions = { %s };", map, entry);
    kz_scenario *scenario = kz_scenario_parse(text, "s.cfg", NULL, NULL, &error);
    assert_non_null(scenario);
    kz_world *world = kz_world_load(scenario, listen_to(&heard), &error);
    if (world)
        error.message[0] = '\0';
    else
        assert_int_equal(error.status, KZ_BAD_INPUT);
    for (size_t i = 0; world && i < world->arrivals->count; i++) {
        const kz_arrival *cell = &world->arrivals->cells[i];
        kz_append(error.message, sizeof error.message, "%s%d,%d:%u", i ? " " : "", cell->row,
                  cell->col, cell->count);
    }
    kz_world_free(world);
    kz_scenario_free(scenario);
    return error.message;
}

static void a_point_is_found_in_any_coordinates(void **state) {
    (void)state;
    assert_string_equal(cells_of(BARE, "x = 250; y = 50;"), "3,2:1");
    assert_string_equal(cells_of(HOSTS, "row = 1; col = 2; count = 5;"), "1,2:5");
    assert_string_equal(cells_of(HOSTS, "x = 500000; y = 4982950;"), "1,2:1");
    assert_string_equal(cells_of(HOSTS, "lon = -123; lat = 45;"), "1,2:1");
    assert_string_equal(cells_of(HOSTS, "x = -123; y = 45;"), "1,2:1");
    assert_contains(heard.text, "only as degrees");
}

static void a_misplaced_point_is_refused(void **state) {
    (void)state;
    assert_contains(cells_of(BARE, "row = 4; col = 0;"), "rows 0 to 3 and columns 0 to 5");
    assert_contains(cells_of(BARE, "x = 700; y = 50;"), "spans x 0 to 600");
    assert_contains(cells_of(BARE, "lon = 5; lat = 50;"), "CRS");
    assert_contains(cells_of(HOSTS, "x = 4982950; y = 500000;"), "x and y seem to be swapped");
    assert_contains(cells_of(HOSTS, "row = 0; col = 3;"), "row 0, col 3 is outside");
    const char *belgium = "grid = { crs = \"+proj=laea +lon_0=4 +lat_0=50\"; cell_size = 10000;"
                          "bounds = [-5e4, -5e4, 5e4, 5e4]; };";
    assert_contains(cells_of(belgium, "lon = 50.1; lat = 4.1;"), "latitude seem to be swapped");
    assert_contains(cells_of(belgium, "x = 4.1; y = 50.1;"), "both as degrees and");
}

static void a_radius_takes_the_centres_within_it(void **state) {
    (void)state;
    assert_string_equal(cells_of(BARE, "row = 1; col = 1; radius = 100;"),
                        "0,1:1 1,0:1 1,1:1 1,2:1 2,1:1");
    assert_string_equal(cells_of(BARE, "x = 110; y = 110; radius = 1;"), "2,1:1");
    assert_string_equal(cells_of(BARE, "x = 100; y = 100; radius = 71;"),
                        "2,0:1 2,1:1 3,0:1 3,1:1");
    assert_string_equal(cells_of(BARE, "row = 0; col = 0; radius = 100;"), "0,0:1 0,1:1 1,0:1");
    assert_string_equal(cells_of(WRAPPED, "row = 0; col = 0; radius = 100;"),
                        "0,0:1 0,1:1 0,5:1 1,0:1 3,0:1");
    assert_string_equal(cells_of(HOSTS, "row = 0; col = 3; radius = \"1 km\"; count = 2;"),
                        "0,2:2 1,3:2");
    assert_contains(cells_of(WRAPPED, "row = 3; col = 5; radius = 1e300;"), "0,5:1 1,0:1 1,1:1");
}

static void cells_short_of_hosts_get_a_note(void **state) {
    (void)state;
    assert_contains(cells_of(HOSTS, "row = 1; col = 0;"), "s.cfg:1: introductions.[0]: no hosts");
    assert_contains(cells_of(HOSTS, "layer = (\"hosts\", 0.01);"),
                    "at most 0.09, which rounds to 0");
    assert_string_equal(cells_of(HOSTS, "layer = (\"hosts\", 0.01); rate = 1;"), "");
    assert_null(strstr(heard.text, "warning"));
    assert_string_equal(cells_of(HOSTS, "layer = (\"hosts\", 0);"), "");
    assert_contains(heard.text, "nobody comes");
    cells_of(HOSTS, "layer = 3;");
    assert_contains(heard.text, "in 1 of its 11 cells, first at row 1, col 0");
    assert_contains(heard.text, "capped at the capacity in 1 of its 11 cells");
}

static void records_are_summed_by_cell_and_accounted_for(void **state) {
    (void)state;
    write_text("seen.csv", "lon,lat,count\n-123,45,2\n-123.001,45,3\n-123.013,44.991,\n"
                           "-123.025,45.009,0\n-122.987,45.009,1\n-100,45,1\n,,1\n");
    assert_string_equal(cells_of(HOSTS, "records = \"seen.csv\";"), "1,2:5 2,1:1");
    assert_contains(heard.text, "3 of 7 records used; dropped: 1 without coordinates, 1 off the "
                                "map, 1 on cells without data, 1 absent. They start 2 cells");
    assert_string_equal(cells_of(HOSTS, "records = \"seen.csv\"; count = 4;"), "1,2:4 2,1:4");
    assert_contains(cells_of(HOSTS, "records = \"seen.csv\"; filter = { count = 0; };"),
                    "no cell is left to start from: 0 of 7");
    write_text("seen.csv", "Easting,Northing\n498000,4982000\n");
    assert_string_equal(cells_of(HOSTS, "records = \"seen.csv\";"), "2,0:1");
    assert_contains(cells_of(HOSTS, "records = \"seen.csv\"; crs = \"EPSG:32611\";"), "1 off the");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_is_found_in_any_coordinates),
        cmocka_unit_test(a_misplaced_point_is_refused),
        cmocka_unit_test(a_radius_takes_the_centres_within_it),
        cmocka_unit_test(cells_short_of_hosts_get_a_note),
        cmocka_unit_test(records_are_summed_by_cell_and_accounted_for),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
