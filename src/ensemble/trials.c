#include "ensemble/trials.h"

#include "base/clock.h"
#include "ensemble/round.h"
#include "ensemble/thread_pool.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_SHARE = 1 << 16 };

struct kz_trials {
    kz_variation variation;
    kz_ranks alone, *ranks;
    kz_thread_pool *pool;
    kz_variant_run *variant_runs;
    int share; /* of each rank in a round */
    const kz_trial_list *list;
    int first;   /* of this rank's trials in the round */
    int *starts; /* of each task's trials, counted from `first`, and the end of the last */
    char *outcomes;
    kz_trial_journal *journal;
    bool replaying; /* rank 0's journal may have more outcomes */
    bool stopped;   /* it lasts, so that a stop in a list's last round stops the next list */
    atomic_bool interrupted; /* within a trial, so that this rank's share counts for nothing */
};

kz_trials *kz_trials_create(const kz_variation *variation, kz_backend *backend, kz_ranks *ranks,
                            kz_trial_journal *journal, int most, kz_error *error) {
    kz_trials *trials = kz_allocate(1, sizeof *trials, error);
    if (!trials)
        return NULL;
    *trials = (kz_trials){*variation, KZ_ALONE,           ranks ? ranks : &trials->alone,
                          .share = 1, .journal = journal, .replaying = true};
    kz_run_options options = variation->options;
    const kz_grid *grid = &variation->world->grid;
    size_t each = kz_run_bytes(variation->scenario, grid, variation->world, options);
    trials->pool = kz_thread_pool_create(backend, variation->world, each,
                                         (most - 1) / trials->ranks->size + 1, error);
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

void kz_trials_go_on_alone(kz_trials *trials, const kz_world *world) {
    trials->ranks = &trials->alone;
    trials->journal = NULL;
    trials->variation.world = world;
    for (int i = 0; i < kz_trials_workers(trials); i++)
        trials->variant_runs[i].is_set_up = false;
}

int kz_trials_workers(const kz_trials *trials) {
    return kz_thread_pool_size(trials->pool);
}

static size_t outcome_bytes(const kz_trial_list *list) {
    return list->outcome_length * list->outcome_type.size;
}

static const double *values_of(const kz_trials *trials, int index) {
    const double *values = trials->list->values;
    return values ? values + (size_t)index * (size_t)trials->variation.key_count : NULL;
}

static bool run_trial(kz_trials *trials, int worker, int place, kz_error *error) {
    const kz_trial_list *list = trials->list;
    kz_variant_run *variant_run = &trials->variant_runs[worker];
    int index = trials->first + place;
    const double *values = values_of(trials, index);
    if (!kz_variant_run_start(variant_run, &trials->variation, values, list->replicates[index],
                              error))
        return false;
    const kz_variant *variant = variant_run->variant;
    kz_trial trial = {
        index,           worker, values, variant->scenario, variant->world, variant_run->backend,
        variant_run->run};
    if (list->evaluate(list->self, &trial, trials->outcomes + (size_t)place * outcome_bytes(list),
                       error))
        return true;
    if (kz_run_interruption(variant_run->run))
        trials->interrupted = true;
    kz_variation_prefix_error(&trials->variation, values, error);
    return false;
}

static bool run_task(void *self, int worker, int task, kz_error *error) {
    kz_trials *trials = self;
    bool ok = true;
    for (int place = trials->starts[task]; ok && place < trials->starts[task + 1]; place++)
        ok = run_trial(trials, worker, place, error);
    return ok;
}

/* Trials in a row with the same values go to one worker, which then sets its run up once. Workers
 * on a GPU keep in step, and those on a CPU need several tasks each to end together. */
static bool run_share(kz_trials *trials, int count, kz_error *error) {
    bool on_cpu = kz_thread_pool_backend(trials->pool, 0)->kind == KZ_BACKEND_CPU;
    int longest = (count - 1) / kz_trials_workers(trials) / (on_cpu ? 8 : 1) + 1;
    size_t bytes = trials->list->values ? (size_t)trials->variation.key_count * sizeof(double) : 0;
    if (!(trials->starts = kz_allocate((size_t)count + 1, sizeof *trials->starts, error)))
        return false;
    int tasks = 0;
    for (int place = 0; place < count; place++) {
        int index = trials->first + place;
        if (!place || !bytes || place - trials->starts[tasks - 1] == longest ||
            memcmp(values_of(trials, index), values_of(trials, index - 1), bytes) != 0)
            trials->starts[tasks++] = place;
    }
    trials->starts[tasks] = count;
    bool ok = kz_thread_pool_work(trials->pool, tasks, run_task, trials, error);
    free(trials->starts);
    return ok;
}

/* The list's next `count` trials. */
static kz_trial_span next_span(const kz_trials *trials, const kz_trial_list *list, int count) {
    size_t done = (size_t)list->done;
    int keys = list->values ? trials->variation.key_count : 0;
    return (kz_trial_span){count,
                           keys ? list->values + done * (size_t)keys : NULL,
                           keys,
                           list->replicates + done,
                           (char *)list->outcomes + done * outcome_bytes(list),
                           list->outcome_type,
                           list->outcome_length,
                           list->words ? list->words + done : NULL};
}

/* Gives rank 0 the words of the round's first `finished` trials, of which each rank ran `share`. */
static bool gather_words(kz_ranks *ranks, kz_trial_words *words, int share, int finished,
                         kz_error *error) {
    bool ok = true;
    for (int i = share; ok && i < finished; i++) {
        int from = i / share;
        uint64_t count = words[i].count;
        ranks->broadcast(ranks->context, &count, sizeof count, from);
        if (ranks->rank != from)
            words[i] = (kz_trial_words){kz_allocate(count, sizeof(uint32_t), error), count};
        ok = kz_ranks_agree(ranks, words[i].words || !count, error);
        if (ok && count)
            ranks->broadcast(ranks->context, words[i].words, count * sizeof(uint32_t), from);
        if (ranks->rank > 0) {
            free(words[i].words);
            words[i] = (kz_trial_words){0};
        }
    }
    return ok;
}

static bool keep_outcomes(kz_trials *trials, kz_trial_list *list, const char *outcomes, int count,
                          kz_error *error) {
    kz_trial_span span = next_span(trials, list, count);
    memcpy(span.outcomes, outcomes, (size_t)count * outcome_bytes(list));
    list->done += count;
    return !trials->journal || list->repeats || kz_trial_journal_add(trials->journal, span, error);
}

static bool run_round(kz_trials *trials, kz_trial_list *list, kz_error *error) {
    kz_ranks *ranks = trials->ranks;
    int left = list->count - list->done;
    int even = (left - 1) / ranks->size + 1;
    int share = even <= trials->share + trials->share / 2 ? even : trials->share;
    size_t bytes = (size_t)share * outcome_bytes(list);
    char *outcomes = kz_allocate((size_t)ranks->size, bytes, error);
    kz_round_report *reports = kz_allocate((size_t)ranks->size, sizeof *reports, error);
    double start = kz_seconds();
    bool ok = outcomes && reports;
    if (ok) {
        int tasks = kz_round_tasks_of(ranks->rank, share, left);
        trials->first = list->done + ranks->rank * share;
        trials->outcomes = outcomes + (size_t)ranks->rank * bytes;
        ok = run_share(trials, tasks, error) || trials->interrupted;
        reports[ranks->rank] =
            (kz_round_report){.finished = trials->interrupted ? 0 : tasks,
                              .stopped = kz_stop_is_asked(list->stop) || trials->interrupted,
                              .workers = kz_trials_workers(trials),
                              .seconds = kz_seconds() - start};
    }
    ok = kz_ranks_agree(ranks, ok, error) && ok;
    if (ok) {
        kz_round_summary all = kz_round_sum_up(ranks, reports, share);
        double next = kz_round_next_share(share, trials->share, all.seconds);
        trials->share = (int)fmax(all.most_workers, fmin(next, MOST_SHARE));
        trials->stopped = all.stopped;
        kz_ranks_gather(ranks, outcomes, bytes);
        ok = (!list->words ||
              gather_words(ranks, list->words + list->done, share, all.finished, error)) &&
             keep_outcomes(trials, list, outcomes, all.finished, error);
    }
    free(outcomes);
    free(reports);
    return ok;
}

static bool replay(kz_trials *trials, kz_trial_list *list, kz_error *error) {
    kz_ranks *ranks = trials->ranks;
    bool ok = !trials->journal ||
              kz_trial_journal_replay(trials->journal, next_span(trials, list, list->count),
                                      &list->done, error);
    if (!kz_ranks_agree(ranks, ok, error))
        return false;
    kz_ranks_broadcast(ranks, &list->done, sizeof list->done);
    if (list->done)
        kz_ranks_broadcast(ranks, list->outcomes, (size_t)list->done * outcome_bytes(list));
    trials->replaying = list->done == list->count;
    return true;
}

bool kz_trials_run(kz_trials *trials, kz_trial_list *list, kz_error *error) {
    /* Between lists a study may use OpenMP, whose idle threads would spin on the workers' cores. */
    if (kz_trials_workers(trials) > 1)
        omp_pause_resource_all(omp_pause_soft);
    trials->list = list;
    list->done = 0;
    if (trials->replaying && !list->repeats && !replay(trials, list, error))
        return false;
    while (!trials->stopped && list->done < list->count) {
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
