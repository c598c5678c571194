#include "study/timing.h"

#include "base/clock.h"
#include "engine/analysis.h"
#include "engine/arena.h"
#include "ensemble/simulation.h"
#include "stats/summary.h"

#include <stdlib.h>

enum { WARM_UPS = 2, TIMED = 13, COPY_BYTES = 256 << 20 };

static double median(double *values, int count) {
    kz_sort(values, (size_t)count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static bool step_and_wait(kz_run *run, kz_error *error) {
    kz_series series;
    return kz_run_advance(run, error) && kz_run_series(run, kz_run_step(run), 1, &series, error);
}

/* A first step loads GPU code and touches fresh memory, which is set-up. */
static bool warm_up(kz_run *run, kz_error *error) {
    kz_series series;
    return step_and_wait(run, error) && kz_run_reset(run, 0, error) &&
           kz_run_series(run, 0, 1, &series, error);
}

bool kz_time_steps(const kz_scenario *scenario, kz_run *run, int first, double *seconds,
                   kz_error *error) {
    int steps = scenario->steps;
    first = first < steps ? first : steps;
    double *times = kz_allocate((size_t)steps + 1, sizeof *times, error);
    bool ok = times && (first > 1 || warm_up(run, error));
    for (int step = 1; ok && step <= steps; step++) {
        double start = kz_seconds();
        ok = step_and_wait(run, error);
        times[step] = kz_seconds() - start;
    }
    if (ok)
        *seconds = median(times + first, steps + 1 - first);
    free(times);
    return ok;
}

/* A runner sets its runs up in its first batch. */
static bool warm_up_runner(kz_ensemble_runner *runner, kz_error *error) {
    if (runner->size == 1)
        return true;
    size_t length = (size_t)runner->size * ((size_t)runner->scenario->steps + 1);
    kz_batch batch = {.count = runner->size,
                      .series = kz_allocate(length, sizeof(kz_series), error)};
    bool ok =
        batch.series && kz_runner_run(runner, &batch, error) && kz_runner_keep(runner, 0, error);
    free(batch.series);
    return ok;
}

bool kz_time_simulation(kz_ensemble_runner *runner, double *seconds, kz_error *error) {
    if (!warm_up_runner(runner, error) || !warm_up(runner->own.run, error))
        return false;
    double start = kz_seconds();
    bool ok = kz_simulate(&(kz_simulation){.runner = runner}, error);
    *seconds = kz_seconds() - start;
    return ok;
}

bool kz_time_window(kz_run *run, const kz_shape *shape, kz_backend *backend, int window,
                    double *seconds, size_t *bytes_in_use, kz_error *error) {
    kz_analysis analysis = {.window = window};
    kz_analyser *analyser = kz_analyser_create(backend, &analysis, shape, true, error);
    if (!analyser)
        return false;
    kz_plane counts = kz_run_plane(run, KZ_MAP_ABUNDANCE);
    double times[WARM_UPS + TIMED];
    for (int i = 0; i < WARM_UPS + TIMED; i++) {
        double start = kz_seconds();
        kz_analyse_windows(analyser, counts, NULL);
        backend->finish(backend);
        times[i] = kz_seconds() - start;
    }
    *seconds = median(times + WARM_UPS, TIMED);
    *bytes_in_use = backend->bytes_in_use;
    kz_analyser_free(analyser);
    return kz_backend_is_sound(backend, error);
}

bool kz_copy_bandwidth(kz_backend *backend, double *bandwidth, kz_error *error) {
    char *memory = backend->allocate(backend, 2 * (size_t)COPY_BYTES);
    if (!memory)
        return kz_fail(error, "there is no room to measure the memory's speed: %s",
                       backend->failure);
    /* Copies go in pairs, there and back, so that a GPU's wait for the host counts for less. */
    double times[3];
    for (int i = -1; i < 3; i++) {
        double start = kz_seconds();
        backend->copy(backend, memory + COPY_BYTES, memory, COPY_BYTES);
        backend->copy(backend, memory, memory + COPY_BYTES, COPY_BYTES);
        backend->finish(backend);
        if (i >= 0)
            times[i] = kz_seconds() - start;
    }
    *bandwidth = 4.0 * COPY_BYTES / median(times, 3);
    backend->release(backend, memory, 2 * (size_t)COPY_BYTES);
    return kz_backend_is_sound(backend, error);
}
