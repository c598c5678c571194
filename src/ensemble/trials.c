#include "ensemble/trials.h"

#include "base/clock.h"
#include "ensemble/thread_pool.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Between rounds the hardware drains, but a stop has to wait for one to end. */
static const double round_seconds = 0.5;

struct kz_trials {
    kz_variation variation;
    kz_ranks alone, *ranks;
    kz_thread_pool *pool;
    kz_variant_run *variant_runs;
    int share; /* of each rank in a round */
    const kz_trial_list *list;
    int first; /* of this rank's trials in the round */
    char *outcomes;
    bool halted; /* it lasts, so that a halt in a list's last round stops the next list */
    atomic_bool interrupted; /* within a trial, so that the round counts for nothing */
};

typedef struct {
    int halted, interrupted, workers;
    double seconds;
} report;

kz_trials *kz_trials_create(const kz_variation *variation, kz_backend *backend, kz_ranks *ranks,
                            kz_run_options options, int most, kz_error *error) {
    kz_trials *trials = kz_allocate(1, sizeof *trials, error);
    if (!trials)
        return NULL;
    *trials = (kz_trials){*variation, KZ_ALONE, ranks ? ranks : &trials->alone, .share = 1};
    const kz_grid *grid = &variation->world->grid;
    size_t each = kz_run_bytes(variation->scenario, grid, variation->world, options);
    trials->pool =
        kz_thread_pool_create(backend, grid, each, (most - 1) / trials->ranks->size + 1, error);
    if (trials->pool)
        trials->variant_runs =
            kz_allocate((size_t)kz_trials_workers(trials), sizeof(kz_variant_run), error);
    if (!trials->variant_runs) {
        kz_trials_free(trials);
        return NULL;
    }
    for (int i = 0; i < kz_trials_workers(trials); i++)
        trials->variant_runs[i] =
            (kz_variant_run){kz_thread_pool_backend(trials->pool, i), .options = options};
    return trials;
}

void kz_trials_free(kz_trials *trials) {
    if (!trials)
        return;
    for (int i = 0; trials->variant_runs && i < kz_trials_workers(trials); i++)
        kz_variant_run_free(&trials->variant_runs[i]);
    kz_thread_pool_free(trials->pool);
    free(trials->variant_runs);
    free(trials);
}

int kz_trials_workers(const kz_trials *trials) {
    return kz_thread_pool_size(trials->pool);
}

static bool carry_out(void *self, int worker, int task, kz_error *error) {
    kz_trials *trials = self;
    const kz_trial_list *list = trials->list;
    kz_variant_run *variant_run = &trials->variant_runs[worker];
    int index = trials->first + task;
    const double *values =
        list->values ? list->values + (size_t)index * (size_t)trials->variation.key_count : NULL;
    if (!kz_variant_run_start(variant_run, &trials->variation, values, list->replicates[index],
                              error))
        return false;
    const kz_variant *variant = variant_run->variant;
    kz_trial trial = {
        index,           worker, values, variant->scenario, variant->world, variant_run->backend,
        variant_run->run};
    if (list->carry_out(list->self, &trial, trials->outcomes + (size_t)task * list->outcome_bytes,
                        error))
        return true;
    if (kz_run_interruption(variant_run->run))
        trials->interrupted = true;
    kz_variation_blame(&trials->variation, values, error);
    return false;
}

/* Sizes the next round by the slowest rank, and tells whether any was halted. */
static bool compare_reports(kz_trials *trials, report *reports, int share) {
    kz_ranks_gather(trials->ranks, reports, sizeof *reports);
    report all = {0};
    for (int rank = 0; rank < trials->ranks->size; rank++) {
        all.halted |= reports[rank].halted;
        all.interrupted |= reports[rank].interrupted;
        all.workers = reports[rank].workers > all.workers ? reports[rank].workers : all.workers;
        /* GCC 12 for Arm crashes on fmax here. */
        all.seconds = reports[rank].seconds > all.seconds ? reports[rank].seconds : all.seconds;
    }
    double fitting = fmin(8.0 * trials->share, share * round_seconds / all.seconds);
    trials->share = (int)fmax(all.workers, fmin(fitting, 1 << 16));
    trials->interrupted = all.interrupted;
    return all.halted || all.interrupted;
}

static bool run_round(kz_trials *trials, kz_trial_list *list, kz_error *error) {
    kz_ranks *ranks = trials->ranks;
    int left = list->count - list->done;
    int even = (left - 1) / ranks->size + 1;
    int share = even <= trials->share + trials->share / 2 ? even : trials->share;
    size_t bytes = (size_t)share * list->outcome_bytes;
    char *outcomes = kz_allocate((size_t)ranks->size, bytes, error);
    report *reports = kz_allocate((size_t)ranks->size, sizeof *reports, error);
    double start = kz_seconds();
    bool ok = outcomes && reports;
    if (ok) {
        trials->first = list->done + ranks->rank * share;
        trials->outcomes = outcomes + (size_t)ranks->rank * bytes;
        ok = kz_thread_pool_work(trials->pool,
                                 (int)fmax(0, fmin(share, list->count - trials->first)), carry_out,
                                 trials, error) ||
             trials->interrupted;
        reports[ranks->rank] = (report){kz_stop_is_asked(list->stop), trials->interrupted,
                                        kz_trials_workers(trials), kz_seconds() - start};
    }
    ok = kz_ranks_agree(ranks, ok, error) && ok;
    if (ok) {
        trials->halted = compare_reports(trials, reports, share);
        kz_ranks_gather(ranks, outcomes, bytes);
        int count = trials->interrupted ? 0 : (int)fmin(left, (double)share * ranks->size);
        memcpy((char *)list->outcomes + (size_t)list->done * list->outcome_bytes, outcomes,
               (size_t)count * list->outcome_bytes);
        list->done += count;
    }
    free(outcomes);
    free(reports);
    return ok;
}

bool kz_trials_run(kz_trials *trials, kz_trial_list *list, kz_error *error) {
    trials->list = list;
    list->done = 0;
    while (!trials->halted && list->done < list->count) {
        if (!run_round(trials, list, error))
            return false;
        if (list->progress)
            list->progress(list->self, list->done);
    }
    return true;
}

bool kz_trial_advance(const kz_trial *trial, int step, kz_series *series, kz_error *error) {
    while (kz_run_step(trial->run) < step)
        if (!kz_run_advance(trial->run, error))
            return false;
    return kz_run_series(trial->run, step, 1, series, error);
}
