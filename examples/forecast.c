/* Fits a model to sightings and forecasts from the fit, all from arrays and with no file. */
#include <kudzu.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 60, CELLS = SIDE * SIDE, CELL_METRES = 1000 };

static const char *const SCENARIO =
    "time = { start = \"2020-01-01\"; step_length = \"1 year\"; steps = 5; };\n"
    "layers = { habitat = \"habitat\"; };\n"
    "population = { capacity = 20; survival = 0.8; fecundity = 3; establishment = \"habitat\"; };\n"
    "dispersal = ({ kernel = \"exponential\"; scale = \"1.5 km\"; });\n"
    "introductions = ({ row = 30; col = 30; count = 20; });\n";

static const char *const OBSERVATIONS =
    "observations = ({ records = \"sightings\"; date = [\"2022\", \"2024\"]; })";

static const char *const PRIORS =
    "calibrate = { runs = 1000; samples = 100; parameters = ("
    "{ key = \"population.fecundity\"; min = 1; max = 8; },"
    "{ key = \"dispersal.[0].scale\"; min = \"0.3 km\"; max = \"5 km\"; }); }";

static float habitat[CELLS];
static double map[CELLS], eastings[2 * CELLS], northings[2 * CELLS];
static const char *years[2 * CELLS];

static void check(kudzu_status status, const kudzu_run *run) {
    if (status == KUDZU_OK)
        return;
    fprintf(stderr, "%s\n", kudzu_message(run));
    exit((int)status);
}

static void print(void *unused, const char *text) {
    (void)unused;
    fputs(text, stdout);
}

static kudzu_run *new_run(void) {
    kudzu_run *run = kudzu_new();
    kudzu_layer layer = {habitat,
                         KUDZU_FLOAT,
                         SIDE,
                         SIDE,
                         .crs = "EPSG:5070",
                         .bounds = {0, 2e6, SIDE * CELL_METRES, 2e6 + SIDE * CELL_METRES}};
    check(kudzu_give_scenario(run, "pest", SCENARIO), run);
    check(kudzu_give_layer(run, "habitat", &layer), run);
    return run;
}

/* In place of field work: the cells that one run has occupied in two of its years. */
static size_t make_up_sightings(void) {
    kudzu_run *truth = new_run();
    check(kudzu_set(truth, "seed=2024"), truth);
    check(kudzu_open(truth, "pest"), truth);
    size_t count = 0;
    for (int survey = 0; survey < 2; survey++) {
        check(kudzu_advance(truth, survey ? 2 : 3), truth);
        check(kudzu_read_map(truth, "abundance", map, CELLS), truth);
        for (int row = 0; row < SIDE; row++)
            for (int col = 0; col < SIDE; col++)
                if (map[row * SIDE + col] > 0) {
                    eastings[count] = (col + 0.5) * CELL_METRES;
                    northings[count] = 2e6 + (SIDE - row - 0.5) * CELL_METRES;
                    years[count++] = survey ? "2024" : "2022";
                }
    }
    kudzu_free(truth);
    return count;
}

int main(void) {
    for (int cell = 0; cell < CELLS; cell++)
        habitat[cell] = 0.3F + 0.7F * (float)(cell % SIDE) / SIDE;
    kudzu_column columns[] = {{"x", eastings, NULL}, {"y", northings, NULL}, {"date", NULL, years}};
    size_t rows = make_up_sightings();

    kudzu_run *run = new_run();
    kudzu_on_print(run, print, NULL);
    kudzu_result *posterior = NULL;
    check(kudzu_give_table(run, "sightings", columns, 3, rows), run);
    check(kudzu_option(run, "set", OBSERVATIONS), run);
    check(kudzu_option(run, "set", PRIORS), run);
    check(kudzu_calibrate(run, "pest", &posterior), run);

    kudzu_result *forecast = NULL;
    check(kudzu_give_result(run, "fit", posterior), run);
    check(kudzu_option(run, "posterior", "fit"), run);
    check(kudzu_option(run, "set", "time.steps=7"), run);
    check(kudzu_option(run, "replicates", "100"), run);
    check(kudzu_simulate(run, "pest", &forecast), run);

    kudzu_array probability;
    check(kudzu_describe_array(run, forecast, "probability", &probability), run);
    check(kudzu_read_slice(run, forecast, "probability", probability.shape[0] - 1, 1, KUDZU_DOUBLE,
                           map, sizeof map),
          run);
    int likely = 0;
    for (int cell = 0; cell < CELLS; cell++)
        likely += map[cell] >= 0.5;
    printf("%d cells are more likely than not to be occupied by the end of 2026\n", likely);

    kudzu_result_free(forecast);
    kudzu_result_free(posterior);
    kudzu_free(run);
    return 0;
}
