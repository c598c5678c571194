/* From a scenario's `forecast` group to the history that is fitted. */
#include "base/text.h"
#include "study/forecast/input/history_load.h"
#include "support/inputs.h"
#include "support/testing.h"

#include <stdio.h>
#include <string.h>

/* One row of five cells of 100 m, in which x = 50 is cell 0. */
enum { CELLS = 5 };
#define GRID "grid = { crs = \"EPSG:5070\"; cell_size = 100; bounds = [0, 0, 500, 100]; };"
#define RECORDS "records = \"r.csv\";"

static remarks heard;
static char history_text[8192];

#define ADD(...) kz_append(history_text, sizeof history_text, __VA_ARGS__)
#define ADD_MAP(format, map)                                                                       \
    for (int cell = 0; cell < CELLS; cell++)                                                       \
    ADD("%s" format, cell ? " " : "", (map)[cell])
#define ADD_MAPS(name, format, maps, last)                                                         \
    for (int period = 0; (maps) && period <= (last) && period < 20; period++) {                    \
        ADD("%s%s", period ? "" : (name), period ? " | " : " ");                                   \
        ADD_MAP(format, (maps)[period]);                                                           \
        ADD("%s", period == (last) ? "; " : "");                                                   \
    }

static void add_records(const kz_loaded_history *loaded) {
    const kz_history *history = &loaded->history;
    const kz_first_records *records = &history->records;
    char labels[2][KZ_DATE_TEXT];
    ADD("%s to %s + %d; first", kz_period_label(&loaded->periods, 0, labels[0]),
        kz_period_label(&loaded->periods, history->origin, labels[1]), history->horizon);
    for (int cell = 0; cell < CELLS; cell++)
        if (records->first[cell] != KZ_NEVER)
            ADD(" %d", records->first[cell]);
        else
            ADD(" %c", !records->inside || records->inside[cell] ? '.' : '#');
    ADD("; ");
    for (int cell = 0; records->regions && cell < CELLS; cell++)
        ADD("%s%s", records->regions[cell] < 0 ? "#" : loaded->region_names[records->regions[cell]],
            cell + 1 < CELLS ? "," : "; ");
    for (int period = 0; history->repeat_records && period <= history->origin; period++)
        ADD("%s %g%s", period ? "" : "repeats", history->repeat_records[period],
            period == history->origin ? "; " : "");
    ADD_MAPS("visits", "%d", records->visits, history->origin + history->horizon)
}

static void add_layers(const kz_history *history) {
    ADD_MAPS("habitat", "%g", history->habitat ? &history->habitat : NULL, 0)
    for (int i = 0; i < history->covariate_count; i++) {
        ADD("%s ", history->covariates[i].name);
        ADD_MAP("%g", history->covariates[i].values);
        ADD("; ");
    }
    for (int i = 0; i < history->effort_count; i++)
        ADD_MAPS(history->effort[i].name, "%.3g", history->effort[i].values, history->origin)
    ADD_MAPS("treated", "%d", history->treated, history->origin)
}

typedef struct {
    kz_scenario *scenario;
    kz_world *world;
    kz_loaded_history loaded;
    kz_error error;
} loading;

static bool load(loading *self, const char *layers, const char *keys) {
    char text[2048];
    snprintf(text, sizeof text, GRID " layers = { %s }; forecast = { %s };", layers, keys);
    const kz_notes *notes = listen_to(&heard);
    *self = (loading){0};
    self->scenario = kz_scenario_parse(text, "s.cfg", NULL, notes, &self->error);
    self->world = self->scenario ? kz_world_load(self->scenario, notes, &self->error) : NULL;
    return self->world &&
           kz_history_load(&self->loaded, self->scenario, self->world, notes, &self->error);
}

static void unload(loading *self) {
    kz_loaded_history_free(&self->loaded);
    kz_world_free(self->world);
    kz_scenario_free(self->scenario);
}

/* All of it as text, or else the message. In `first`, a dot is never and # is outside. */
static const char *history_of(const char *layers, const char *keys) {
    loading self;
    *history_text = '\0';
    if (load(&self, layers, keys)) {
        add_records(&self.loaded);
        add_layers(&self.loaded.history);
    } else {
        assert_int_equal(self.error.status, KZ_BAD_INPUT);
        ADD("%s", self.error.message);
    }
    unload(&self);
    return history_text;
}

static const char *table_gives(const char *table, const char *layers, const char *keys) {
    char all[1024];
    write_text("r.csv", table);
    snprintf(all, sizeof all, RECORDS "%s", keys);
    return history_of(layers, all);
}

static void write_map(const char *path, const char *values) {
    char text[256];
    snprintf(text, sizeof text,
             "ncols 5\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 100\nNODATA_value -9\n%s\n",
             values);
    write_text(path, text);
}

typedef struct {
    int west, east;
    const char *value;
} strip;

/* Polygons as high as the map, with the attribute `v`. The last has no value. */
static void write_strips(const char *path, const strip *strips) {
    char text[2048] = "{\"type\": \"FeatureCollection\", \"crs\": {\"type\": \"name\", "
                      "\"properties\": {\"name\": \"EPSG:5070\"}}, \"features\": [";
    for (const strip *at = strips; at->value; at++)
        kz_append(text, sizeof text,
                  "%s{\"type\": \"Feature\", \"properties\": {\"v\": %s}, \"geometry\": {\"type\": "
                  "\"Polygon\", \"coordinates\": [[[%d,0],[%d,0],[%d,100],[%d,100],[%d,0]]]}}",
                  at == strips ? "" : ",", at->value, at->west, at->east, at->east, at->west,
                  at->west);
    kz_append(text, sizeof text, "]}");
    write_text(path, text);
}

#define SEEN "x,y,year\n50,50,2015\n50,50,2016\n150,50,2016\n50,50,2017\n150,50,2017\n250,50,2017\n"

static void sightings_give_first_records_and_repeats(void **state) {
    (void)state;
    assert_string_equal(table_gives(SEEN, "", ""),
                        "2015 to 2017 + 5; first 0 1 2 . .; repeats 0 1 2; ");
    assert_string_equal(table_gives(SEEN, "", "until = 2016; years = 2;"),
                        "2015 to 2016 + 2; first 0 1 . . .; repeats 0 1; ");
    assert_string_equal(table_gives(SEEN, "", "start = \"2016\";"),
                        "2016 to 2017 + 5; first 0 0 1 . .; repeats 0 2; ");
    assert_contains(table_gives(SEEN, "", "from = 2017;"), "2017 to 2017 + 5; first 0 0 0 . .");
    assert_contains(table_gives(SEEN, "", "until = 2014;"), "nothing was found by 2014-12-31");
    table_gives(SEEN, "", "until = 2019;");
    assert_contains(heard.text, "seem to stop before the end of 2019");
}

static void periods_follow_the_step_and_the_start_of_the_year(void **state) {
    (void)state;
    const char *table = "x,y,date\n50,50,2015-04-30\n150,50,2015-05-01\n250,50,2016-04-30\n"
                        "350,50,2016-05-01\n";
    assert_contains(table_gives(table, "", "until = 2016;"), "2015 to 2016 + 5; first 0 0 1 1 .");
    assert_contains(table_gives(table, "", "until = 2015; year_starts = 5;"),
                    "2014 to 2015 + 5; first 0 1 1 . .");
    assert_contains(table_gives(table, "", "until = \"2016-06\"; step_length = \"2 months\";"),
                    "2015-04-30 to 2016-06-30 + 30; first 0 1 6 7 .");
    assert_contains(table_gives(SEEN, "", "step_length = \"2 years\";"),
                    "2015-12-31 to 2017-12-31 + 3; first 0 1 1 . .");
    assert_contains(table_gives(SEEN, "", "step_length = \"6 months\";"), "more than one step");
}

static void doubtful_records_follow_their_rules_and_are_counted(void **state) {
    (void)state;
    const char *table = "x,y,date,coordinateUncertaintyInMeters\n50,50,2015,\n50,50,2016,\n"
                        "150,50,2015-06-01/2016-03-01,\n250,50,,\n350,50,2016,900\n"
                        "450,50,2016-06-01/2017-03-01,\n";
    assert_contains(table_gives(table, "", "until = 2016;"), "first 0 1 . . .;");
    assert_contains(heard.text, "1 without a date, 1 less precise than a cell");
    assert_contains(heard.text, "the dates of 1 record span several steps");
}

/* Five records on the 15th of each month. */
static const char *months_give(int years, int last_month, bool bare_years) {
    static char table[8192];
    snprintf(table, sizeof table, "x,y,date\n");
    for (int month = 0; month < 12 * years + last_month; month++)
        for (int copy = 0; copy < 5; copy++)
            kz_append(table, sizeof table, bare_years ? "50,50,%d\n" : "50,50,%d-%02d-15\n",
                      2015 + month / 12, month % 12 + 1);
    return table_gives(table, "", "");
}

static void until_is_the_last_whole_year(void **state) {
    (void)state;
    assert_contains(months_give(3, 12, false), "2015 to 2018");
    assert_contains(months_give(3, 9, false), "2015 to 2017");
    assert_contains(heard.text, "the records of 2018 seem incomplete");
    assert_contains(months_give(3, 9, true), "2015 to 2018");
    assert_contains(months_give(3, 3, true), "2015 to 2017");

    /* A species that is seen only in spring. */
    char table[4096] = "x,y,date\n";
    for (int i = 0; i < 120; i++)
        kz_append(table, sizeof table, "50,50,%d-0%d-1%d\n", 2015 + i / 30, 3 + i % 3, i % 10);
    assert_contains(table_gives(table, "", ""), "2015 to 2018");
    kz_append(table, sizeof table, "50,50,2108-03-10\n");
    assert_contains(table_gives(table, "", ""), "2015 to 2018");
    assert_contains(heard.text, "stop in 2018, except for 1 left out");
    for (int i = 0; i < 8; i++)
        kz_append(table, sizeof table, "50,50,2108-03-10\n");
    assert_contains(table_gives(table, "", ""), "stop in 2018, except for 9 of 2108");
}

/* Three records in each month from 2015 to 2018, and then the further rows from line 146 on. */
static const char *strays_give(const char *rows, const char *keys) {
    char table[8192] = "x,y,date\n";
    for (int i = 0; i < 144; i++)
        kz_append(table, sizeof table, "50,50,%d-%02d-28\n", 2015 + i / 36, 1 + i % 12);
    kz_append(table, sizeof table, "%s", rows);
    return table_gives(table, "", keys);
}

static void stray_dates_set_neither_end(void **state) {
    (void)state;
    for (int year = 2019; year <= 2031; year++) {
        char row[32];
        snprintf(row, sizeof row, "150,50,%d-12-30\n", year);
        assert_contains(strays_give(row, ""), "2015 to 2018 + 5; first 0 . . . .");
        assert_contains(heard.text, year == 2019 ? "2019 seem incomplete" : "-12-30 (line 146)");
    }
    const char *thin = "150,50,2019-12-30\n150,50,2020-12-30\n250,50,2021\n";
    assert_contains(strays_give(thin, ""), "2015 to 2018");
    assert_contains(heard.text, "2020-12-30 (line 147), 2021 (line 148)");
    assert_contains(strays_give(thin, "until = 2021;"), "2015 to 2021 + 5; first 0 4 6 . .");

    const char *early = "150,50,1921-06-01\n";
    assert_contains(strays_give(early, ""), "2015 to 2018 + 5; first 0 0 . . .");
    assert_contains(heard.text, "1921-06-01 (line 146)");
    assert_contains(strays_give(early, "start = 1921;"), "1921 to 2018");
    assert_contains(strays_give(early, "until = 2000;"), "1921 to 2000");
    assert_contains(strays_give("150,50,2009-06-01\n", ""), "2009 to 2018");

    /* Years without a record are usual where records are few. */
    assert_contains(
        table_gives(SEEN "50,50,2015\n50,50,2016\n50,50,2017\n50,50,2017\n350,50,2019\n", "", ""),
        "2015 to 2019");
}

#define SURVEYS                                                                                    \
    "x,y,year,present\n50,50,2015,1\n150,50,2015,0\n150,50,2017,0\n150,50,2017,1\n250,50,2017,0\n"

static void surveys_give_visits(void **state) {
    (void)state;
    assert_string_equal(table_gives(SURVEYS "350,50,2019,1\n", "", "until = 2017; years = 3;"),
                        "2015 to 2017 + 3; first 0 2 . . .; visits 1 1 0 0 0 | 0 0 0 0 0 | "
                        "0 2 1 0 0 | 0 2 1 0 0 | 0 0 0 1 0 | 0 0 0 1 0; ");
    assert_string_equal(table_gives(SURVEYS, "", "visits = false;"),
                        "2015 to 2017 + 5; first 0 2 . . .; repeats 0 0 0; ");
    assert_contains(table_gives(SEEN, "", "visits = true; years = 1;"),
                    "visits 1 0 0 0 0 | 1 1 0 0 0 | 1 1 1 0 0 | 1 1 1 0 0; ");
    assert_contains(heard.text, "every visit found the species");
}

static void a_few_absences_or_one_survey_make_no_visits(void **state) {
    (void)state;
    for (int absences = 1; absences < 30; absences += 20) {
        char table[1024] = "x,y,year,present\n";
        for (int i = 0; i < 12 + absences; i++)
            kz_append(table, sizeof table, "50,50,%d,%d\n", i < 12 ? 2012 + i / 2 : 2016, i < 12);
        assert_contains(table_gives(table, "", ""), "repeats 0 2 2 2 2 2;");
        assert_contains(heard.text, "so they are left out");
    }
}

static void later_results_change_nothing(void **state) {
    (void)state;
    static const char *const RESULTS[] = {"present", "absent", "", "eradicated", "no such word"};
    static const char *const EARLIER[] = {"present", "absent"};
    for (size_t surveys = 0; surveys < 2; surveys++) {
        char first[sizeof history_text];
        for (size_t i = 0; i < COUNT_OF(RESULTS); i++) {
            char table[512];
            snprintf(table, sizeof table,
                     "x,y,year,status\n50,50,2015,present\n150,50,2016,present\n250,50,2016,%s\n"
                     "50,50,2017,%s\n350,50,2017,%s\n450,50,2018,%s\n",
                     EARLIER[surveys], RESULTS[i], RESULTS[i], RESULTS[i]);
            const char *found = table_gives(table, "", "until = 2016;");
            assert_contains(found, surveys ? "0 1 1 0 0 | 1 0 0 1 0 | 0 0 0 0 1" : "repeats 0 0;");
            if (i == 0)
                snprintf(first, sizeof first, "%s", found);
            assert_string_equal(found, first);
        }
    }
}

static void a_map_gives_first_years(void **state) {
    (void)state;
    const char *keys = "first_year = \"f\"; until = 2016;";
    write_map("f.asc", "2015 2016 2019 0 -9");
    assert_string_equal(history_of("f = \"f.asc\";", keys), "2015 to 2016 + 5; first 0 1 . . #; ");
    write_map("f.asc", "2015 2016 -9 -9 -9");
    assert_string_equal(history_of("f = \"f.asc\";", keys), "2015 to 2016 + 5; first 0 1 . . .; ");
    write_map("f.asc", "1 2 3 0 0");
    assert_contains(history_of("f = \"f.asc\";", keys), "holds 1, which is neither a year nor 0");
    assert_contains(
        history_of("f = { file = \"f.asc\"; classes = ((1, 2014), (2, 2016)); };", keys),
        "2014 to 2016 + 5; first 0 2 . . .");

    write_map("a.asc", "3 0 0 -9 0");
    write_map("b.asc", "0 1 0 0 -9");
    assert_contains(
        history_of("f = { files = [\"a.asc\", \"b.asc\"]; dates = [2015, 2016]; };", keys),
        "2015 to 2016 + 5; first 0 1 . . .");
}

static void a_cell_takes_the_earliest_of_its_years(void **state) {
    (void)state;
    const char *keys = "first_year = \"f\"; until = 2017;";
    const char *expected = "2015 to 2017 + 5; first 0 1 2 . .; ";
    write_text("fine.asc", "ncols 10\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 50\n"
                           "2019 2015 2016 2019 0 0    2019 0 0 0\n"
                           "2019 2019 2017 0    0 2017 0    0 0 0\n");
    assert_string_equal(history_of("f = \"fine.asc\";", keys), expected);
    write_strips(
        "f.geojson",
        (strip[]){{0, 200, "2016"}, {0, 100, "2015"}, {0, 300, "2017"}, {0, 400, "2019"}, {0}});
    assert_string_equal(history_of("f = { file = \"f.geojson\"; attribute = \"v\"; };", keys),
                        expected);
}

static void gaps_in_layers_follow_their_rules(void **state) {
    (void)state;
    const char *layers = "h = \"h.asc\"; c = \"c.asc\";";
    const char *keys = "habitat = \"h\"; covariates = [\"c\"];";
    write_map("h.asc", "0 -9 0.5 -9 1");
    write_map("c.asc", "1 2 -9 1000 7");
    assert_contains(table_gives(SEEN, layers, keys),
                    "first 0 1 2 # .; repeats 0 1 2; habitat 0 0 0.5 0 1; c 1 2 2 0 7; ");
    assert_contains(heard.text, "no data in 1 of 4 cells, which get its median");

    /* A later record does not bring its cell inside. */
    assert_contains(table_gives(SEEN, layers, "habitat = \"h\"; until = 2015;"), "first 0 # . # .");
    write_map("h.asc", "1 1 1 -0.5 1");
    assert_contains(table_gives(SEEN, layers, keys), "holds -0.5 at row 0, column 3");
    write_map("h.asc", "0 0 0 0 0");
    assert_contains(table_gives(SEEN, layers, keys), "is above 0 in no cell");
}

static void dated_layers_are_read_up_to_until(void **state) {
    (void)state;
    write_map("a.asc", "1 1 1 1 1");
    write_map("b.asc", "3 3 3 3 5");
    write_map("later.asc", "9 9 9 9 9");
    const char *layer = "e = { files = [\"a.asc\", \"b.asc\", \"later.asc\"]; "
                        "dates = [\"2016-01-01\", \"2016-07-02\", \"2018-01-01\"]; };";
    assert_contains(table_gives(SEEN "50,50,2018\n", layer,
                                "until = 2017; effort = [\"e\"]; covariates = [\"e\"];"),
                    "e 3 3 3 3 5; e 1 1 1 1 1 | 2 2 2 2 3 | 3 3 3 3 5; ");
    assert_contains(heard.text, "has no map for 1 step");
    assert_contains(table_gives(SEEN, layer, "until = 2015; effort = \"e\";"),
                    "all its maps are dated after the fit's end");
}

static void related_species_are_counted_by_cell_and_year(void **state) {
    (void)state;
    write_text("mammals.csv", "x,y,year,species\n50,50,2010,Meles meles\n50,50,2015,Meles meles\n"
                              "450,50,2017,Vulpes vulpes\n450,50,2017,Meles meles\n"
                              "50,50,2018,Meles meles\n");
    assert_contains(table_gives(SEEN, "", "effort = ({ records = \"mammals.csv\"; });"),
                    "mammals 1 0 0 0 0 | 0 0 0 0 0 | 0 0 0 0 2; ");
    assert_contains(
        table_gives(SEEN, "", "effort = ({ records = \"mammals.csv\"; }); until = 2016;"),
        "mammals.csv has no record of 2016");
}

static void a_treated_cell_is_no_source_until_it_is_recorded_again(void **state) {
    (void)state;
    const char *table = SEEN "250,50,2018\n";
    const char *keys = "treated = \"t\"; until = 2018;";
    const char *expected = "treated 0 0 0 0 0 | 1 0 0 0 1 | 0 1 0 0 1 | 0 1 0 0 1; ";
    write_map("a.asc", "1 0 0 0.4 0.6");
    write_map("b.asc", "0 1 -9 0 0");
    write_map("later.asc", "1 1 1 1 1");
    assert_contains(table_gives(table,
                                "t = { files = [\"a.asc\", \"b.asc\", \"later.asc\"]; "
                                "dates = [2016, 2017, 2019]; };",
                                keys),
                    expected);
    assert_contains(heard.text, "3 treatments covered at least half of a cell; 1 covered less");
    write_map("years.asc", "2016 2017 2019 0 2016");
    assert_contains(table_gives(table, "t = \"years.asc\";", keys), expected);
    write_strips("t.geojson", (strip[]){{0, 100, "2016"},
                                        {370, 500, "2016"},
                                        {100, 200, "2017"},
                                        {0, 500, "2019"},
                                        {900, 990, "2018"},
                                        {0}});
    assert_contains(table_gives(table, "t = { file = \"t.geojson\"; attribute = \"v\"; };", keys),
                    expected);
    write_strips("a.geojson", (strip[]){{0, 100, "1"}, {370, 500, "1"}, {0}});
    write_strips("b.geojson", (strip[]){{100, 200, "1"}, {0}});
    assert_contains(table_gives(table,
                                "t = { files = [\"a.geojson\", \"b.geojson\"]; "
                                "dates = [2016, 2017]; };",
                                keys),
                    expected);
    assert_contains(table_gives(table, "t = \"later.asc\";", keys), "Say when it was treated");

    /* A layer's bare years begin when those of the records do. */
    assert_contains(table_gives(table, "t = { file = \"b.asc\"; dates = [2017]; };",
                                "treated = \"t\"; year_starts = 5;"),
                    "treated 0 0 0 0 0 | 0 0 0 0 0 | 0 1 0 0 0 | 0 1 0 0 0; ");
}

static void an_eradicated_cell_stays_recorded_and_is_no_source(void **state) {
    (void)state;
    const char *table = "x,y,year,status\n50,50,2015,present\n150,50,2015,present\n"
                        "160,50,2015,present\n50,50,2016,eradicated\n150,50,2016,eradicated\n"
                        "50,50,2018,present\n";
    const char *found = table_gives(table, "", "visits = false;");
    assert_contains(found, "first 0 0 . . .");
    assert_contains(found, "treated 0 0 0 0 0 | 1 0 0 0 0 | 1 0 0 0 0 | 0 0 0 0 0; ");
    assert_null(strstr(table_gives(table, "", "until = 2015;"), "treated"));
}

#define BY_REGION "regions = \"r\";"

static void a_table_gives_the_years_of_regions_by_code(void **state) {
    (void)state;
    write_map("r.asc", "7 7 3 12 0");
    const char *layer = "r = \"r.asc\";";
    static const char *const NEVER[] = {"Inf", "NA", "", "never", "0"};
    for (size_t i = 0; i < COUNT_OF(NEVER); i++) {
        char table[256];
        snprintf(table, sizeof table,
                 "Survey of 2020\n\nid;State;State code;First year\n3;Kent;7;2015\n12;Essex;3;%s\n"
                 "7;Avon;12;2017.0\n",
                 NEVER[i]);
        assert_string_equal(table_gives(table, layer, BY_REGION),
                            "2015 to 2017 + 5; first 0 0 . 2 #; Kent,Kent,Essex,Avon,#; ");
    }
    assert_string_equal(table_gives("k,found\n7,2015\n0,2016\n", layer,
                                    BY_REGION "columns = { region = \"k\"; date = \"found\"; };"),
                        "2015 to 2016 + 5; first 0 0 . . 1; 7,7,3,12,0; ");
    assert_contains(table_gives("code,year\n7,2015\n8,2016\n9,Inf\n", layer, BY_REGION),
                    "on the grid: \"8\", \"9\"");
    assert_contains(table_gives("state,year\nKent,2015\n", layer, BY_REGION), "codes and no names");
    assert_contains(
        table_gives("state_code,county_code,year\n7,3,2015\n44,12,2016\n", layer, BY_REGION),
        "first . . 0 1 #");
    assert_contains(table_gives("code,fips,year\n7,3,2015\n", layer, BY_REGION),
                    "`code` and `fips` could both give the regions");
}

static void regions_are_found_by_name_whatever_the_case(void **state) {
    (void)state;
    write_strips("r.geojson", (strip[]){{0, 200, "\"Liège\""},
                                        {200, 300, "\"St. Vith\""},
                                        {300, 400, "\"Namur\""},
                                        {900, 990, "\"Far\""},
                                        {0}});
    const char *layer = "r = { file = \"r.geojson\"; attribute = \"v\"; };";
    assert_string_equal(table_gives("code,where,year\n1,LIÈGE,2015\n2,st vith,2016\n3,far,2014\n",
                                    layer, BY_REGION),
                        "2015 to 2016 + 5; first 0 0 1 . #; Liège,Liège,St. Vith,Namur,#; ");
    assert_contains(table_gives("province,year\nLiège,2015\nNamen,2016\n", layer, BY_REGION),
                    "on the grid: \"Namen\"");
    assert_contains(table_gives("province,year,present\nLiège,2015,1\nNamur,2015,0\nLiège,2015,0\n",
                                layer, BY_REGION "years = 1;"),
                    "visits 0 2 0 1 0 | 0 2 0 1 0; ");

    write_map("r.asc", "1 1 2 3 3");
    assert_contains(table_gives("county,year\nA,2015\nB,2016\n",
                                "r = { file = \"r.asc\"; names = ((1, \"A\"), (2, \"B\"), (3, "
                                "\"b\")); };",
                                BY_REGION),
                    "several regions of \"r\" are named \"B\"");
}

static void points_and_first_years_count_for_their_regions(void **state) {
    (void)state;
    write_map("r.asc", "1 1 2 2 3");
    write_map("h.asc", "-9 1 -9 -9 -9");
    write_map("f.asc", "2015 2016 2017 0 0");
    const char *layers = "r = \"r.asc\"; h = \"h.asc\"; f = \"f.asc\";";
    const char *expected = "2015 to 2017 + 5; first 0 0 2 2 .; 1,1,2,2,3; ";
    assert_string_equal(table_gives(SEEN, layers, BY_REGION), expected);
    assert_string_equal(history_of(layers, BY_REGION "first_year = \"f\";"), expected);
    assert_contains(table_gives(SEEN, layers, BY_REGION "habitat = \"h\";"),
                    "first # 0 2 2 #; #,1,2,2,#; ");
}

static void a_long_history_shares_its_early_maps(void **state) {
    (void)state;
    char table[8192] = "x,y,year,present\n";
    for (int year = 1900; year <= 2020; year++)
        kz_append(table, sizeof table, "50,50,%d,1\n150,50,%d,0\n", year, year);
    write_text("r.csv", table);
    loading self;
    assert_true(load(&self, "", RECORDS "effort = ({ records = \"r.csv\"; });"));
    const kz_history *history = &self.loaded.history;
    assert_int_equal(history->origin, 120);
    assert_ptr_equal(history->records.visits[0], history->records.visits[80]);
    assert_ptr_equal(history->effort[0].values[0], history->effort[0].values[80]);
    for (int period = history->origin - 32; period <= history->origin; period++)
        assert_int_equal(history->records.visits[period][1], 1);
    unload(&self);
}

static void wrong_keys_and_limits_are_refused(void **state) {
    (void)state;
    write_map("h.asc", "1 1 1 1 1");
    static const char *const CASES[][2] = {
        {"", "needs `records`, or a layer as `first_year`"},
        {RECORDS "first_year = \"h\";", "give `records` or `first_year`, not both"},
        {"first_year = \"h\"; visits = true;", "does not apply to a forecast from `first_year`"},
        {RECORDS "habitat = \"g\";", "no layer has this name"},
        {RECORDS "covariates = [\"h\", \"h\"];", "is listed twice"},
        {RECORDS "years = 51;", "more than 50 steps"},
        {RECORDS "start = 2017; until = 2016;", "is before `start`"},
        {RECORDS "columns = { region = \"x\"; };", "only to a forecast with `regions`"},
        {RECORDS "until = 2030; step_length = \"1 day\";", "the limit is 5000"},
    };
    write_text("r.csv", SEEN);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(history_of("h = \"h.asc\";", CASES[i][0]), CASES[i][1]);
    assert_contains(table_gives("x,y\n50,50\n", "", ""), "has no column of dates; name it");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sightings_give_first_records_and_repeats),
        cmocka_unit_test(periods_follow_the_step_and_the_start_of_the_year),
        cmocka_unit_test(doubtful_records_follow_their_rules_and_are_counted),
        cmocka_unit_test(until_is_the_last_whole_year),
        cmocka_unit_test(stray_dates_set_neither_end),
        cmocka_unit_test(surveys_give_visits),
        cmocka_unit_test(a_few_absences_or_one_survey_make_no_visits),
        cmocka_unit_test(later_results_change_nothing),
        cmocka_unit_test(a_map_gives_first_years),
        cmocka_unit_test(a_cell_takes_the_earliest_of_its_years),
        cmocka_unit_test(gaps_in_layers_follow_their_rules),
        cmocka_unit_test(dated_layers_are_read_up_to_until),
        cmocka_unit_test(related_species_are_counted_by_cell_and_year),
        cmocka_unit_test(a_treated_cell_is_no_source_until_it_is_recorded_again),
        cmocka_unit_test(an_eradicated_cell_stays_recorded_and_is_no_source),
        cmocka_unit_test(a_table_gives_the_years_of_regions_by_code),
        cmocka_unit_test(regions_are_found_by_name_whatever_the_case),
        cmocka_unit_test(points_and_first_years_count_for_their_regions),
        cmocka_unit_test(a_long_history_shares_its_early_maps),
        cmocka_unit_test(wrong_keys_and_limits_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
