#include "ensemble/clear_runs.h"

#include "ensemble/round.h"
#include "kernels/model/management/clear_surveys.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Of each rank in a round. Their lengths differ much, so a round has many for each worker. */
enum { SHARE = 4096 };

typedef struct {
    const kz_ensemble_runner *runner;
    kz_clear_run *runs; /* this rank's, in the round */
    kz_stop stop;
    atomic_bool stopped;
} share_job;

static int replicate_of(void *self, int task) {
    return ((share_job *)self)->runs[task].replicate;
}

static bool sum_hazard(const share_job *job, kz_run *run, kz_clear_run *clear, kz_error *error) {
    const kz_scenario *scenario = job->runner->scenario;
    size_t count = (size_t)kz_account_count(scenario, job->runner->world);
    size_t place = (size_t)kz_first_clear_account(scenario, job->runner->world) + KZ_ACCOUNT_HAZARD;
    kz_account *accounts =
        kz_allocate(((size_t)kz_run_step(run) + 1) * count, sizeof *accounts, error);
    bool ok = accounts && kz_run_accounts(run, accounts, error);
    clear->hazard = 0;
    for (int step = clear->step; ok && step <= kz_run_step(run); step++)
        clear->hazard += accounts[step * count + place].amount;
    free(accounts);
    return ok;
}

/* Most soon have no weight left, and end there. A look waits for a GPU, so they get rarer. */
static bool follow(share_job *job, kz_run *run, kz_clear_run *clear, kz_error *error) {
    const kz_scenario *scenario = job->runner->scenario;
    if (!kz_run_find_nothing(run, clear->step, error))
        return false;
    for (int wait = 1; kz_run_step(run) < scenario->steps;) {
        if (kz_stop_is_asked(job->stop)) {
            job->stopped = true;
            return kz_fail(error, "stopped");
        }
        if (!kz_run_advance(run, error))
            return false;
        if (kz_run_step(run) < clear->step + wait)
            continue;
        wait += wait / 2 + 1;
        if (!sum_hazard(job, run, clear, error))
            return false;
        if (clear->hazard >= KZ_MOST_HAZARD)
            break;
    }
    kz_series last;
    if (!kz_run_series(run, kz_run_step(run), 1, &last, error))
        return false;
    clear->is_free = kz_is_eradicated(&last, scenario);
    return sum_hazard(job, run, clear, error);
}

static bool run_one(void *self, int task, kz_run *run, kz_error *error) {
    share_job *job = self;
    if (follow(job, run, &job->runs[task], error))
        return true;
    if (kz_run_interruption(run))
        job->stopped = true;
    return false;
}

static bool run_round(kz_clear_run *runs, int count, kz_ensemble_runner *runner, kz_ranks *ranks,
                      kz_stop stop, bool *stopped, kz_error *error) {
    int share = (count - 1) / ranks->size + 1;
    kz_clear_run *all = kz_allocate((size_t)ranks->size * share, sizeof *all, error);
    bool *stops = kz_allocate((size_t)ranks->size, sizeof *stops, error);
    bool ok = kz_ranks_agree(ranks, all && stops, error) && all && stops;
    if (ok) {
        if (runs)
            memcpy(all, runs, (size_t)count * sizeof *all);
        kz_ranks_broadcast(ranks, all, (size_t)count * sizeof *all);
        share_job job = {runner, all + (size_t)ranks->rank * share, stop, false};
        ok = kz_runner_repeat(runner, kz_round_tasks_of(ranks->rank, share, count), replicate_of,
                              run_one, &job, error) ||
             job.stopped;
        stops[ranks->rank] = job.stopped;
        ok = kz_ranks_agree(ranks, ok, error);
    }
    if (ok) {
        kz_ranks_gather(ranks, all, (size_t)share * sizeof *all);
        kz_ranks_gather(ranks, stops, sizeof *stops);
        for (int rank = 0; rank < ranks->size; rank++)
            *stopped |= stops[rank];
        if (runs)
            memcpy(runs, all, (size_t)count * sizeof *all);
    }
    free(all);
    free(stops);
    return ok;
}

bool kz_do_clear_runs(kz_clear_runs *list, kz_ensemble_runner *runner, kz_ranks *ranks,
                      kz_stop stop, kz_error *error) {
    int count = list->count;
    kz_ranks_broadcast(ranks, &count, sizeof count);
    bool stopped = false;
    for (int first = 0, size = 0; first < count && !stopped; first += size) {
        size = (int)fmin(count - first, (double)SHARE * ranks->size);
        if (!run_round(ranks->rank ? NULL : list->runs + first, size, runner, ranks, stop, &stopped,
                       error))
            return false;
    }
    list->are_done = !stopped;
    return true;
}
