#include "study/crew.h"

#include "study/footprint.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A larger grid has tiles enough to keep all cores busy with one replicate. */
enum { SMALL_GRID = 1 << 21, NONE = -1 };

/* What the workers of one batch share. */
typedef struct {
    const kz_batch *batch;
    atomic_int next;
    atomic_bool failed;
} queue;

typedef struct kz_worker {
    const kz_crew *crew;
    kz_runner runner;
    pthread_t thread;
    queue *queue;
    int replicate; /* in hand, or the last that was */
    int finished;  /* a replicate that is not in the sums yet, or NONE */
    kz_error error;
} worker;

static kz_run_options options_of(const kz_crew *crew) {
    return (kz_run_options){.maps = crew->ensemble != NULL};
}

static void choose_size(kz_crew *crew) {
    const kz_scenario *scenario = crew->scenario;
    kz_backend *backend = crew->own.backend;
    crew->size = 1;
    if (backend->kind != KZ_BACKEND_CPU || kz_grid_cells(&crew->world->grid) > SMALL_GRID ||
        scenario->replicates < 3)
        return;
    size_t each = kz_run_bytes(scenario, &crew->world->grid, crew->world, options_of(crew)) +
                  (crew->ensemble ? kz_member_bytes(crew->ensemble) : 0) +
                  ((size_t)scenario->steps + 1) * sizeof(kz_series);
    double fitting = (double)backend->bytes_free(backend) / 4 / (double)each;
    crew->size = (int)fmax(1, fmin(fitting, fmin(crew->threads, scenario->replicates - 1)));
    crew->bytes += crew->size > 1 ? (size_t)crew->size * each : 0;
}

static bool start_ensemble(kz_crew *crew, kz_error *error) {
    kz_runner *own = &crew->own;
    crew->bytes = kz_ensemble_bytes(crew->scenario, crew->world, own->run);
    return !crew->bytes ||
           (kz_ensemble_fits(crew->scenario, crew->bytes, own->backend, error) &&
            (crew->ensemble =
                 kz_ensemble_create(crew->scenario, crew->world, own->backend, own->run, error)) &&
            (own->member = kz_member_create(crew->ensemble, own->backend, own->run, error)));
}

kz_crew *kz_crew_create(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                        kz_run *run, int threads, kz_error *error) {
    kz_crew *crew = kz_allocate(1, sizeof *crew, error);
    if (!crew)
        return NULL;
    *crew = (kz_crew){scenario,
                      world,
                      {backend, run, NULL},
                      .threads = threads ? threads : omp_get_max_threads()};
    if (start_ensemble(crew, error)) {
        choose_size(crew);
        crew->workers = kz_allocate((size_t)crew->size, sizeof *crew->workers, error);
    }
    if (!crew->workers) {
        kz_crew_free(crew);
        return NULL;
    }
    for (int i = 0; i < crew->size; i++)
        crew->workers[i] = (worker){crew, .finished = NONE};
    if (crew->size == 1)
        crew->workers[0].runner = crew->own;
    return crew;
}

void kz_crew_free(kz_crew *crew) {
    if (!crew)
        return;
    for (int i = 0; crew->workers && crew->size > 1 && i < crew->size; i++) {
        kz_runner *hired = &crew->workers[i].runner;
        kz_member_free(hired->member);
        kz_run_free(hired->run);
        if (hired->backend)
            hired->backend->close(hired->backend);
    }
    kz_member_free(crew->own.member);
    kz_ensemble_free(crew->ensemble);
    free(crew->workers);
    free(crew);
}

/* On the worker's own thread, so that all set up at once, each in memory near its core. */
static bool equip(worker *self) {
    const kz_crew *crew = self->crew;
    kz_runner *runner = &self->runner;
    if (runner->backend)
        return true;
    kz_backend_options options = {.kind = KZ_BACKEND_CPU, .threads = crew->threads / crew->size};
    char why[256];
    runner->backend = kz_backend_open(&options, why, sizeof why);
    if (!runner->backend)
        return kz_fail(&self->error, "%s", why);
    runner->run =
        kz_run_create(crew->scenario, crew->world, runner->backend, options_of(crew), &self->error);
    return runner->run &&
           (!crew->ensemble || (runner->member = kz_member_create(crew->ensemble, runner->backend,
                                                                  runner->run, &self->error)));
}

static bool is_called_off(queue *shared) {
    return shared->failed || (shared->batch->halted && shared->batch->halted());
}

static bool run_replicate(worker *self) {
    const kz_batch *batch = self->queue->batch;
    kz_run *run = self->runner.run;
    int steps = self->crew->scenario->steps;
    if (!kz_run_reset(run, self->replicate, &self->error))
        return false;
    kz_member_follow(self->runner.member);
    for (int step = 1; step <= steps; step++) {
        if (is_called_off(self->queue))
            return true;
        if (!kz_run_advance(run, &self->error))
            return false;
        kz_member_follow(self->runner.member);
    }
    size_t row = (size_t)(self->replicate - batch->first) * ((size_t)steps + 1);
    if (!kz_run_series(run, 0, steps + 1, batch->series + row, &self->error))
        return false;
    self->finished = self->replicate;
    return true;
}

static void *work(void *argument) {
    worker *self = argument;
    const kz_batch *batch = self->queue->batch;
    bool ok = equip(self) && run_replicate(self);
    while (ok && self->finished != NONE) {
        int next = self->queue->next++;
        if (next >= batch->first + batch->count)
            break;
        kz_member_contribute(self->runner.member);
        self->finished = NONE;
        self->replicate = next;
        ok = run_replicate(self);
    }
    if (!ok)
        self->queue->failed = true;
    return NULL;
}

bool kz_crew_run(kz_crew *crew, kz_batch *batch, kz_error *error) {
    int wanted = batch->count < crew->size ? batch->count : crew->size;
    queue shared = {batch, batch->first + wanted, false};
    int started = 0;
    for (; started < wanted; started++) {
        worker *next = &crew->workers[started];
        next->queue = &shared;
        next->replicate = batch->first + started;
        if (started && pthread_create(&next->thread, NULL, work, next) != 0)
            break;
    }
    if (started < wanted)
        shared.failed = true;
    else if (wanted)
        work(&crew->workers[0]);

    kz_error_set(error, KZ_FAILED, "cannot start a thread for replicates; lower --threads");
    batch->whole = batch->count;
    for (int i = 0; i < started; i++) {
        worker *each = &crew->workers[i];
        if (i)
            pthread_join(each->thread, NULL);
        each->queue = NULL;
        if (each->error.status != KZ_OK)
            *error = each->error;
        if (each->finished == NONE && each->replicate - batch->first < batch->whole)
            batch->whole = each->replicate - batch->first;
    }
    return !shared.failed;
}

void kz_crew_keep(kz_crew *crew, int end) {
    for (int i = 0; i < crew->size; i++) {
        worker *each = &crew->workers[i];
        if (each->finished != NONE && each->finished < end)
            kz_member_contribute(each->runner.member);
        each->finished = NONE;
    }
}
