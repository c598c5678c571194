/* Scenarios whose rasters and tables are in memory, against the same ones in files. */
#include "study/starter/starter.h"
#include "support/inputs.h"
#include "support/testing.h"
#include "world/layers/landscape.h"
#include "world/routes/routes.h"
#include "world/world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ROWS = 3, COLS = 4, CELLS = ROWS * COLS };
enum { HOSTS, DRY, WET, SEEN, TRADE, POSTERIOR, INPUTS };

static const float HOST_CELLS[CELLS] = {9, 9, 9, NAN, 0, 9, 9, 9, 9, 9, 2, 9};
static const uint8_t DRY_CELLS[CELLS] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
static const double WET_CELLS[CELLS] = {12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 0.5};
static char seen_text[] =
    "x,y,count,remark\n1500,1500,2,\"a, \"\"b\"\"\nc\"\n2500,500,1,\n500,2500,0,";
static char trade_text[] =
    "from_x,from_y,to_x,to_y,weight\n500,500,2500,1500,3\n500,500,1500,500,1\n";

/* In a folder, to which the names of files are joined and names in memory are not. */
#define PATH "folder/s.cfg"
static const char SCENARIO[] =
    "time = { start = \"2020-01-01\"; steps = 2; step_length = \"1 year\"; };"
    "layers = { hosts = { file = \"hosts.asc\"; };"
    "  rain = { files = [\"dry.asc\", \"wet.asc\"]; dates = [\"2020\", \"2021\"]; }; };"
    "population = { capacity = \"hosts\"; fecundity = \"rain\"; };"
    "dispersal = ({ links = { file = \"trade.csv\"; }; });"
    "introductions = ({ records = \"seen.csv\"; });"
    "observations = ({ records = \"seen.csv\"; step = 2; });";

static kz_memory_input inputs[INPUTS];
static kz_error error;

static kz_memory_input raster(char *name, const void *cells, kz_value_type type) {
    return (kz_memory_input){name,
                             .raster = {cells, type, 1, ROWS, COLS, true, {0, 0, 4000, 3000}}};
}

static int list_inputs(void **state) {
    (void)state;
    inputs[HOSTS] = raster("hosts.asc", HOST_CELLS, KZ_VALUES_FLOAT);
    inputs[DRY] = raster("dry.asc", DRY_CELLS, KZ_VALUES_UINT8);
    inputs[WET] = raster("wet.asc", WET_CELLS, KZ_VALUES_DOUBLE);
    inputs[SEEN] = (kz_memory_input){"seen.csv", .table = {seen_text, strlen(seen_text)}};
    inputs[TRADE] = (kz_memory_input){"trade.csv", .table = {trade_text, strlen(trade_text)}};
    inputs[POSTERIOR] = (kz_memory_input){.name = "fit"};
    for (int i = 0; i + 1 < INPUTS; i++)
        inputs[i].next = &inputs[i + 1];
    return 0;
}

static kz_scenario *parse(const char *setting) {
    kz_overrides overrides = {&setting, setting != NULL, .memory = inputs};
    return kz_scenario_parse(SCENARIO, PATH, &overrides, NULL, &error);
}

static kz_world *load(const kz_scenario *scenario) {
    kz_world *world = scenario ? kz_world_load(scenario, NULL, &error) : NULL;
    if (!world)
        fail_msg("%s", error.message);
    return world;
}

static const kz_input_file *input_called(const kz_world *world, const char *path) {
    for (int i = 0; i < world->file_count; i++)
        if (strcmp(world->files[i].path, path) == 0)
            return &world->files[i];
    fail_msg("the world has no input %s", path);
    return NULL;
}

static void read_fecundity(const kz_world *world, int step, double values[CELLS]) {
    kz_landscape *landscape = kz_landscape_open(world->scenario, world, &error);
    assert_true(landscape && kz_landscape_seek(landscape, step, &error));
    kz_landscape_values(landscape, &world->scenario->population.stages->fecundity, 0, CELLS,
                        values);
    kz_landscape_close(landscape);
}

static void assert_same_world(const kz_world *a, const kz_world *b) {
    assert_true(a->grid.rows == b->grid.rows && a->grid.cols == b->grid.cols &&
                a->grid.west == b->grid.west && a->grid.north == b->grid.north &&
                a->grid.cell_width == b->grid.cell_width);
    assert_memory_equal(a->inside, b->inside, CELLS);
    for (int i = 0; i < CELLS; i++)
        assert_true(!a->inside[i] || a->layers->values[i] == b->layers->values[i]);
    for (int step = 1; step <= 2; step++) {
        double values[2][CELLS];
        read_fecundity(a, step, values[0]);
        read_fecundity(b, step, values[1]);
        assert_memory_equal(values[0], values[1], sizeof *values);
        assert_true(values[0][0] == (step == 1 ? DRY_CELLS[0] : WET_CELLS[0]));
    }
    assert_true(a->arrivals->count == 2 && b->arrivals->count == 2);
    assert_memory_equal(a->arrivals->cells, b->arrivals->cells, 2 * sizeof(kz_arrival));
    assert_memory_equal(a->observed, b->observed, CELLS);
    kz_lookup links[2];
    assert_true(kz_routes_find(a, a->scenario->population.dispersal.entries, &links[0], &error));
    assert_true(kz_routes_find(b, b->scenario->population.dispersal.entries, &links[1], &error));
    assert_int_equal(links[0].length, links[1].length);
    assert_memory_equal(links[0].numbers, links[1].numbers, links[0].length * sizeof(double));
}

#define ASCII_HEADER "ncols 4\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1000\nNODATA_value -9\n"

static void memory_gives_the_world_that_files_give(void **state) {
    (void)state;
    kz_scenario *of_memory = parse(NULL);
    kz_world *from_memory = load(of_memory);
    assert_ptr_equal(of_memory->memory, inputs);

    assert_int_equal(mkdir("folder", 0777), 0);
    write_text("folder/hosts.asc", ASCII_HEADER "9 9 9 -9\n0 9 9 9\n9 9 2 9\n");
    write_text("folder/dry.asc", ASCII_HEADER "1 2 3 4\n5 6 7 8\n9 10 11 12\n");
    write_text("folder/wet.asc", ASCII_HEADER "12 11 10 9\n8 7 6 5\n4 3 2 0.5\n");
    write_text("folder/seen.csv", seen_text);
    write_text("folder/trade.csv", trade_text);
    kz_scenario *of_files = kz_scenario_parse(SCENARIO, PATH, NULL, NULL, &error);
    kz_world *from_files = load(of_files);
    assert_same_world(from_memory, from_files);

    assert_int_equal(from_memory->file_count, 5);
    for (int i = 0; i < 5; i++)
        assert_true(input_called(from_memory, inputs[i].name)->in_memory &&
                    !from_files->files[i].in_memory);
    assert_string_equal(input_called(from_memory, "seen.csv")->sha256,
                        input_called(from_files, "folder/seen.csv")->sha256);
    kz_world_free(from_memory);
    kz_world_free(from_files);
    kz_scenario_free(of_memory);
    kz_scenario_free(of_files);
}

static void names_stay_as_written(void **state) {
    (void)state;
    kz_scenario *base = parse("layers.hosts.file=dry.asc");
    assert_non_null(base);
    kz_scenario *varied = kz_scenario_vary(base, &(kz_parameter){"population.allee", 2}, 1, &error);
    const char *setting = "posterior.file=fit";
    kz_scenario *amended = kz_scenario_amend(varied, &(kz_overrides){&setting, .count = 1}, &error);
    kz_world *world = load(amended);
    assert_true(world->layers->max == 12);
    assert_true(kz_scenario_save(amended, "elsewhere", "saved.cfg", &error));
    kz_scenario *saved =
        kz_scenario_read("saved.cfg", &(kz_overrides){.memory = inputs}, NULL, &error);
    assert_non_null(saved);
    char *text = kz_scenario_text(saved, &error);
    assert_contains(text, "file = \"dry.asc\"");
    assert_contains(text, "records = \"seen.csv\"");
    assert_contains(text, "file = \"fit\"");
    free(text);
    kz_world_free(world);
    kz_scenario_free(saved);
    kz_scenario_free(amended);
    kz_scenario_free(varied);
    kz_scenario_free(base);
}

static const char *refusal(const char *setting) {
    kz_scenario *scenario = parse(setting);
    assert_null(scenario ? kz_world_load(scenario, NULL, &error) : NULL);
    assert_int_equal(error.status, KZ_BAD_INPUT);
    kz_scenario_free(scenario);
    return error.message;
}

static void the_wrong_kind_is_refused(void **state) {
    (void)state;
    assert_contains(refusal("layers.hosts.file=seen.csv"), "a table");
    assert_contains(refusal("introductions.[0].records=dry.asc"), "dry.asc is a raster in memory");
    assert_contains(refusal("dispersal.[0].links.file=fit"), "a table is needed");
    assert_contains(refusal("introductions.[0].table=first"), "leave `table` out");
    assert_contains(refusal("dispersal=({ network = { file = \"trade.csv\"; drop_off = 5; }; })"),
                    "cannot hold lines");
}

static void a_table_has_commas_and_begins_with_its_header(void **state) {
    (void)state;
    char *const tables[] = {"x;y\n1500;1500\n", "A title\nx,y\n1500,1500\n"};
    for (int i = 0; i < 2; i++) {
        inputs[SEEN].table = (kz_memory_table){tables[i], strlen(tables[i])};
        assert_contains(refusal(NULL), "no header names a column");
    }
    inputs[SEEN].table.length = 0;
    assert_contains(refusal(NULL), "seen.csv is empty");
}

static kz_input_file summed(const kz_memory_input *input) {
    kz_input_file *files = NULL;
    int count = 0;
    assert_true(kz_checksum_add_memory(&files, &count, input, &error));
    assert_true(kz_checksums_end(kz_checksums_begin(files, count, &error), true, &error));
    kz_input_file file = *files;
    free(files->path);
    free(files);
    return file;
}

static void a_checksum_covers_cells_and_placement(void **state) {
    (void)state;
    float cells[CELLS];
    memcpy(cells, HOST_CELLS, sizeof cells);
    kz_memory_input copy = raster("another name", cells, KZ_VALUES_FLOAT);
    kz_input_file original = summed(&inputs[HOSTS]);
    assert_string_equal(summed(&copy).sha256, original.sha256);

    cells[CELLS - 1]++;
    kz_memory_input changed[7] = {copy};
    for (int i = 1; i < 7; i++)
        changed[i] = inputs[HOSTS];
    changed[1].raster.type = KZ_VALUES_INT32;
    changed[2].raster.rows = COLS;
    changed[2].raster.cols = ROWS;
    changed[3].raster.bounds[3]++;
    changed[4].raster.placed = false;
    changed[5].raster.crs = "EPSG:32610";
    changed[6].raster.periods = &(kz_period){1, 2};
    for (int i = 0; i < 7; i++)
        assert_string_not_equal(summed(&changed[i]).sha256, original.sha256);

    /* The example of FIPS 180. */
    assert_string_equal(summed(&(kz_memory_input){"t", .table = {"abcdef", 3}}).sha256,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void a_starter_is_fitted_to_inputs_in_memory(void **state) {
    (void)state;
    kz_starter starter = {.path = "no folder/s.cfg",
                          .habitat = {.path = "hosts.asc", .memory = inputs},
                          .holds = KZ_HOLDS_HOSTS,
                          .records = {.file = "seen.csv", .memory = &inputs[SEEN]}};
    char *text = kz_starter_text(&starter, NULL, &error);
    if (!text)
        fail_msg("%s", error.message);
    assert_contains(text, "file = \"hosts.asc\"");
    assert_contains(text, "records = \"seen.csv\"");
    assert_contains(text, "sites         = 9;");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(memory_gives_the_world_that_files_give, list_inputs),
        cmocka_unit_test_setup(names_stay_as_written, list_inputs),
        cmocka_unit_test_setup(the_wrong_kind_is_refused, list_inputs),
        cmocka_unit_test_setup(a_table_has_commas_and_begins_with_its_header, list_inputs),
        cmocka_unit_test_setup(a_checksum_covers_cells_and_placement, list_inputs),
        cmocka_unit_test_setup(a_starter_is_fitted_to_inputs_in_memory, list_inputs),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
