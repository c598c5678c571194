#include "kudzu.h"

#include "base/text.h"
#include "ensemble/as_written.h"
#include "ensemble/description.h"
#include "ensemble/footprint.h"
#include "ensemble/posterior.h"
#include "kernels/cpu/host.h"
#include "kernels/model/random/random.h"
#include "result/values.h"

#include <locale.h>
#include <omp.h>
#include <stdlib.h>

enum { STRIP_CELLS = 1 << 22 };

struct kudzu_run {
    char **settings;
    int setting_count;
    kz_backend_options options;
    kudzu_listener *listener;
    void *context;
    kz_error error;

    kz_scenario *scenario;
    kz_backend *backend;
    kz_world *world;
    kz_run *engine; /* NULL until it is open */
    bool spoilt;    /* a step has failed since the last restart */
};

static kudzu_status status_of(const kudzu_run *run, bool ok) {
    if (ok)
        return KUDZU_OK;
    return run && run->error.status == KZ_BAD_INPUT ? KUDZU_BAD_INPUT : KUDZU_FAILED;
}

static bool is_closed(kudzu_run *run) {
    return run && (!run->engine || kz_refuse(&run->error, "the run is open already"));
}

static bool is_open(kudzu_run *run) {
    return run && (run->engine || kz_refuse(&run->error, "call kudzu_open first"));
}

static bool is_sound(kudzu_run *run) {
    return is_open(run) &&
           (!run->spoilt || kz_fail(&run->error, "a step has failed; call kudzu_restart"));
}

static bool is_given(kudzu_run *run, const void *argument, const char *name) {
    return argument || kz_refuse(&run->error, "`%s` is NULL", name);
}

const char *kudzu_version(void) {
    return KUDZU_VERSION;
}

kudzu_run *kudzu_new(void) {
    return calloc(1, sizeof(kudzu_run));
}

static void unload(kudzu_run *run) {
    kz_run_free(run->engine);
    kz_world_free(run->world);
    kz_scenario_free(run->scenario);
    if (run->backend)
        run->backend->close(run->backend);
    run->engine = NULL;
    run->world = NULL;
    run->scenario = NULL;
    run->backend = NULL;
}

void kudzu_free(kudzu_run *run) {
    if (!run)
        return;
    unload(run);
    for (int i = 0; i < run->setting_count; i++)
        free(run->settings[i]);
    free((void *)run->settings);
    free(run);
}

const char *kudzu_message(const kudzu_run *run) {
    return run ? run->error.message : "out of memory";
}

static bool add_setting(kudzu_run *run, const char *setting) {
    size_t count = (size_t)run->setting_count;
    char **longer = (char **)realloc((void *)run->settings, (count + 1) * sizeof *longer);
    if (longer)
        run->settings = longer;
    if (!longer || !(longer[count] = strdup(setting)))
        return kz_fail(&run->error, "out of memory");
    run->setting_count++;
    return true;
}

kudzu_status kudzu_set(kudzu_run *run, const char *setting) {
    return status_of(run, is_closed(run) && is_given(run, setting, "setting") &&
                              add_setting(run, setting));
}

static bool choose_backend(kudzu_run *run, const char *name, int device, int threads) {
    static const kz_backend_kind kinds[] = {KZ_BACKEND_AUTO, KZ_BACKEND_CPU, KZ_BACKEND_CUDA};
    int place = kz_place_among(name, "auto|cpu|cuda");
    if (place < 0)
        return kz_refuse(&run->error, "the back end is \"%s\", but must be auto, cpu or cuda",
                         name);
    if (device < 0 || threads < 0 || threads > KZ_MAX_THREADS)
        return kz_refuse(&run->error, "`device` must be 0 or more, and `threads` from 0 to %d",
                         KZ_MAX_THREADS);
    run->options = (kz_backend_options){.kind = kinds[place], .device = device, .threads = threads};
    return true;
}

kudzu_status kudzu_choose_backend(kudzu_run *run, const char *name, int device, int threads) {
    return status_of(run, is_closed(run) && is_given(run, name, "name") &&
                              choose_backend(run, name, device, threads));
}

void kudzu_listen(kudzu_run *run, kudzu_listener *listener, void *context) {
    if (!run)
        return;
    run->listener = listener;
    run->context = context;
}

static void pass_on(void *self, kz_severity severity, const char *message) {
    const kudzu_run *run = self;
    if (run->listener)
        run->listener(run->context, severity == KZ_WARNING, message);
}

static bool load(kudzu_run *run, const char *path) {
    kz_error *error = &run->error;
    kz_notes notes = {.tell = pass_on, .listener = run};
    kz_overrides overrides = {.settings = (const char *const *)run->settings,
                              .count = run->setting_count};
    run->scenario = kz_scenario_read(path, &overrides, &notes, error);
    if (!run->scenario || !kz_scenario_has_no_posterior(run->scenario, "the library", error))
        return false;
    char why[256];
    run->backend = kz_backend_open(&run->options, why, sizeof why);
    if (!run->backend)
        return kz_refuse(error, "%s", why);
    kz_run_options options = {.maps = run->scenario->output.maps};
    run->world = kz_world_load_if_it_fits(run->scenario, run->backend, options, &notes, error);
    if (run->world && kz_check_as_written(run->scenario, run->world, NULL, NULL, &notes, error))
        run->engine = kz_run_create(run->scenario, run->world, run->backend, options, error);
    return run->engine;
}

kudzu_status kudzu_open(kudzu_run *run, const char *scenario_path) {
    if (!is_closed(run) || !is_given(run, scenario_path, "scenario_path"))
        return status_of(run, false);
    /* The caller's locale may have decimal commas, and other names for the months. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return status_of(run, kz_fail(&run->error, "out of memory"));
    locale_t callers = uselocale(plain);
    int callers_threads = omp_get_max_threads();
    omp_set_num_threads(run->options.threads ? run->options.threads : kz_host_threads());
    bool ok = load(run, scenario_path);
    omp_set_num_threads(callers_threads);
    uselocale(callers);
    freelocale(plain);
    if (!ok)
        unload(run);
    return status_of(run, ok);
}

static kz_grid grid_of(const kudzu_run *run) {
    return run && run->engine ? run->world->grid : (kz_grid){0};
}

const char *kudzu_backend(const kudzu_run *run) {
    return run && run->engine ? run->backend->name : "";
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
    return run && run->engine ? run->scenario->steps : 0;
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
    bool ok = true;
    for (int i = 0; ok && i < steps; i++)
        ok = kz_run_advance(run->engine, &run->error);
    kz_series series;
    run->spoilt = !ok || !read_series(run, &series);
    return !run->spoilt;
}

kudzu_status kudzu_advance(kudzu_run *run, int steps) {
    return status_of(run, is_sound(run) && advance(run, steps));
}

static bool restart(kudzu_run *run, int replicate) {
    if (replicate < 0 || replicate >= KZ_MAX_REPLICATES)
        return kz_refuse(&run->error, "the replicate is %d, but must be from 0 to %d", replicate,
                         KZ_MAX_REPLICATES - 1);
    run->spoilt = !kz_run_reset(run->engine, replicate, &run->error);
    return !run->spoilt;
}

kudzu_status kudzu_restart(kudzu_run *run, int replicate) {
    return status_of(run, is_open(run) && restart(run, replicate));
}

kudzu_status kudzu_count(kudzu_run *run, uint64_t *individuals, uint64_t *occupied_cells) {
    kz_series series;
    if (!is_sound(run) || !read_series(run, &series))
        return status_of(run, false);
    if (individuals)
        *individuals = series.total;
    if (occupied_cells)
        *occupied_cells = series.occupied;
    return KUDZU_OK;
}

static bool copy_map(kudzu_run *run, kz_map map, kz_type type, double *cells) {
    const kz_grid *grid = &run->world->grid;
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

static bool read_map(kudzu_run *run, const char *name, double *cells, size_t room) {
    size_t count = kz_grid_cells(&run->world->grid);
    if (room < count)
        return kz_refuse(&run->error, "a map has %zu cells, and there is room for %zu", count,
                         room);
    kz_guess guess = {.typed = name};
    kz_result_map entry;
    for (kz_map map = 0; map < KZ_MAP_COUNT; map++) {
        if (!kz_describe_map(&entry, run->scenario, run->engine, map))
            continue;
        if (strcmp(entry.name, name) == 0)
            return copy_map(run, map, entry.type, cells);
        kz_guess_offer(&guess, entry.name);
    }
    for (int i = 0; i < run->world->layer_count; i++) {
        entry = kz_describe_layer(run->scenario->layers[i].name);
        if (strcmp(entry.name, name) == 0) {
            kz_widen_cells((kz_plane){run->world->layers[i].values, KZ_FLOAT32}, count, cells);
            return true;
        }
        kz_guess_offer(&guess, entry.name);
    }
    return kz_refuse(&run->error, "this run has no map \"%s\"; %s", name, kz_guess_advice(&guess));
}

kudzu_status kudzu_read_map(kudzu_run *run, const char *name, double *cells, size_t room) {
    return status_of(run, is_sound(run) && is_given(run, name, "name") &&
                              is_given(run, cells, "cells") && read_map(run, name, cells, room));
}
