/* Each worker is a thread with its own execution context of the back end. */
#include "ensemble/thread_pool.h"

#include "base/c_locale.h"
#include "engine/arena.h"
#include "kernels/model/core/tiles.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A worker on the CPU has one core. On a grid above this, all cores on one run beat a few runs at
 * once. */
enum { SHAREABLE_CELLS = 1 << 18 };

typedef struct {
    kz_task *task;
    void *self;
    int count, workers;
    atomic_int next, working;
    atomic_bool failed;
} queue;

typedef struct {
    kz_thread_pool *pool;
    kz_backend *backend;
    pthread_t thread;
    sem_t wake;
    int index, task;
    bool failed;
    kz_error error;
} pool_worker;

struct kz_thread_pool {
    int size, threads;
    queue *queue; /* NULL tells the workers to exit */
    sem_t done;
    pool_worker workers[];
};

static void work(pool_worker *self) {
    queue *shared = self->pool->queue;
    bool ok = true;
    for (int task = self->index; ok && task < shared->count;
         task = shared->failed ? shared->count : shared->next++) {
        self->task = task;
        ok = shared->task(shared->self, self->index, task, &self->error);
    }
    self->backend->finish(self->backend);
    self->failed = !ok || !kz_backend_is_sound(self->backend, &self->error);
    if (self->failed)
        shared->failed = true;
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Starting hundreds of threads takes longer than a batch of small runs, so they stay. They wake
 * each other along a binary tree. */
static void *worker_main(void *argument) {
    pool_worker *self = argument;
    kz_thread_pool *pool = self->pool;
    omp_set_num_threads(1);
    locale_t locale = kz_use_c_locale();
    for (wait_for(&self->wake); pool->queue; wait_for(&self->wake)) {
        for (int next = 2 * self->index + 1; next <= 2 * self->index + 2; next++)
            if (next < pool->queue->workers)
                sem_post(&pool->workers[next].wake);
        work(self);
        if (--pool->queue->working == 0)
            sem_post(&pool->done);
    }
    kz_restore_locale(locale);
    return NULL;
}

static bool start_worker(kz_thread_pool *pool, pool_worker *worker, kz_backend *backend) {
    worker->backend = backend;
    if (pool->size == 1)
        return true;
    if (!(worker->backend = backend->open_context(backend)))
        return false;
    sem_init(&worker->wake, 0, 0);
    bool started = pthread_create(&worker->thread, NULL, worker_main, worker) == 0;
    pool->threads += started;
    return started;
}

static int size_for(kz_backend *backend, const kz_grid *grid, size_t bytes_each, int most) {
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, false);
    int useful = backend->useful_contexts(backend, &shape);
    double fitting = (double)backend->bytes_free(backend) / 4 / (double)bytes_each;
    int size = (int)fmax(1, fmin(fitting, fmin(useful, most)));
    bool wasteful = backend->kind == KZ_BACKEND_CPU && 2 * size < useful &&
                    kz_grid_cells(grid) > SHAREABLE_CELLS;
    return wasteful ? 1 : size;
}

kz_thread_pool *kz_thread_pool_create(kz_backend *backend, const kz_grid *grid, size_t bytes_each,
                                      int most, kz_error *error) {
    int size = most > 1 ? size_for(backend, grid, bytes_each, most) : 1;
    kz_thread_pool *pool = kz_allocate(1, sizeof *pool + (size_t)size * sizeof(pool_worker), error);
    if (!pool)
        return NULL;
    pool->size = size;
    sem_init(&pool->done, 0, 0);
    for (int i = 0; i < size; i++) {
        pool->workers[i] = (pool_worker){pool, .index = i};
        if (!start_worker(pool, &pool->workers[i], backend)) {
            kz_error_set(error, KZ_FAILED, "cannot set up %d runs side by side: %s", size,
                         backend->failure[0] ? backend->failure : "out of memory or threads");
            kz_thread_pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

void kz_thread_pool_free(kz_thread_pool *pool) {
    if (!pool)
        return;
    for (int i = 0; i < pool->threads; i++)
        sem_post(&pool->workers[i].wake);
    for (int i = 0; i < pool->threads; i++) {
        pthread_join(pool->workers[i].thread, NULL);
        sem_destroy(&pool->workers[i].wake);
    }
    for (int i = 0; pool->size > 1 && i < pool->size && pool->workers[i].backend; i++)
        pool->workers[i].backend->close(pool->workers[i].backend);
    sem_destroy(&pool->done);
    free(pool);
}

int kz_thread_pool_size(const kz_thread_pool *pool) {
    return pool->size;
}

kz_backend *kz_thread_pool_backend(const kz_thread_pool *pool, int worker) {
    return pool->workers[worker].backend;
}

bool kz_thread_pool_work(kz_thread_pool *pool, int count, kz_task *task, void *self,
                         kz_error *error) {
    int workers = count < pool->size ? count : pool->size;
    if (workers == 0)
        return true;
    queue shared = {task, self, count, workers, workers, workers, false};
    pool->queue = &shared;
    if (pool->size == 1) {
        work(&pool->workers[0]);
    } else {
        sem_post(&pool->workers[0].wake);
        wait_for(&pool->done);
    }
    pool->queue = NULL;
    int earliest = count;
    for (const pool_worker *each = pool->workers; each < pool->workers + workers; each++)
        if (each->failed && each->task < earliest) {
            earliest = each->task;
            *error = each->error;
        }
    return !shared.failed;
}
