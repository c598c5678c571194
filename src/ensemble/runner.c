#include "ensemble/runner.h"

#include "engine/arena.h"
#include "ensemble/footprint.h"
#include "ensemble/thread_pool.h"

#include <omp.h>
#include <stdlib.h>

enum { NONE = -1, PIECE_BYTES = 4 << 20 };

typedef struct kz_runner_slot {
    kz_variant_run *variant_run; /* the runner's own, if it works alone */
    kz_variant_run of_worker;
    kz_replicate_buffer *replicate_buffer;
    int finished;  /* a replicate that is not in the sums yet, or NONE */
    int cancelled; /* a replicate, or NONE */
} slot;

typedef struct {
    kz_ensemble_runner *runner;
    const kz_batch *batch;
} batch_job;

static bool start(const kz_ensemble_runner *runner, kz_variant_run *variant_run, int replicate,
                  kz_error *error) {
    const kz_parameter_draws *draws = &runner->draws;
    size_t keys = (size_t)draws->variation.key_count;
    variant_run->is_set_up = variant_run->is_set_up && !kz_run_interruption(variant_run->run);
    return kz_variant_run_start(
        variant_run, &draws->variation,
        keys ? draws->values + (size_t)(replicate % draws->count) * keys : NULL, replicate, error);
}

bool kz_runner_start(kz_ensemble_runner *runner, int replicate, kz_error *error) {
    return start(runner, &runner->own, replicate, error);
}

static bool start_ensemble(kz_ensemble_runner *runner, kz_error *error) {
    kz_variant_run *own = &runner->own;
    runner->bytes = kz_ensemble_bytes(runner->scenario, runner->world, own->run);
    return !runner->bytes ||
           (kz_ensemble_fits(runner->scenario, runner->bytes, own->backend, error) &&
            (runner->ensemble = kz_ensemble_create(runner->scenario, runner->world, own->backend,
                                                   own->run, error)) &&
            (runner->replicate_buffer =
                 kz_replicate_buffer_create(runner->ensemble, own->backend, own->run, error)));
}

static bool create_workers(kz_ensemble_runner *runner, kz_error *error) {
    const kz_scenario *scenario = runner->scenario;
    kz_run_options options = runner->own.options;
    /* Replicate 0 is the own run's. */
    int most = scenario->replicates - 1;
    size_t each = most < 2
                      ? 0
                      : kz_run_bytes(scenario, &runner->world->grid, runner->world, options) +
                            (runner->ensemble ? kz_replicate_buffer_bytes(runner->ensemble) : 0) +
                            ((size_t)scenario->steps + 1) * sizeof(kz_series);
    runner->pool = kz_thread_pool_create(runner->own.backend, runner->world, each, most, error);
    if (!runner->pool)
        return false;
    runner->size = kz_thread_pool_size(runner->pool);
    runner->bytes += runner->size > 1 ? (size_t)runner->size * each : 0;
    runner->slots = kz_allocate((size_t)runner->size, sizeof *runner->slots, error);
    for (int i = 0; runner->slots && i < runner->size; i++) {
        slot *next = &runner->slots[i];
        *next =
            runner->size == 1
                ? (slot){&runner->own, .replicate_buffer = runner->replicate_buffer}
                : (slot){&next->of_worker, .of_worker = {kz_thread_pool_backend(runner->pool, i),
                                                         .options = options}};
        next->finished = NONE;
    }
    return runner->slots;
}

kz_ensemble_runner *kz_runner_create(kz_parameter_draws draws, kz_backend *backend, int threads,
                                     kz_error *error) {
    kz_ensemble_runner *runner = kz_allocate(1, sizeof *runner, error);
    if (!runner)
        return NULL;
    const kz_scenario *scenario = draws.variation.scenario;
    *runner = (kz_ensemble_runner){scenario,
                                   draws.variation.world,
                                   draws,
                                   {backend, .options = {.maps = scenario->output.maps}},
                                   .threads = threads ? threads : omp_get_max_threads()};
    if (kz_runner_start(runner, 0, error) && start_ensemble(runner, error) &&
        create_workers(runner, error))
        return runner;
    kz_runner_free(runner);
    return NULL;
}

void kz_runner_free(kz_ensemble_runner *runner) {
    if (!runner)
        return;
    for (int i = 0; runner->slots && runner->size > 1 && i < runner->size; i++) {
        kz_replicate_buffer_free(runner->slots[i].replicate_buffer);
        kz_variant_run_free(&runner->slots[i].of_worker);
    }
    kz_thread_pool_free(runner->pool);
    kz_replicate_buffer_free(runner->replicate_buffer);
    kz_ensemble_free(runner->ensemble);
    kz_variant_run_free(&runner->own);
    free(runner->slots);
    free(runner->last.summed);
    free(runner);
}

static void contribute(slot *self) {
    if (self->finished != NONE)
        kz_replicate_buffer_contribute(self->replicate_buffer);
    self->finished = NONE;
}

static bool begin_replicate(const kz_ensemble_runner *runner, slot *self, int replicate,
                            kz_error *error) {
    kz_variant_run *variant_run = self->variant_run;
    if (!start(runner, variant_run, replicate, error) ||
        (runner->ensemble && !self->replicate_buffer &&
         !(self->replicate_buffer = kz_replicate_buffer_create(
               runner->ensemble, variant_run->backend, variant_run->run, error))))
        return false;
    kz_replicate_buffer_record(self->replicate_buffer);
    return true;
}

static bool advance(const slot *self, kz_error *error) {
    if (!kz_run_advance(self->variant_run->run, error))
        return false;
    kz_replicate_buffer_record(self->replicate_buffer);
    return true;
}

static bool run_replicate(void *context, int worker, int task, kz_error *error) {
    const kz_ensemble_runner *runner = ((const batch_job *)context)->runner;
    const kz_batch *batch = ((const batch_job *)context)->batch;
    slot *self = &runner->slots[worker];
    int steps = runner->scenario->steps;
    if (self->cancelled != NONE)
        return true;
    if (self->finished != NONE)
        runner->last.summed[self->finished - batch->first] = true;
    contribute(self);
    if (!begin_replicate(runner, self, batch->first + task, error))
        return false;
    kz_run *run = self->variant_run->run;
    self->cancelled = batch->first + task;
    kz_replicate_saver saver = {batch->checkpoints, batch->first + task, run,
                                self->replicate_buffer, .backend = self->variant_run->backend};
    if (!kz_replicate_saver_begin(&saver, error))
        return false;
    for (int step = kz_run_step(run); step < steps; step++) {
        bool stopping = kz_stop_is_asked(batch->stop);
        kz_replicate_saver_update(&saver, stopping);
        if (stopping)
            return true;
        if (!advance(self, error))
            return kz_run_interruption(run);
    }
    size_t row = (size_t)task * ((size_t)steps + 1);
    if (!kz_run_series(run, 0, steps + 1, batch->series + row, error))
        return kz_run_interruption(run);
    size_t accounts = (size_t)kz_account_count(runner->scenario, runner->world);
    if (batch->accounts && !kz_run_accounts(run, batch->accounts + row * accounts, error))
        return false;
    self->cancelled = NONE;
    self->finished = batch->first + task;
    return true;
}

bool kz_runner_run(kz_ensemble_runner *runner, kz_batch *batch, kz_error *error) {
    free(runner->last.summed);
    runner->last.summed = kz_allocate((size_t)batch->count, sizeof(bool), error);
    if (!runner->last.summed)
        return false;
    runner->last.first = batch->first;
    runner->last.count = batch->count;
    for (int i = 0; i < runner->size; i++)
        runner->slots[i].cancelled = NONE;
    bool ok = kz_thread_pool_work(runner->pool, batch->count, run_replicate,
                                  &(batch_job){runner, batch}, error);
    batch->finished = batch->count;
    for (const slot *each = runner->slots; each < runner->slots + runner->size; each++)
        if (each->cancelled != NONE && each->cancelled - batch->first < batch->finished)
            batch->finished = each->cancelled - batch->first;
    return ok;
}

static bool complement_sums(const kz_ensemble_runner *runner, kz_error *error) {
    kz_backend *backend = runner->own.backend;
    uint8_t *piece = kz_allocate(PIECE_BYTES, 1, error);
    for (int kind = 0; piece && kind < KZ_COUNTERS; kind++) {
        kz_run_block sums = kz_ensemble_block(runner->ensemble, kind);
        for (size_t done = 0; done < sums.bytes; done += PIECE_BYTES) {
            size_t bytes = sums.bytes - done < PIECE_BYTES ? sums.bytes - done : PIECE_BYTES;
            backend->download(backend, piece, bytes, (char *)sums.memory + done, bytes, bytes, 1);
            for (size_t i = 0; i < bytes; i++)
                piece[i] = (uint8_t)~piece[i];
            backend->upload(backend, (char *)sums.memory + done, bytes, piece, bytes, bytes, 1);
        }
    }
    bool ok = piece && kz_backend_is_sound(backend, error);
    free(piece);
    return ok;
}

/* These were quick enough to finish before, so they are not interrupted again. */
static bool contribute_again(void *context, int worker, int task, kz_error *error) {
    const kz_ensemble_runner *runner = context;
    slot *self = &runner->slots[worker];
    if (!runner->last.summed[task])
        return true;
    if (!begin_replicate(runner, self, runner->last.first + task, error))
        return false;
    kz_run_ignore_interrupt(self->variant_run->run);
    for (int step = 1; step <= runner->scenario->steps; step++)
        if (!advance(self, error))
            return false;
    kz_replicate_buffer_contribute(self->replicate_buffer);
    return true;
}

/* Takes out of the sums the replicates from `end` on, which ended before an interrupted one. They
 * are run again, and subtracted as S - x = ~(~S + x). */
static bool subtract_later_replicates(kz_ensemble_runner *runner, int end, kz_error *error) {
    int count = runner->last.count;
    bool any = false;
    for (int i = 0; i < count; i++) {
        runner->last.summed[i] = runner->last.summed[i] && runner->last.first + i >= end;
        any = any || runner->last.summed[i];
    }
    runner->last.count = 0;
    return !any || !runner->ensemble ||
           (complement_sums(runner, error) &&
            kz_thread_pool_work(runner->pool, count, contribute_again, runner, error) &&
            complement_sums(runner, error));
}

static bool contribute_last(void *context, int worker, int task, kz_error *error) {
    (void)task;
    (void)error;
    contribute(&((kz_ensemble_runner *)context)->slots[worker]);
    return true;
}

bool kz_runner_keep(kz_ensemble_runner *runner, int end, kz_error *error) {
    int workers = 0;
    for (int i = 0; i < runner->size; i++) {
        slot *each = &runner->slots[i];
        if (each->finished >= end || !runner->ensemble)
            each->finished = NONE;
        if (each->finished != NONE)
            workers = i + 1;
    }
    return kz_thread_pool_work(runner->pool, workers, contribute_last, runner, error) &&
           subtract_later_replicates(runner, end, error);
}

typedef struct {
    const kz_ensemble_runner *runner;
    int (*replicate_of)(void *self, int task);
    bool (*use)(void *self, int task, kz_run *run, kz_error *error);
    void *self;
} repeat_job;

static bool repeat_replicate(void *context, int worker, int task, kz_error *error) {
    const repeat_job *job = context;
    kz_variant_run *variant_run = job->runner->slots[worker].variant_run;
    return start(job->runner, variant_run, job->replicate_of(job->self, task), error) &&
           job->use(job->self, task, variant_run->run, error);
}

bool kz_runner_repeat(kz_ensemble_runner *runner, int count,
                      int (*replicate_of)(void *self, int task),
                      bool (*use)(void *self, int task, kz_run *run, kz_error *error), void *self,
                      kz_error *error) {
    return kz_thread_pool_work(runner->pool, count, repeat_replicate,
                               &(repeat_job){runner, replicate_of, use, self}, error);
}
