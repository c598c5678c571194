#include "api/commands/bench_cases.h"

#include "api/commands/bench_sites.h"
#include "api/commands/bench_weather.h"
#include "api/job.h"
#include "base/clock.h"
#include "study/timing.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FILE_OF(name) "configs/bench/" name ".cfg"
#define WINDOW_CASE(size)                                                                          \
    {                                                                                              \
        "window", FILE_OF("abundance"), KZ_TIME_WINDOW, 3, 9, size, .settings = { "time.steps=3" } \
    }

/* Another case with one more rule. It runs only when named. */
#define VARIANT(name, base, first_step, ...)                                                       \
    {                                                                                              \
        name, FILE_OF(base), KZ_TIME_STEPS, first_step, .slow = true, .settings = { __VA_ARGS__ }  \
    }
#define WASP(population)                                                                           \
    "species.wasp={ population = " population                                                      \
    "; introductions = ({ fraction = 0.5; count = 5; }); }"
#define RICKER                                                                                     \
    "population={ competition = \"ricker\"; capacity = 100; survival = (0.9, \"quality\"); "       \
    "fecundity = 1; }"
#define INTERACTION(keys) "interactions=({ by = \"wasp\"; " keys " })"

/* abundance is first, since the others are compared with it. */
const kz_bench_case kz_bench_cases[] = {
    {"abundance", FILE_OF("abundance"), KZ_TIME_STEPS, 3, .floor_bytes = 6},
    {"occupancy", FILE_OF("occupancy"), KZ_TIME_STEPS, 3, .floor_bytes = 6},
    {"xorwow", FILE_OF("occupancy"), KZ_TIME_STEPS, 3, 6, .settings = {"rng=xorwow"}},
    WINDOW_CASE(9),
    WINDOW_CASE(33),
    WINDOW_CASE(255),
    {"managed", FILE_OF("managed"), KZ_TIME_STEPS, 3, .floor_bytes = 6},
    {"fat-tail", FILE_OF("fat-tail"), KZ_TIME_STEPS, 3, .floor_bytes = 6},
    {"staged", FILE_OF("staged"), KZ_TIME_STEPS, .first_step = 5},
    {"competing", FILE_OF("competing"), KZ_TIME_STEPS, .first_step = 5},
    {"movers", FILE_OF("movers"), KZ_TIME_STEPS, .first_step = 5},
    {"barrier", FILE_OF("barrier"), KZ_TIME_STEPS, .first_step = 5},
    {"fractional", FILE_OF("fractional"), KZ_TIME_STEPS, .first_step = 5},
    {"gravity", FILE_OF("gravity"), KZ_TIME_STEPS, .first_step = 5},
    {"weather", FILE_OF("weather"), KZ_TIME_STEPS, 5, .has_weather = true},
    {"wide", FILE_OF("wide"), KZ_TIME_STEPS, 3, 6, .slow = true},
    {"crowded", FILE_OF("crowded"), KZ_TIME_STEPS, 1, .floor_bytes = 2},
    {"scattered", FILE_OF("scattered"), KZ_TIME_STEPS, 1, .floor_bytes = 2},
    {"outbreak", FILE_OF("outbreak"), KZ_TIME_SIMULATION, .centred = true},
    {"ensemble", FILE_OF("ensemble"), KZ_TIME_SIMULATION, .centred = true},
    {"forecast", FILE_OF("abundance"), KZ_TIME_PROCESS, .floor_bytes = 6, .slow = true,
     .settings = {"time.steps=1000", "output.maps=true", "output.every=100"}},
    VARIANT("hosts", "abundance", 3, "population.capacity=",
            "population.hosts={ oak = { count = 60; }; bay = { count = 40; susceptibility = 0.6; "
            "competency = 2; }; }"),
    VARIANT("parasitoid", "abundance", 3,
            WASP("{ survival = 0; movement = ({ kernel = \"matrix\"; weights = ([1, 1, 1], [1, 0, "
                 "1], [1, 1, 1]); share = 0.5; }); }"),
            INTERACTION("kind = \"attack\"; rate = 0.03; offspring = 1;")),
    VARIANT("sterile", "abundance", 3, WASP("{ survival = 0.95; }"),
            INTERACTION("kind = \"sterile\";")),
    VARIANT("competitor", "abundance", 3, RICKER,
            WASP("{ capacity = 50; survival = 0.8; fecundity = 1; }"),
            INTERACTION("kind = \"competition\";")),
    VARIANT("random", "abundance", 3,
            "layers.year={ random = { mean = 1; sd = 0.3; patch = 0; }; }",
            "population.fecundity=year"),
    VARIANT("patches", "abundance", 3,
            "layers.year={ random = { mean = 1; sd = 0.3; patch = \"5 km\"; autocorrelation = 0.7; "
            "}; }",
            "population.fecundity=year"),
    VARIANT("density", "abundance", 3,
            "population.fecundity={ of = \"density\"; curve = ((0, 2), (1, 0.5)); }"),
    VARIANT("emigration", "movers", 5,
            "population.movement.[0].share={ of = \"density\"; curve = ((0, 0.1), (1, 0.6)); }"),
    VARIANT("winds", "abundance", 13,
            "time={ start = \"2020-01-01\"; steps = 24; step_length = \"1 month\"; }",
            "dispersal=({ kernel = \"exponential\"; scale = \"50 m\"; concentration = 2; toward = "
            "{ monthly = (0, 30, 60, 90, 120, 150, 180, 210, 240, 270, 300, 330); }; })"),
    VARIANT("source", "abundance", 3, RICKER, "population.crowding=source"),
    VARIANT("ceiling", "abundance", 3, "population.competition=ceiling"),
    VARIANT("survive-first", "abundance", 3, "population.survive_first=true"),
    VARIANT("protection", "abundance", 3,
            "treatments=({ every = 4; where = 0.5; protect_steps = 3; })"),
    VARIANT("crowded-stages", "staged", 5, "population.competition=beverton-holt"),
    VARIANT("delay", "staged", 25,
            "population.stages.[0]={ name = \"egg\"; survival = 0.95; duration = 24; uses_capacity "
            "= false; }",
            "population.stages.[2].survival=0.95", "time.steps=72"),
    VARIANT("no-delay", "staged", 25,
            "population.stages.[0]={ name = \"egg\"; survival = 0.95; advance = 0.04; "
            "uses_capacity = false; }",
            "population.stages.[2].survival=0.95", "time.steps=72"),
    {"degree-days", FILE_OF("weather"), KZ_TIME_STEPS, 15, .slow = true, .has_weather = true,
     .settings =
         {"layers={ tmin = { file = \"generated weather\"; times = 0.06; repeat = true; }; "
          "tmax = { file = \"generated weather\"; times = 0.15; repeat = true; }; warmth = { "
          "degree_days = { min = \"tmin\"; max = \"tmax\"; base = 10; upper = 30; }; }; }",
          "population={ capacity = 100; stages = ({ name = \"egg\"; survival = 0.95; develop = "
          "\"warmth\"; duration = 240; }, { name = \"adult\"; survival = 0.75; fecundity = 2; }); "
          "}",
          "time.steps=40"}},
    {"traps", FILE_OF("abundance"), KZ_TIME_STEPS, 3, .slow = true, .has_sites = true,
     .settings = {"surveys=({ sites = \"generated sites\"; half_distance = \"500 m\"; detect = "
                  "0.4; cost_per_site = 1; every = 1; })"}},
    VARIANT("delimiting", "abundance", 3,
            "surveys=({ at_steps = [0]; detect = 1e-5; }, { where = \"detected\"; buffer = \"1 "
            "km\"; detect = 1e-4; cost_per_ha = 1; every = 1; })"),
    VARIANT("quarantine", "fat-tail", 3,
            "treatments=({ where = \"quality\"; scale = { dispersal = [1, 0.1]; }; for_steps = 2; "
            "every = 1; })"),
    VARIANT("costs", "managed", 3, "treatments.[0].cost_per_ha=(133, \"quality\")"),
    VARIANT("stopping", "managed", 3, "surveys.[0].stop_after_clear=3",
            "treatments.[0].stop_after_clear=3"),
    {0},
};

static const struct {
    const char *file, *text;
} scenarios[] = {
#include "bench_scenarios.inc"
};

static const char *text_of(const char *file) {
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(scenarios[i].file, file) == 0)
            return scenarios[i].text;
    return NULL;
}

/* A grid that --set gives rows or columns has no CRS, and neither has any without GDAL. */
static bool needs_plain_grid(const kz_call *call) {
#ifdef KUDZU_WITHOUT_GDAL
    (void)call;
    return true;
#else
    for (int i = 0; i < call->given_count; i++)
        if (strcmp(call->given[i].name, "set") == 0 &&
            (strncmp(call->given[i].value, "grid.rows", 9) == 0 ||
             strncmp(call->given[i].value, "grid.cols", 9) == 0))
            return true;
    return false;
#endif
}

static kz_scenario *read_case(const kz_bench_case *bench, const kz_call *call, int row, int col,
                              kz_error *error) {
    static const char *const plain_grid[] = {"grid.crs=", "grid.bounds=", "grid.rows=8000",
                                             "grid.cols=8000"};
    const char *settings[KZ_BENCH_SETTINGS + 6];
    kz_overrides own = {.settings = settings, .count = 0};
    for (int i = 0; i < KZ_BENCH_SETTINGS && bench->settings[i]; i++)
        settings[own.count++] = bench->settings[i];
    for (int i = 0; bench->has_weather && needs_plain_grid(call) && i < 4; i++)
        settings[own.count++] = plain_grid[i];
    char place[2][48];
    snprintf(place[0], sizeof place[0], "introductions.[0].row=%d", row);
    snprintf(place[1], sizeof place[1], "introductions.[0].col=%d", col);
    for (int i = 0; bench->centred && i < 2; i++)
        settings[own.count++] = place[i];
    const char *text = bench->is_file ? NULL : text_of(bench->file);
    return kz_call_scenario(call, bench->file, text, &own, &call->notes, error);
}

static bool start(kz_job *job, const kz_bench_case *bench, const kz_call *call, kz_backend *backend,
                  kz_memory_input *generated, kz_error *error) {
    job->scenario = read_case(bench, call, 0, 0, error);
    if (job->scenario && bench->centred) {
        kz_scenario *cornered = job->scenario;
        job->scenario =
            read_case(bench, call, cornered->grid.rows / 2, cornered->grid.cols / 2, error);
        kz_scenario_free(cornered);
    }
    return job->scenario &&
           (job->scenario->steps > 0 || kz_refuse(error, "time.steps must be at least 1")) &&
           (!bench->has_weather ||
            kz_bench_weather(&job->scenario->grid, &generated->raster, error)) &&
           (!bench->has_sites || kz_bench_sites(&job->scenario->grid, &generated->table, error)) &&
           kz_job_start(job, call, 1, &backend, &call->notes, error);
}

static bool record_and_discard(const kz_job *job, const kz_call *call, kz_error *error) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kudzu-bench-XXXXXX", folder ? folder : P_tmpdir);
    int file = mkstemp(path);
    if (file < 0)
        return kz_refuse(error, "cannot write %s: %s; set TMPDIR to another folder", path,
                         strerror(errno));
    close(file);
    kz_simulation plan = {.recorder = kz_job_recorder(job, call, path, error)};
    bool ok = plan.recorder && kz_job_simulate(job, call, plan, (kz_observer){0}, error) &&
              kz_recorder_finish(plan.recorder, job->runner, error);
    kz_recorder_free(plan.recorder);
    unlink(path);
    return ok;
}

/* Linux starts its record of the peak afresh when "5" is written here. */
static bool forget_peak_memory(void) {
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control)
        return false;
    fputs("5", control);
    return fclose(control) == 0;
}

static double peak_memory(void) {
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return NAN;
    double bytes = NAN;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            bytes = 1024 * strtod(line + 6, NULL);
    fclose(status);
    return bytes;
}

static bool time_job(const kz_job *job, const kz_bench_case *bench, const kz_call *call,
                     kz_backend *backend, double began, kz_bench_figures *figures,
                     kz_error *error) {
    const kz_scenario *scenario = job->scenario;
    const kz_grid *grid = &job->world->grid;
    *figures = (kz_bench_figures){grid->rows, grid->cols, scenario->steps, 1, .total_seconds = NAN};
    bool ok = false;
    if (bench->method == KZ_TIME_SIMULATION) {
        ok = kz_time_simulation(job->runner, &figures->total_seconds, error);
    } else if (bench->method == KZ_TIME_PROCESS) {
        ok = record_and_discard(job, call, error);
        figures->total_seconds = kz_seconds() - began;
    } else {
        ok = kz_time_steps(scenario, job->run, bench->first_step, &figures->step_seconds, error);
    }
    figures->backend_bytes = backend->bytes_in_use;
    if (!isnan(figures->total_seconds)) {
        figures->replicates = scenario->replicates;
        figures->step_seconds = figures->total_seconds / scenario->replicates / scenario->steps;
    }
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, scenario->grid.wrap);
    return ok && (bench->method != KZ_TIME_WINDOW ||
                  kz_time_window(job->run, &shape, backend, bench->window, &figures->step_seconds,
                                 &figures->backend_bytes, error));
}

bool kz_bench_measure(const kz_bench_case *bench, const kz_call *call, kz_backend *backend,
                      double opening_seconds, kz_bench_figures *figures, kz_error *error) {
    bool peak_is_own = forget_peak_memory();
    double began = kz_seconds() - opening_seconds;
    kz_job job = {0};
    kz_memory_input generated = {bench->has_sites ? "generated sites" : "generated weather",
                                 .next = (kz_memory_input *)call->memory};
    kz_call with_generated = *call;
    with_generated.memory = &generated;
    bool ok = start(&job, bench, bench->has_weather || bench->has_sites ? &with_generated : call,
                    backend, &generated, error) &&
              time_job(&job, bench, call, backend, began, figures, error);
    figures->peak_host_bytes = peak_is_own ? peak_memory() : NAN;
    kz_job_free(&job);
    free((void *)generated.raster.cells);
    free(generated.table.text);
    if (!ok)
        kz_error_prefix(error, "%s", bench->name);
    return ok;
}
