/* kudzu.h's calls on a run that is open. */
#include "api/job.h"
#include "base/text.h"
#include "ensemble/description.h"
#include "kernels/model/random/random.h"
#include "result/values.h"
#include "scenario/from_forecast.h"

#include <stdlib.h>

enum { STRIP_CELLS = 1 << 22 };

static bool is_open(kudzu_run *run) {
    return run && (run->engine || kz_refuse(&run->error, "call kudzu_open first"));
}

static bool is_sound(kudzu_run *run) {
    return is_open(run) &&
           (!run->spoilt || kz_fail(&run->error, "a step has failed; call kudzu_restart"));
}

static bool start_engine(kudzu_run *run, kz_model *model) {
    kz_run_options options = {.maps = model->scenario->output.maps};
    run->engine =
        kz_run_create(model->scenario, model->world, model->backend, options, &run->error);
    if (!run->engine)
        return false;
    run->model = model;
    model->users++;
    return true;
}

/* Its draws make a scenario for each replicate, and a state cannot be copied between those. */
static bool has_no_calibration(const kz_scenario *scenario, const kz_call *call, kz_error *error) {
    const char *path = kz_call_text(call, "posterior");
    if (kz_is_from_forecast(scenario->document))
        return true;
    return path ? kz_refuse(error,
                            "cannot read %s as a forecast, whose posterior is the only kind that "
                            "kudzu_open takes",
                            path)
                : kz_scenario_has_no_posterior(scenario, "kudzu_open", error);
}

static bool load(kz_job *job, const kz_call *call, kz_backend **backend, kz_error *error) {
    job->scenario = kz_call_scenario(call, call->operands[0], NULL, NULL, &call->notes, error);
    return job->scenario && has_no_calibration(job->scenario, call, error) &&
           kz_job_settle_seed(job, call, NULL, error) &&
           kz_job_load_world(
               job, call,
               (kz_job_size){{.maps = job->scenario->output.maps}, job->scenario->replicates},
               backend, &call->notes, error) &&
           (!job->forecast ||
            kz_forecast_posterior_load(job->forecast, job->world, KZ_MAX_REPLICATES, error)) &&
           kz_job_check_as_written(job, NULL, &call->notes, error);
}

static bool open_model(const kz_call *call, kz_error *error) {
    kudzu_run *run = call->run;
    kz_model *model = kz_allocate(1, sizeof *model, error);
    if (!model)
        return false;
    kz_job job = {0};
    bool ok = load(&job, call, &model->backend, error);
    model->users = 1;
    model->scenario = job.scenario;
    model->world = job.world;
    model->forecast = job.forecast;
    ok = ok && start_engine(run, model);
    if (ok) {
        model->inputs = run->inputs;
        run->inputs = (kz_inputs){0};
    }
    kz_model_release(model);
    return ok;
}

kudzu_status kudzu_open(kudzu_run *run, const char *scenario_path) {
    static const kudzu_option_help options[] = {KZ_POSTERIOR_OPTION, {0}};
    static const kz_command open = {{"kudzu_open", "SCENARIO", ""},
                                    1,
                                    1,
                                    .shared_options = KZ_OPTIONS_SCENARIO,
                                    .options = options};
    if (!kz_is_closed(run) || !kz_is_given(run, scenario_path, "scenario_path"))
        return kz_status_of(run, false);
    kz_call call;
    bool ok = kz_call_begin(&call, run, &open, &scenario_path, 1);
    /* Each rank steps its own run. */
    call.ranks = &KZ_ALONE;
    ok = ok && open_model(&call, &run->error);
    if (!ok)
        kz_call_advise(&call);
    kz_call_end(&call);
    return kz_status_of(run, ok);
}

static kz_grid grid_of(const kudzu_run *run) {
    return run && run->engine ? run->model->world->grid : (kz_grid){0};
}

const char *kudzu_backend(const kudzu_run *run) {
    return run && run->engine ? run->model->backend->name : "";
}

int kudzu_rows(const kudzu_run *run) {
    return grid_of(run).rows;
}

int kudzu_cols(const kudzu_run *run) {
    return grid_of(run).cols;
}

const char *kudzu_crs(const kudzu_run *run) {
    const char *crs = grid_of(run).crs;
    return crs ? crs : "";
}

void kudzu_bounds(const kudzu_run *run, double bounds[4]) {
    kz_grid grid = grid_of(run);
    bounds[0] = grid.west;
    bounds[1] = grid.north - grid.rows * grid.cell_height;
    bounds[2] = grid.west + grid.cols * grid.cell_width;
    bounds[3] = grid.north;
}

int kudzu_step(const kudzu_run *run) {
    return run && run->engine ? kz_run_step(run->engine) : 0;
}

int kudzu_last_step(const kudzu_run *run) {
    return run && run->engine ? run->model->scenario->steps : 0;
}

/* Waits for the back end, which is also how an overflow comes to light. */
static bool read_series(kudzu_run *run, kz_series *series) {
    return kz_run_series(run->engine, kudzu_step(run), 1, series, &run->error);
}

static bool advance(kudzu_run *run, int steps) {
    int left = kudzu_last_step(run) - kudzu_step(run);
    if (steps < 0 || steps > left)
        return kz_refuse(&run->error, "cannot take %d steps: the scenario has %d left", steps,
                         left);
    locale_t locale = kz_use_c_locale();
    bool ok = true;
    for (int i = 0; ok && i < steps; i++)
        ok = kz_run_advance(run->engine, &run->error);
    kz_series series;
    run->spoilt = !ok || !read_series(run, &series);
    kz_restore_locale(locale);
    return !run->spoilt;
}

kudzu_status kudzu_advance(kudzu_run *run, int steps) {
    return kz_status_of(run, is_sound(run) && advance(run, steps));
}

static bool check_replicate(kudzu_run *run, int replicate) {
    return (replicate >= 0 && replicate < KZ_MAX_REPLICATES) ||
           kz_refuse(&run->error, "the replicate is %d, but must be from 0 to %d", replicate,
                     KZ_MAX_REPLICATES - 1);
}

static bool restart(kudzu_run *run, int replicate) {
    locale_t locale = kz_use_c_locale();
    run->spoilt = !kz_run_reset(run->engine, replicate, &run->error);
    kz_restore_locale(locale);
    return !run->spoilt;
}

kudzu_status kudzu_restart(kudzu_run *run, int replicate) {
    return kz_status_of(run,
                        is_open(run) && check_replicate(run, replicate) && restart(run, replicate));
}

kudzu_status kudzu_count(kudzu_run *run, uint64_t *individuals, uint64_t *occupied_cells) {
    kz_series series;
    if (!is_sound(run) || !read_series(run, &series))
        return kz_status_of(run, false);
    if (individuals)
        *individuals = series.total;
    if (occupied_cells)
        *occupied_cells = series.occupied;
    return KUDZU_OK;
}

static bool copy_map(kudzu_run *run, kz_map map, kz_type type, double *cells) {
    const kz_grid *grid = &run->model->world->grid;
    size_t cols = (size_t)grid->cols;
    int strip = (int)fmin(STRIP_CELLS / (double)cols + 1, grid->rows);
    kz_plane stored = {kz_allocate((size_t)strip * cols, kz_type_size(type), &run->error), type};
    bool ok = stored.cells;
    for (int first = 0; ok && first < grid->rows; first += strip) {
        int rows = grid->rows - first < strip ? grid->rows - first : strip;
        ok = kz_run_read(run->engine, map, first, rows, stored.cells, &run->error);
        if (ok)
            kz_widen_cells(stored, (size_t)rows * cols, cells + (size_t)first * cols);
    }
    free(stored.cells);
    return ok;
}

/* One of the run's maps, or else one of the scenario's layers. */
typedef struct {
    kz_map map;
    kz_type type;
    int layer; /* or -1 */
} named_map;

static bool find_map(kudzu_run *run, const char *name, named_map *found) {
    const kz_model *model = run->model;
    kz_suggestion guess = {.typed = name};
    kz_result_map entry;
    for (kz_map map = 0; map < KZ_MAP_COUNT; map++) {
        if (!kz_describe_map(&entry, model->scenario, run->engine, map))
            continue;
        *found = (named_map){map, entry.type, -1};
        if (strcmp(entry.name, name) == 0)
            return true;
        kz_suggestion_offer(&guess, entry.name);
    }
    for (int i = 0; i < model->world->layer_count; i++) {
        entry = kz_describe_layer(model->scenario->layers[i].name);
        *found = (named_map){.layer = i};
        if (strcmp(entry.name, name) == 0)
            return true;
        kz_suggestion_offer(&guess, entry.name);
    }
    return kz_refuse(&run->error, "this run has no map \"%s\"; %s", name,
                     kz_suggestion_advice(&guess));
}

static bool read_map(kudzu_run *run, const char *name, double *cells, size_t room) {
    size_t count = kz_grid_cells(&run->model->world->grid);
    if (room < count)
        return kz_refuse(&run->error, "a map has %zu cells, and there is room for %zu", count,
                         room);
    named_map found;
    if (!find_map(run, name, &found))
        return false;
    locale_t locale = kz_use_c_locale();
    bool ok = found.layer < 0 ? copy_map(run, found.map, found.type, cells)
                              : kz_run_read_layer(run->engine, found.layer, cells, &run->error);
    kz_restore_locale(locale);
    return ok;
}

kudzu_status kudzu_read_map(kudzu_run *run, const char *name, double *cells, size_t room) {
    return kz_status_of(run, is_sound(run) && kz_is_given(run, name, "name") &&
                                 kz_is_given(run, cells, "cells") &&
                                 read_map(run, name, cells, room));
}

static bool write_map(kudzu_run *run, const char *name, const double *cells, size_t count) {
    size_t needed = kz_grid_cells(&run->model->world->grid);
    if (count != needed)
        return kz_refuse(&run->error, "a map has %zu cells, not %zu", needed, count);
    named_map found;
    if (!find_map(run, name, &found))
        return kz_refuse(
            &run->error,
            "this run has no map \"%.200s\"; those that can be set are abundance, "
            "that of each stage, kind of host or species, and hosts where they can die",
            name);
    if (found.layer >= 0)
        return kz_refuse(&run->error, "%s is an input, and no part of the state", name);
    locale_t locale = kz_use_c_locale();
    bool ok = kz_run_write(run->engine, found.map, cells, &run->error);
    kz_restore_locale(locale);
    run->spoilt = !ok && run->error.status != KZ_BAD_INPUT;
    return ok;
}

kudzu_status kudzu_write_map(kudzu_run *run, const char *name, const double *cells, size_t count) {
    return kz_status_of(run, is_sound(run) && kz_is_given(run, name, "name") &&
                                 kz_is_given(run, cells, "cells") &&
                                 write_map(run, name, cells, count));
}

static bool copy(kudzu_run *to, kudzu_run *from) {
    if (!is_sound(from)) {
        to->error = from->error;
        return false;
    }
    if (to->engine && to->model != from->model)
        return kz_refuse(&to->error, "the runs were opened apart; copy into a new run instead");
    if (to == from)
        return true;
    if (!to->engine && !(kz_is_closed(to) && start_engine(to, from->model)))
        return false;
    to->spoilt = !kz_run_copy(to->engine, from->engine, &to->error);
    return !to->spoilt;
}

kudzu_status kudzu_copy(kudzu_run *to, kudzu_run *from) {
    locale_t locale = kz_use_c_locale();
    bool ok = kz_is_given(to, from, "from") && copy(to, from);
    kz_restore_locale(locale);
    return kz_status_of(to, ok);
}

kudzu_status kudzu_set_replicate(kudzu_run *run, int replicate) {
    return kz_status_of(run, is_sound(run) && check_replicate(run, replicate) &&
                                 kz_run_set_replicate(run->engine, replicate, &run->error));
}
