#include "ensemble/thread_pool.h"
#include "kernels/coroutines.h"
#include "support/testing.h"

#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>

static const kz_world small_world = {.grid = {.rows = 4, .cols = 4}};

static bool tell_charset(void *self, int worker, int task, kz_error *error) {
    (void)worker;
    (void)error;
    snprintf(((char(*)[32])self)[task], 32, "%s", nl_langinfo(CODESET));
    return true;
}

/* C.UTF-8 is the one other locale that every system has. */
static void workers_keep_the_c_locale(void **state) {
    (void)state;
    char charsets[3][32];
    kz_error error;
    tell_charset(charsets, 0, 2, &error);
    assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
    assert_string_not_equal(nl_langinfo(CODESET), charsets[2]);

    char why[256];
    kz_backend *backend = kz_backend_open(
        &(kz_backend_options){.kind = KZ_BACKEND_CPU, .threads = 2}, why, sizeof why);
    kz_thread_pool *pool = kz_thread_pool_create(backend, &small_world, 1, 2, &error);
    assert_int_equal(kz_thread_pool_size(pool), 2);
    assert_true(kz_thread_pool_work(pool, 2, tell_charset, charsets, &error));
    assert_string_equal(charsets[0], charsets[2]);
    assert_string_equal(charsets[1], charsets[2]);
    kz_thread_pool_free(pool);
    backend->close(backend);
}

enum { WORKERS = 70, THREADS = 3, TASKS = 500, TURNS = 3 };

typedef struct {
    int calls[TASKS], worker[TASKS];
    bool kept_its_stack[TASKS];
    int others_turns[TASKS]; /* on its thread, while it first yielded */
    pthread_t thread[WORKERS];
    int first_failing;
} turn_record;

static _Thread_local int turns;

static kz_context_counts many_per_thread(kz_backend *backend, const kz_shape *shape) {
    (void)backend, (void)shape;
    return (kz_context_counts){WORKERS, THREADS};
}

static bool take_turns(void *self, int worker, int task, kz_error *error) {
    turn_record *record = self;
    volatile int mine = task;
    record->calls[task]++;
    record->worker[task] = worker;
    record->thread[worker] = pthread_self();
    for (int turn = 0; turn < TURNS; turn++) {
        int before = ++turns;
        kz_allow_yield(task % 7 != 6);
        kz_yield();
        kz_allow_yield(true);
        if (!turn)
            record->others_turns[task] = turns - before;
    }
    record->kept_its_stack[task] = mine == task;
    return task < record->first_failing || kz_fail(error, "task %d", task);
}

static bool work_in_turns(turn_record *record, kz_error *error) {
    char why[256];
    kz_backend *backend =
        kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CPU}, why, sizeof why);
    backend->useful_contexts = many_per_thread;
    kz_thread_pool *pool = kz_thread_pool_create(backend, &small_world, 1, TASKS, error);
    assert_int_equal(kz_thread_pool_size(pool), WORKERS);
    bool ok = kz_thread_pool_work(pool, TASKS, take_turns, record, error);
    kz_thread_pool_free(pool);
    backend->close(backend);
    return ok;
}

/* As on a GPU, whose runs wait together. */
static void workers_take_turns_on_few_threads(void **state) {
    (void)state;
    static turn_record record = {.first_failing = TASKS};
    kz_error error;
    assert_true(work_in_turns(&record, &error));
    for (int task = 0; task < TASKS; task++) {
        assert_int_equal(record.calls[task], 1);
        assert_true(record.kept_its_stack[task]);
        if (task % 7 == 6)
            assert_int_equal(record.others_turns[task], 0);
    }
    int threads = 0;
    for (int worker = 0; worker < WORKERS; worker++) {
        assert_int_equal(record.worker[worker], worker);
        if (worker && pthread_equal(record.thread[worker], record.thread[worker - 1]))
            continue;
        threads++;
        assert_true(worker % 7 == 6 || record.others_turns[worker] >= WORKERS / THREADS - 2);
    }
    assert_int_equal(threads, THREADS);
}

static void the_earliest_failure_is_told(void **state) {
    (void)state;
    static turn_record record = {.first_failing = 200};
    kz_error error;
    assert_false(work_in_turns(&record, &error));
    assert_string_equal(error.message, "task 200");
    assert_int_equal(record.calls[TASKS - 1], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(workers_keep_the_c_locale),
                                       cmocka_unit_test(workers_take_turns_on_few_threads),
                                       cmocka_unit_test(the_earliest_failure_is_told)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
