/* From a scenario's text to its parameters, and back. */
#include "scenario/quantity.h"
#include "support/inputs.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define GRID "grid = { rows = 4; cols = 5; cell_size = 100; };\n"
#define PLAIN GRID "time = { steps = 3; };\n"
#define MONTHLY                                                                                    \
    GRID "time = { start = \"2016-01-01\"; end = \"2017\"; step_length = \"1 month\"; };\n"
#define KERNEL(keys) PLAIN "dispersal = ({ " keys " });"

static const char EVERYTHING[] =
    "name = \"a \\\"fly\\\"\"; seed = \"random\"; replicates = 4; rng = \"xorwow\";\n"
    "grid = { crs = \"EPSG:5070\"; cell_size = \"1 km\"; edge = \"wrap\"; };\n"
    "time = { start = \"2016-01-01\"; end = \"2025-12-31\"; step_length = \"1 month\"; };\n"
    "layers = { hosts = \"hosts.tif\"; climate = { file = \"/c.asc\"; range = [255, 0]; };\n"
    "  heat = { files = [\"a.tif\", \"b.tif\"]; start = 2016; step_length = \"5 years\";\n"
    "           curve = ((0, 0), (30, 1)); resample = \"sum\"; };\n"
    "  patches = { noise = {}; }; roads = \"roads.gpkg\"; };\n"
    "population = { capacity_per_ha = \"hosts\"; survival = { value = 0.8; per = \"1 year\"; };\n"
    "  cell_survival = { value = \"climate\"; months = [1]; otherwise = 1; }; allee = 2;\n"
    "  stages = ({ name = \"egg\"; uses_capacity = false;\n"
    "              advance = { value = 0.5; per = \"2 months\"; }; },\n"
    "            { name = \"adult\"; survival = 0.5; fecundity = (1.6, \"heat\");\n"
    "              movement = { kernel = \"matrix\"; share = 0.5;\n"
    "                           weights = ([0, 1, 0], [2, 0, 3], [0, 4.5, 0]); }; }); };\n"
    "dispersal = ({ kernel = \"weibull\"; median = \"800 m\"; shape = 2; wind_from = \"SW\";\n"
    "               concentration = 2; permeability = \"patches\"; },\n"
    "  { network = { file = \"roads\"; drop_off = \"12 km\"; }; share = 0.125; },\n"
    "  { links = \"trade.csv\"; share = 0.125; });\n"
    "introductions = ({ records = \"seen.csv\"; until = 2015; year_starts = \"May\";\n"
    "                   filter = { grade = [\"a\", \"b\"]; }; },\n"
    "  { lon = -75; lat = 40; radius = \"2 km\"; date = \"2016-03-31\"; stage = \"adult\"; },\n"
    "  { rate = { value = 24; per = \"year\"; }; });\n"
    "analysis = { window = 9; levels = [0, 2.5, 50]; stages = [\"adult\"]; };\n";

static kz_scenario *parse(const char *text, const char *setting) {
    kz_error error;
    kz_overrides overrides = {.settings = &setting, .count = setting != NULL};
    kz_scenario *scenario = kz_scenario_parse(text, "study/s.cfg", &overrides, NULL, &error);
    if (!scenario)
        fail_msg("%s", error.message);
    return scenario;
}

static const char *refusal(const char *text, const char *setting) {
    static kz_error error;
    kz_overrides overrides = {.settings = &setting, .count = setting != NULL};
    if (kz_scenario_parse(text, "s.cfg", &overrides, NULL, &error))
        fail_msg("accepted: %s %s", text, setting ? setting : "");
    assert_int_equal(error.status, KZ_BAD_INPUT);
    return error.message;
}

static double in_month(const kz_quantity *quantity, int month) {
    return kz_quantity_in_month(quantity, month).number;
}

static void check_population(const kz_population *population) {
    const kz_stage *egg = &population->stages[0];
    const kz_stage *adult = &population->stages[1];
    assert_true(population->capacity.per_hectare && population->stage_count == 2);
    assert_near(in_month(&egg->survival, 3), pow(0.8, 1 / 12.0), 1e-15);
    assert_near(in_month(&adult->survival, 3), 0.5 * pow(0.8, 1 / 12.0), 1e-15);
    assert_near(in_month(&egg->advance, 3), 1 - sqrt(0.5), 1e-15);
    assert_true(in_month(&egg->fecundity, 1) == 0 && in_month(&adult->fecundity, 1) == 1.6);
    assert_int_equal(kz_quantity_in_month(&adult->fecundity, 1).terms[0].layer, 2);
    assert_int_equal(kz_quantity_in_month(&population->cell_survival, 1).term_count, 1);
    assert_int_equal(kz_quantity_in_month(&population->cell_survival, 2).term_count, 0);
    assert_true(!egg->uses_capacity && !egg->analysed && egg->movement.count == 0);
    assert_true(adult->analysed && adult->movement.entries[0].weights.values[7] == 4.5);
}

static void check_everything(const kz_scenario *scenario) {
    char date[KZ_DATE_TEXT];
    assert_string_equal(scenario->name, "a \"fly\"");
    assert_true(scenario->steps == 120 && scenario->xorwow && scenario->output.every == 12);
    assert_true(scenario->grid.like == 0 && scenario->grid.cell_size == 1000);
    assert_string_equal(scenario->layers[0].file, "study/hosts.tif");
    assert_string_equal(scenario->layers[1].file, "/c.asc");
    assert_string_equal(kz_date_text(scenario->layers[2].dates[1], date), "2021-01-01");
    assert_int_equal(scenario->layers[2].resample, KZ_RESAMPLE_SUM);
    check_population(&scenario->population);
    const kz_kernel *kernels = scenario->population.dispersal.entries;
    assert_true(kernels[0].kind == KZ_KERNEL_WEIBULL && kernels[0].median == 800);
    assert_true(kernels[0].share == 0.75 && kernels[0].toward == 45 && kernels[1].scale == 12000);
    assert_string_equal(kernels[1].network.file, "study/roads.gpkg");
    assert_string_equal(kernels[2].links.file, "study/trade.csv");
    const kz_introduction *entries = scenario->population.introductions;
    assert_string_equal(kz_date_text(entries[0].place.records.until, date), "2016-04-30");
    assert_string_equal(entries[0].place.records.filters[0].values[1], "b");
    assert_true(entries[0].place.counts_from_records);
    assert_true(entries[1].step == 3 && entries[1].stage == 1 && entries[1].place.radius == 2000);
    assert_near(in_month(&entries[2].rate, 1), 2, 1e-14);
    assert_true(scenario->analysis.window == 9 && scenario->analysis.levels.values[1] == 2.5);
}

static void the_text_as_run_gives_the_same_scenario(void **state) {
    (void)state;
    kz_error error;
    kz_scenario *first = parse(EVERYTHING, "population.allee=3");
    char *text = kz_scenario_text(first, &error);
    kz_scenario *second = parse(text, NULL);
    char *again = kz_scenario_text(second, &error);
    check_everything(first);
    check_everything(second);
    assert_true(second->seed == first->seed && second->population.allee == 3);
    assert_contains(text, "competition = \"sites\";");
    assert_string_equal(again, text);
    free(text);
    free(again);
    kz_scenario_free(first);
    kz_scenario_free(second);
}

static void defaults_are_those_of_an_occupancy_model(void **state) {
    (void)state;
    kz_scenario *scenario = parse(PLAIN, NULL);
    const kz_population *population = &scenario->population;
    assert_string_equal(scenario->output.file, "output/s.h5");
    assert_true(scenario->seed == 1 && scenario->replicates == 1 && scenario->output.every == 1);
    assert_true(in_month(&population->capacity, 1) == 1 && in_month(&population->sites, 1) == 1);
    assert_true(in_month(&population->stages[0].survival, 1) == 1);
    assert_true(in_month(&population->stages[0].fecundity, 1) == 0);
    kz_scenario_free(scenario);
}

static void values_that_libconfig_misreads_are_as_meant(void **state) {
    (void)state;
    const struct {
        const char *text;
        uint64_t seed;
    } cases[] = {{PLAIN "seed = 12345678901;", 12345678901},
                 {PLAIN "seed = 4294967297L;", 4294967297},
                 {PLAIN "seed = 18446744073709551615;", UINT64_MAX},
                 {PLAIN "seed = 010;", 10},
                 {PLAIN "seed = 7.0; analysis = { levels = [1, 2.5,]; window = 3.0; };", 7},
                 {"\xEF\xBB\xBF# \"C:\\new\r\nseed = 2; /* [ */\r\n" PLAIN "// end", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kz_scenario *scenario = parse(cases[i].text, NULL);
        assert_int_equal(scenario->seed, cases[i].seed);
        kz_scenario_free(scenario);
    }
}

static void mistakes_get_their_place_and_remedy(void **state) {
    (void)state;
    const char *cases[][2] = {
        {PLAIN "population = {\n survivel = 1; };",
         "s.cfg:4: population.survivel = 1: unknown key; did you mean `survival`?"},
        {PLAIN "layers = { a = \"C:\\new\\a.tif\"; };", "forward slashes"},
        {PLAIN "seed = 18446744073709551616;", "below 2^64"},
        {PLAIN "seed = 1; seed = 2;", "given twice"},
        {PLAIN "replicates = 4294967297;", "up to 268435456"},
        {PLAIN "replicates = 2.5;", "whole number"},
        {PLAIN "population = { survival = 0,5; };", "decimals with a point"},
        {PLAIN "population = { survival = (0.5, 3); };", "comes to 1.5"},
        {PLAIN "population = { capacity = 10 000; };", "has a space in it"},
        {PLAIN "population = { capacity = 10; sites = 5; };", "at least the capacity"},
        {PLAIN "population = { competition = \"ricker\"; };", "`survival` below 1"},
        {PLAIN "population = { stages = ({ name = \"a\"; }); };", "need a `capacity`"},
        {PLAIN "population = { survival = { value = 1; per = \"year\"; }; };", "needs a calendar"},
        {MONTHLY "population = { survival = { value = 1; months = [1]; }; };", "`otherwise`"},
        {MONTHLY "population = { survival = { monthly = [1, 1]; }; };", "needs 12"},
        {MONTHLY "introductions = ({ row = 0; col = 0; date = \"03/04/16\"; });", "2016-01-31"},
        {MONTHLY "introductions = ({ row = 0; col = 0; date = 2018; });", "last step, 24"},
        {PLAIN "introductions = ({ lon = 40; lat = -120; });", "swapped"},
        {PLAIN "introductions = ({ row = 1; });", "needs `col`"},
        {PLAIN "introductions = ({ fraction = 0.1; radius = 5; });", "radius = 5: does not apply"},
        {PLAIN "layers = { hosts = \"h\"; }; population = { capacity = \"host\"; };", "`hosts`?"},
        {PLAIN "analysis = { window = 4; };", "must be odd"},
        {PLAIN "analysis = { levels = [2, 1]; };", "sorted"},
        {KERNEL("kernel = \"couchy\"; scale = 1;"), "did you mean `cauchy`?"},
        {KERNEL("kernel = \"cauchy\"; scale = 12 km;"), "plain double quotes"},
        {KERNEL("kernel = \"cauchy\"; scale = 1; median = 1;"), "not both"},
        {KERNEL("kernel = \"cauchy\"; scale = 1; shape = 1;"), "does not apply to the cauchy"},
        {KERNEL("kernel = \"cauchy\"; scale = 1; toward = \"N\";"), "needs `concentration`"},
        {KERNEL("kernel = \"cauchy\"; scale = 1; share = 0.9;"), "sum to 0.9"},
        {KERNEL("kernel = \"matrix\"; weights = ([1, 1]);"), "must be odd"},
        {KERNEL("kernel = \"table\"; distances = [\"1\" \"5\"]; probabilities = [1];"),
         "a comma is missing"},
        {PLAIN "introductions = { records = \"r\"; filter = { grade = (\"a\", \"b\"\n\"c\"); }; };",
         "a comma is missing"},
        {GRID, "`time` is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(refusal(cases[i][0], NULL), cases[i][1]);
}

static void overrides_change_typed_values(void **state) {
    (void)state;
    const char *text = KERNEL("kernel = \"cauchy\"; scale = 100;");
    const char *settings[] = {"dispersal.[0].scale=120.5", "dispersal[0].scale = 0.1205 km",
                              "dispersal=({ kernel = \"cauchy\"; scale = 120.5; })",
                              "dispersal.[0].median=120.5"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        kz_scenario *scenario = parse(text, settings[i]);
        const kz_kernel *kernel = scenario->population.dispersal.entries;
        assert_near(kernel->scale + kernel->median, 120.5, 1e-12);
        kz_scenario_free(scenario);
    }
    kz_scenario *scenario = parse(text, "layers.hosts=data/h.tif");
    assert_string_equal(scenario->layers[0].file, "data/h.tif");
    kz_scenario_free(scenario);
    scenario = parse(PLAIN "name = \"oak \"\n\"wilt\";", "layers.hosts=\"data/\" \"h.tif\"");
    assert_string_equal(scenario->name, "oak wilt");
    assert_string_equal(scenario->layers[0].file, "data/h.tif");
    kz_scenario_free(scenario);
    scenario = parse(text, "dispersal=");
    assert_int_equal(scenario->population.dispersal.count, 0);
    kz_scenario_free(scenario);
    assert_contains(refusal(text, "dispersal.[0].scael=1"), "--set dispersal.[0].scael = 1: unk");
    assert_contains(refusal(text, "dispersal.[2].scale=1"), "the list has 1");
    assert_contains(refusal(text, "dispersal.scale=1"), "say which entry");
    assert_contains(refusal(text, "time..steps=1"), "a key looks like");
    assert_contains(refusal(text, "dispersal[].[0].scale=1"), "a key looks like");
    assert_contains(refusal(text, "seed"), "KEY=VALUE");
}

static void a_variant_has_other_numbers_and_leaves_its_base_alone(void **state) {
    (void)state;
    kz_error error;
    kz_scenario *base = parse(EVERYTHING, NULL);
    kz_parameter parameters[] = {{"dispersal.[0].median", 1000 / 3.0},
                                 {"dispersal.[1].share", 0.375},
                                 {"population.survival.value", 0.4},
                                 {"introductions.[1].count", 6.6}};
    kz_scenario *same = kz_scenario_vary(base, NULL, 0, &error);
    kz_scenario *variant = kz_scenario_vary(base, parameters, 4, &error);
    assert_true(variant->population.dispersal.entries[0].median == 1000 / 3.0);
    assert_true(variant->population.dispersal.entries[0].share == 0.5 &&
                variant->seed == base->seed);
    assert_near(in_month(&variant->population.stages[0].survival, 1), pow(0.4, 1 / 12.0), 1e-15);
    assert_int_equal(variant->population.introductions[1].count, 7);
    check_everything(same);
    check_everything(base);
    assert_null(kz_scenario_vary(base, &(kz_parameter){"population.survival", 1}, 1, &error));
    assert_contains(error.message, "name one number");
    assert_null(kz_scenario_vary(base, &(kz_parameter){"population.allee", -1}, 1, &error));
    assert_contains(error.message, "from 0");
    kz_scenario_free(same);
    kz_scenario_free(variant);
    kz_scenario_free(base);
}

static void a_network_names_its_layer_wherever_it_is_written(void **state) {
    (void)state;
    assert_int_equal(mkdir("plans", 0700) + mkdir("plans/parts", 0700), 0);
    write_text("plans/parts/a.cfg",
               "dispersal = { network = { file = \"roads\"; drop_off = 9; }; };");
    write_text("plans/s.cfg", PLAIN "layers = { roads = \"/r.gpkg\"; };\n@include \"parts/a.cfg\"");
    const char *const paths[] = {"plans/s.cfg", "saved.cfg"};
    for (int i = 0; i < 2; i++) {
        kz_error error;
        kz_scenario *scenario = kz_scenario_read(paths[i], NULL, NULL, &error);
        assert_non_null(scenario);
        assert_string_equal(scenario->population.dispersal.entries[0].network.file, "/r.gpkg");
        assert_true(kz_scenario_save(scenario, "", "saved.cfg", &error));
        kz_scenario_free(scenario);
    }
}

static void included_files_keep_their_own_folder_and_lines(void **state) {
    (void)state;
    assert_int_equal(mkdir("study", 0700) + mkdir("study/parts", 0700), 0);
    write_text("study/parts/a.cfg", "seed = 12345678901;\nlayers = { hosts = \"h.tif\"; };");
    kz_scenario *scenario = parse("@include \"parts/a.cfg\"\n" PLAIN, NULL);
    assert_int_equal(scenario->seed, 12345678901);
    assert_string_equal(scenario->layers[0].file, "study/parts/h.tif");
    kz_scenario_free(scenario);
    write_text("b.cfg", "\n\nsede = 1;\n");
    assert_contains(refusal(PLAIN "@include \"b.cfg\"", NULL), "b.cfg:3: sede");
    assert_contains(refusal("@include \"study/parts/a.cfg\"\nx = 1;", NULL), "s.cfg:2: x");
    assert_contains(refusal("@include \"c.cfg\"", NULL), "cannot read c.cfg");
    write_text("c.cfg", "@include \"c.cfg\"");
    assert_contains(refusal("@include \"c.cfg\"", NULL), "include itself");
}

static size_t draw(uint64_t *random, size_t below) {
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (*random >> 33) % below;
}

/* Damages the text or a --set. What is still accepted must come back from its own text. */
static void damaged_input_is_refused_or_sound(void **state) {
    (void)state;
    const char *pieces[] = {"",  "\"", "(", ")", "{}",  "()",  ";", ",",     ".",    "=", "[0]",
                            "0", "9",  "-", "e", "1e9", "[1]", " ", "\"a\"", "true", "\\"};
    const char *settings[] = {"population.stages.[1].fecundity.[0]=2", "time.end=2020-05",
                              "layers.heat.curve.[1]=(20, 1)", "introductions.[0].filter.x=1"};
    uint64_t random = 1;
    int accepted = 0;
    for (int trial = 0; trial < 4000; trial++) {
        const char *whole = trial % 2 ? EVERYTHING : settings[draw(&random, 4)];
        size_t cut = draw(&random, strlen(whole));
        size_t rest = cut + draw(&random, 5);
        char damaged[sizeof EVERYTHING + 8];
        snprintf(damaged, sizeof damaged, "%.*s%s%s", (int)cut, whole,
                 pieces[draw(&random, COUNT_OF(pieces))], rest < strlen(whole) ? whole + rest : "");
        kz_error error = {0};
        kz_overrides overrides = {.settings = (const char *[]){damaged}, .count = trial % 2 == 0};
        kz_scenario *scenario = kz_scenario_parse(trial % 2 ? damaged : EVERYTHING, "study/s.cfg",
                                                  &overrides, NULL, &error);
        assert_true(scenario || (error.status == KZ_BAD_INPUT && *error.message));
        if (!scenario)
            continue;
        accepted++;
        char *text = kz_scenario_text(scenario, &error);
        kz_scenario *again = parse(text, NULL);
        char *text_again = kz_scenario_text(again, &error);
        assert_string_equal(text_again, text);
        free(text_again);
        kz_scenario_free(again);
        kz_scenario_free(scenario);
        free(text);
    }
    assert_in_range(accepted, 100, 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_as_run_gives_the_same_scenario),
        cmocka_unit_test(defaults_are_those_of_an_occupancy_model),
        cmocka_unit_test(values_that_libconfig_misreads_are_as_meant),
        cmocka_unit_test(mistakes_get_their_place_and_remedy),
        cmocka_unit_test(overrides_change_typed_values),
        cmocka_unit_test(a_variant_has_other_numbers_and_leaves_its_base_alone),
        cmocka_unit_test(a_network_names_its_layer_wherever_it_is_written),
        cmocka_unit_test(included_files_keep_their_own_folder_and_lines),
        cmocka_unit_test(damaged_input_is_refused_or_sound),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
