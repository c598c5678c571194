/* Work on OpenMP's threads, while the calling thread tells of progress and looks for a stop. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

/* Start from one with the first two members set. */
typedef struct {
    bool (*carry_on)(void *listener, double done);
    void *listener;

    double from, to; /* the shares of the whole at which the present stage starts and ends */
    double expected, told_at;
    _Atomic uint64_t done;
    atomic_bool stopped;
} kz_watch;

/* Begins a stage, which ends when that share of the whole is done. */
void kz_watch_stage(kz_watch *watch, double to, double work);

/* What is left of the stage's work, as far as is known. */
void kz_watch_expect(kz_watch *watch, double work);

/* Any thread may call these two. */
void kz_watch_add(kz_watch *watch, double work);
bool kz_watch_carry_on(kz_watch *watch);

/* The same as an error. */
bool kz_watch_check(kz_watch *watch, kz_error *error);

/* `worker` is below the number of threads, and below `count`. */
typedef void kz_watched_task(void *self, int task, int worker, kz_watch *watch);

/* Tasks are begun in order. It fails if it was stopped. */
bool kz_watch_work(kz_watch *watch, int count, kz_watched_task *task, void *self, kz_error *error);

/* The number of workers for so many tasks. */
int kz_watch_workers(int count);
