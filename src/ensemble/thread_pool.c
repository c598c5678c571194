/* Each worker is a coroutine on one of the threads, with its own execution context. */
#include "ensemble/thread_pool.h"

#include "base/c_locale.h"
#include "engine/arena.h"
#include "ensemble/footprint.h"
#include "kernels/coroutines.h"
#include "kernels/model/core/tiles.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A worker on the CPU has one core. On a grid above this, all cores on one run beat a few runs at
 * once. */
enum { SHAREABLE_CELLS = 1 << 18 };

/* Workers are dealt out to the threads so many at a time, so that a short list of tasks uses many
 * cores, and still shares launches. */
enum { DEALT_TOGETHER = 8 };

/* A GPU's worker should have so many tasks to repay setting up its run. */
enum { TASKS_PER_WORKER = 4 };

/* Where layers change, each run may keep files open and a thread that reads ahead. */
enum { MOST_WITH_DATES = 256 };

typedef struct {
    kz_task *task;
    void *self;
    int count, workers;
    atomic_int next, working_threads;
    atomic_bool failed;
} queue;

typedef struct {
    kz_backend *backend;
    int task;
    bool failed;
    kz_error error;
} pool_worker;

typedef struct {
    kz_thread_pool *pool;
    int index;
    pthread_t thread;
    sem_t wake;
    kz_coroutines *coroutines;
} pool_thread;

struct kz_thread_pool {
    kz_backend *backend;
    int size, dealt_together;
    int thread_count, started_threads;
    pool_thread *threads;
    queue *queue; /* NULL tells the threads to exit */
    sem_t done;
    pool_worker workers[];
};

static int least(int a, int b) {
    return a < b ? a : b;
}

static int worker_of(const pool_thread *thread, int place) {
    int together = thread->pool->dealt_together;
    return (place / together * thread->pool->thread_count + thread->index) * together +
           place % together;
}

/* How many of the first `workers` are the thread's. */
static int workers_on(const pool_thread *thread, int workers) {
    int count = 0;
    while (worker_of(thread, count) < workers)
        count++;
    return count;
}

static int threads_for(const kz_thread_pool *pool, int workers) {
    return least(pool->thread_count, (workers - 1) / pool->dealt_together + 1);
}

static void take_tasks(void *context, int place) {
    const pool_thread *thread = context;
    queue *shared = thread->pool->queue;
    int index = worker_of(thread, place);
    pool_worker *self = &thread->pool->workers[index];
    bool ok = true;
    for (int task = index; ok && task < shared->count;
         task = shared->failed ? shared->count : shared->next++) {
        self->task = task;
        ok = shared->task(shared->self, index, task, &self->error);
    }
    self->failed = !ok;
    if (self->failed)
        shared->failed = true;
}

static void work(pool_thread *thread) {
    queue *shared = thread->pool->queue;
    int count = workers_on(thread, shared->workers);
    kz_coroutines_run(thread->coroutines, count, take_tasks, thread);
    for (int place = 0; place < count; place++) {
        pool_worker *each = &thread->pool->workers[worker_of(thread, place)];
        each->backend->finish(each->backend);
        each->failed = each->failed || !kz_backend_is_sound(each->backend, &each->error);
        if (each->failed)
            shared->failed = true;
    }
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *thread_main(void *argument) {
    pool_thread *self = argument;
    kz_thread_pool *pool = self->pool;
    omp_set_num_threads(1);
    locale_t locale = kz_use_c_locale();
    for (wait_for(&self->wake); pool->queue; wait_for(&self->wake)) {
        work(self);
        if (--pool->queue->working_threads == 0)
            sem_post(&pool->done);
    }
    kz_restore_locale(locale);
    return NULL;
}

static bool start_thread(pool_thread *thread) {
    kz_thread_pool *pool = thread->pool;
    int count = workers_on(thread, pool->size);
    if (!(thread->coroutines = kz_coroutines_create(count)))
        return false;
    if (pool->size == 1) {
        pool->workers[0].backend = pool->backend;
        return true;
    }
    kz_backend *latest = pool->backend;
    for (int place = 0; place < count; place++)
        if (!(latest = pool->workers[worker_of(thread, place)].backend =
                  latest->open_context(latest)))
            return false;
    sem_init(&thread->wake, 0, 0);
    bool started = pthread_create(&thread->thread, NULL, thread_main, thread) == 0;
    pool->started_threads += started;
    return started;
}

static int size_for(kz_backend *backend, const kz_world *world, kz_context_counts useful,
                    size_t bytes_each, int most) {
    double memory = fmin((double)backend->bytes_free(backend), (double)kz_host_bytes_free());
    double fitting = memory / 4 / (double)bytes_each;
    int size = (int)fmax(1, fmin(fitting, least(useful.contexts, most)));
    if (backend->kind == KZ_BACKEND_CPU)
        return 2 * size < useful.contexts && kz_grid_cells(&world->grid) > SHAREABLE_CELLS ? 1
                                                                                           : size;
    int at_least = DEALT_TOGETHER * useful.threads;
    bool small_grid = useful.contexts >= at_least;
    int busy = most / TASKS_PER_WORKER;
    if (kz_world_has_dates(world))
        size = least(size, MOST_WITH_DATES);
    return least(size, (int)fmax(busy, small_grid ? at_least : 1));
}

kz_thread_pool *kz_thread_pool_create(kz_backend *backend, const kz_world *world, size_t bytes_each,
                                      int most, kz_error *error) {
    kz_shape shape = kz_shape_of(world->grid.rows, world->grid.cols, false);
    kz_context_counts useful = backend->useful_contexts(backend, &shape);
    int size = most > 1 ? size_for(backend, world, useful, bytes_each, most) : 1;
    kz_thread_pool *pool = kz_allocate(1, sizeof *pool + (size_t)size * sizeof(pool_worker), error);
    if (!pool)
        return NULL;
    int per_thread = (useful.contexts - 1) / useful.threads + 1;
    pool->backend = backend;
    pool->size = size;
    pool->dealt_together = per_thread < 4 * DEALT_TOGETHER ? per_thread : DEALT_TOGETHER;
    pool->thread_count = useful.threads;
    pool->thread_count = threads_for(pool, size);
    if (!(pool->threads = kz_allocate((size_t)pool->thread_count, sizeof *pool->threads, error))) {
        free(pool);
        return NULL;
    }
    sem_init(&pool->done, 0, 0);
    bool ok = true;
    for (int i = 0; ok && i < pool->thread_count; i++) {
        pool->threads[i] = (pool_thread){pool, .index = i};
        ok = start_thread(&pool->threads[i]);
    }
    if (ok)
        return pool;
    kz_error_set(error, KZ_FAILED, "cannot set up %d runs side by side: %s", size,
                 backend->failure[0] ? backend->failure : "out of memory or threads");
    kz_thread_pool_free(pool);
    return NULL;
}

void kz_thread_pool_free(kz_thread_pool *pool) {
    if (!pool)
        return;
    for (int i = 0; i < pool->started_threads; i++)
        sem_post(&pool->threads[i].wake);
    for (int i = 0; i < pool->started_threads; i++) {
        pthread_join(pool->threads[i].thread, NULL);
        sem_destroy(&pool->threads[i].wake);
    }
    for (int i = 0; pool->size > 1 && i < pool->size; i++)
        if (pool->workers[i].backend)
            pool->workers[i].backend->close(pool->workers[i].backend);
    for (int i = 0; i < pool->thread_count; i++)
        kz_coroutines_free(pool->threads[i].coroutines);
    sem_destroy(&pool->done);
    free(pool->threads);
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
    int threads = threads_for(pool, workers);
    queue shared = {task, self, count, workers, workers, threads, false};
    pool->queue = &shared;
    if (pool->size == 1) {
        work(&pool->threads[0]);
    } else {
        /* The workers' passes may need what the back end itself has queued. */
        pool->backend->finish(pool->backend);
        for (int i = 0; i < threads; i++)
            sem_post(&pool->threads[i].wake);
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
