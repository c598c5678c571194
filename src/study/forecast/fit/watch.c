#include "study/forecast/fit/watch.h"

#include <math.h>
#include <omp.h>
#include <time.h>

#define SECONDS_BETWEEN_CALLS 0.1

static double share_done(const kz_watch *watch) {
    double share = watch->expected > 0 ? fmin(1, (double)watch->done / watch->expected) : 0;
    return watch->from + share * (watch->to - watch->from);
}

void kz_watch_expect(kz_watch *watch, double work) {
    watch->from = share_done(watch);
    watch->expected = work;
    watch->done = 0;
}

void kz_watch_stage(kz_watch *watch, double to, double work) {
    watch->from = watch->to;
    watch->to = to;
    watch->expected = work;
    watch->done = 0;
}

void kz_watch_add(kz_watch *watch, double work) {
    watch->done += (uint64_t)work;
}

bool kz_watch_carry_on(kz_watch *watch) {
    if (watch->carry_on && omp_get_thread_num() == 0 &&
        omp_get_wtime() > watch->told_at + SECONDS_BETWEEN_CALLS) {
        watch->told_at = omp_get_wtime();
        if (!watch->carry_on(watch->listener, share_done(watch)))
            watch->stopped = true;
    }
    return !watch->stopped;
}

bool kz_watch_check(kz_watch *watch, kz_error *error) {
    return kz_watch_carry_on(watch) || kz_fail(error, "the forecast was stopped");
}

int kz_watch_workers(int count) {
    return count < 1 ? 1 : count < omp_get_max_threads() ? count : omp_get_max_threads();
}

bool kz_watch_work(kz_watch *watch, int count, kz_watched_task *task, void *self, kz_error *error) {
    atomic_int begun = 0;
    atomic_int ended = 0;
#pragma omp parallel num_threads(kz_watch_workers(count))
    {
        int worker = omp_get_thread_num();
        for (int next = begun++; next < count; next = begun++) {
            if (kz_watch_carry_on(watch))
                task(self, next, worker, watch);
            ended++;
        }
        while (worker == 0 && ended < count && kz_watch_carry_on(watch))
            nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return kz_watch_check(watch, error);
}
