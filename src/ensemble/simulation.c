#include "ensemble/simulation.h"

#include "base/clock.h"
#include "ensemble/restore_point.h"

#include <stdlib.h>

/* Series are fetched this often: brief to a person, and long beside a wait for a GPU. */
static const double fetch_seconds = 0.05;

/* A round takes about this long, since a stop may have to wait for its end. */
static const double round_seconds = 0.4;
enum { ROUND_STEPS = 1 << 17 };

/* Replicates after the first run this many times as long as a checkpoint took before the next. */
static const double checkpoint_respite = 4;

/* What a rank tells the others after a round. */
typedef struct {
    int whole; /* of its replicates, in a row from its first */
    int halt;
    int runner_size;
    double seconds;
} report;

typedef struct {
    const kz_simulation *plan;
    const kz_scenario *scenario;
    kz_ranks ranks;
    report *reports;
    int done;  /* whole replicates */
    int share; /* of each rank in this round */
    int wave;  /* replicates that every runner can run at once */
    bool in_sight, halted;
    bool pooled;          /* rank 0 has the sums of all whole replicates */
    kz_series *series;    /* of this round's replicates */
    kz_account *accounts; /* beside them */
    size_t account_count; /* of a step */
    size_t series_room;
    kz_moment moment;
    int fetch_steps;
    double fetched_at;
    int64_t saved_position;
    double next_save_at;
} simulation;

static size_t series_length(const simulation *self) {
    return (size_t)self->scenario->steps + 1;
}

static int halt_of(const simulation *self) {
    return kz_stop_is_asked(self->plan->stop);
}

static bool show(const simulation *self, kz_moment *moment, bool ended, kz_error *error) {
    for (int i = 0; i < self->plan->observer_count; i++) {
        const kz_observer *observer = &self->plan->observers[i];
        bool (*see)(void *, kz_moment *, kz_error *) =
            ended ? observer->after_replicate : observer->after_step;
        if (see && !see(observer->self, moment, error))
            return false;
    }
    return true;
}

/* Steps are counted on through the replicates. */
static int64_t position_of(const simulation *self, kz_bookmark mark) {
    return (int64_t)mark.replicate * self->scenario->steps + (mark.step > 0 ? mark.step : 0);
}

static bool save_is_due(const simulation *self, kz_bookmark mark) {
    int every = self->scenario->output.checkpoint_every;
    return self->plan->checkpoint && every &&
           position_of(self, mark) / every > self->saved_position / every &&
           (mark.replicate == 0 || kz_seconds() >= self->next_save_at);
}

static bool save(simulation *self, kz_bookmark mark, kz_error *error) {
    const kz_simulation *plan = self->plan;
    double start = kz_seconds();
    bool ok = kz_checkpoint_save(plan->checkpoint, plan->runner, plan->recorder, mark, error);
    double end = kz_seconds();
    self->saved_position = position_of(self, mark);
    self->next_save_at = end + checkpoint_respite * (end - start);
    return ok;
}

/* Steps are queued faster than a GPU does them, so the clock alone cannot say when. */
static bool fetch_if_due(simulation *self, kz_error *error) {
    int waiting = self->moment.step + 1 - self->moment.measured;
    if (waiting < self->fetch_steps && kz_seconds() - self->fetched_at < fetch_seconds)
        return true;
    if (!kz_moment_catch_up(&self->moment, error))
        return false;
    double now = kz_seconds();
    double fitting = waiting * fetch_seconds / (now - self->fetched_at);
    self->fetch_steps = (int)fmax(1, fmin(fitting, 4.0 * self->fetch_steps));
    self->fetched_at = now;
    return true;
}

static bool after_step(simulation *self, kz_error *error) {
    kz_moment *moment = &self->moment;
    kz_member_follow(self->plan->runner->member);
    if (!fetch_if_due(self, error) || !show(self, moment, false, error))
        return false;
    moment->stop = moment->stop || halt_of(self);
    kz_bookmark mark = {moment->replicate, moment->step};
    if (moment->stop || moment->step == self->scenario->steps || !self->pooled ||
        !save_is_due(self, mark))
        return true;
    return kz_moment_catch_up(moment, error) && save(self, mark, error);
}

static bool advance(simulation *self, kz_error *error) {
    self->moment.step++;
    return kz_run_advance(self->moment.run, error) && after_step(self, error);
}

static bool run_in_sight(simulation *self, kz_batch *batch, kz_error *error) {
    kz_ensemble_runner *runner = self->plan->runner;
    kz_run *run = runner->own.run;
    const kz_bookmark *resumed = self->plan->resumed;
    bool begun = resumed && resumed->replicate == batch->first && resumed->step != KZ_NOT_BEGUN;
    kz_moment *moment = &self->moment;
    *moment = (kz_moment){run, batch->first, begun ? resumed->step : 0, .series = batch->series};
    self->fetched_at = kz_seconds();
    bool ok = (begun || batch->first == 0 || kz_runner_start(runner, batch->first, error)) &&
              after_step(self, error);
    kz_restore_point point = kz_restore_point_begin(runner, moment->step);
    while (ok && moment->step < self->scenario->steps && !moment->stop) {
        ok = (!self->plan->stop.asked || kz_restore_point_renew(&point, runner, moment, error)) &&
             advance(self, error);
    }
    ok = ok && kz_moment_catch_up(moment, error);
    if (!ok && kz_run_interruption(run)) {
        moment->step = kz_run_step(run);
        ok = kz_run_interruption(run) == KZ_STATE_KEPT ||
             kz_restore_point_replay(&point, runner, moment, error);
    }
    kz_restore_point_free(&point);
    batch->whole = moment->step == self->scenario->steps;
    moment->accounts = batch->accounts;
    return ok && kz_moment_catch_up(moment, error) && kz_run_accounts(run, batch->accounts, error);
}

static int share_of(const simulation *self, int rank) {
    int64_t left = self->scenario->replicates - self->done - (int64_t)rank * self->share;
    return (int)fmax(0, fmin((double)left, self->share));
}

static bool run_share(simulation *self, kz_error *error) {
    size_t length = (size_t)self->share * series_length(self);
    if (length > self->series_room) {
        free(self->series);
        self->series = kz_allocate((size_t)self->ranks.size * length, sizeof(kz_series), error);
        free(self->accounts);
        self->accounts = kz_allocate((size_t)self->ranks.size * length * self->account_count,
                                     sizeof(kz_account), error);
        self->series_room = length;
    }
    bool ok = self->series && self->accounts;
    if (!kz_ranks_agree(&self->ranks, ok, error) || !ok)
        return false;
    int rank = self->ranks.rank;
    /* A batch that is already in the sums in part is costly to call off; only an interrupt does. */
    kz_batch batch = {self->done + rank * self->share, share_of(self, rank),
                      self->series + (size_t)rank * length,
                      .stop = self->share <= self->wave ? self->plan->stop : (kz_stop){0},
                      .accounts = self->accounts + (size_t)rank * length * self->account_count};
    double start = kz_seconds();
    self->moment = (kz_moment){0};
    ok = !batch.count || (self->in_sight ? run_in_sight(self, &batch, error)
                                         : kz_runner_run(self->plan->runner, &batch, error));
    int halt = halt_of(self);
    self->reports[rank] = (report){batch.whole, halt ? halt : self->moment.stop,
                                   self->plan->runner->size, kz_seconds() - start};
    /* Ranks often fail alike, and that is told once. */
    if (!kz_ranks_agree(&self->ranks, ok, error))
        return false;
    kz_ranks_gather(&self->ranks, self->reports, sizeof *self->reports);
    kz_ranks_gather(&self->ranks, self->series, length * sizeof(kz_series));
    if (self->account_count)
        kz_ranks_gather(&self->ranks, self->accounts,
                        length * self->account_count * sizeof(kz_account));
    return true;
}

/* All reports as one, the same on every rank. */
static report sum_up(const simulation *self) {
    report all = {.runner_size = self->reports[0].runner_size};
    for (int rank = 0; rank < self->ranks.size; rank++) {
        const report *each = &self->reports[rank];
        if (all.whole == rank * self->share)
            all.whole += each->whole;
        all.halt = each->halt > all.halt ? each->halt : all.halt;
        all.runner_size = each->runner_size < all.runner_size ? each->runner_size : all.runner_size;
        all.seconds = fmax(all.seconds, each->seconds);
    }
    return all;
}

static bool keep(simulation *self, int whole, kz_error *error) {
    kz_ensemble_runner *runner = self->plan->runner;
    if (self->in_sight && self->ranks.rank < whole)
        kz_member_contribute(runner->member);
    if (!kz_runner_keep(runner, self->done + whole, error))
        return false;
    for (int i = 0; self->plan->observer_count && i < whole; i++) {
        kz_moment moment = {i ? NULL : self->moment.run,
                            self->done + i,
                            self->scenario->steps,
                            self->series + (size_t)i * series_length(self),
                            .measured = self->scenario->steps + 1,
                            .accounts = self->accounts +
                                        (size_t)i * series_length(self) * self->account_count};
        if (!show(self, &moment, true, error))
            return false;
    }
    self->done += whole;
    self->pooled = self->ranks.size == 1 || !runner->ensemble;
    return true;
}

static bool pool(simulation *self, kz_error *error) {
    kz_ensemble *ensemble = self->plan->runner->ensemble;
    self->pooled = self->pooled || kz_ensemble_pool(ensemble, &self->ranks, error);
    return self->pooled;
}

/* The result so far is worth more than its checkpoint. */
static bool save_on_stop(simulation *self, kz_bookmark mark, kz_error *error) {
    kz_recorder *recorder = self->plan->recorder;
    if (!kz_recorder_flush(recorder, error) ||
        !kz_writer_drain(kz_recorder_writer(recorder), error))
        return false;
    kz_error failure;
    if (!save(self, mark, &failure))
        kz_note(self->plan->notes, KZ_WARNING, "no checkpoint was saved: %s", failure.message);
    return true;
}

static bool save_if_wanted(simulation *self, kz_bookmark mark, int halt, kz_error *error) {
    const kz_checkpoint *checkpoint = self->plan->checkpoint;
    bool wanted =
        checkpoint && self->done < self->scenario->replicates && (halt || save_is_due(self, mark));
    kz_ranks_broadcast(&self->ranks, &wanted, sizeof wanted);
    return !wanted ||
           (pool(self, error) && (!checkpoint || (halt ? save_on_stop : save)(self, mark, error)));
}

static void plan_next_round(simulation *self, const report *last) {
    self->wave = last->runner_size;
    double waves = (double)self->share / self->wave;
    double bulk = 1 + (double)(self->account_count * sizeof(kz_account)) / sizeof(kz_series);
    double most = (double)ROUND_STEPS / bulk / (double)series_length(self) / self->wave;
    waves = floor(fmin(most, waves * fmin(8, round_seconds / last->seconds)));
    double even = ceil((double)(self->scenario->replicates - self->done) / self->ranks.size);
    self->share = self->plan->in_sight ? 1 : (int)fmin(fmax(1, waves) * self->wave, even);
    self->in_sight = self->share == 1;
}

static bool run_round(simulation *self, kz_error *error) {
    if (!run_share(self, error))
        return false;
    report all = sum_up(self);
    /* The checkpoint comes first, so that it does not hold what observers do about a stop. */
    bool cut_short = !all.whole && self->moment.run;
    if (!keep(self, all.whole, error) ||
        !save_if_wanted(self,
                        (kz_bookmark){self->done, cut_short ? self->moment.step : KZ_NOT_BEGUN},
                        all.halt, error) ||
        (cut_short && !show(self, &self->moment, true, error)))
        return false;
    self->halted = all.halt;
    plan_next_round(self, &all);
    return true;
}

bool kz_simulate(const kz_simulation *plan, kz_error *error) {
    simulation self = {plan,
                       plan->runner->scenario,
                       plan->ranks ? *plan->ranks : KZ_ALONE,
                       .share = 1,
                       .in_sight = true,
                       .pooled = true,
                       .fetch_steps = 1};
    self.account_count = (size_t)kz_account_count(self.scenario, plan->runner->world);
    if (plan->resumed) {
        self.done = plan->resumed->replicate;
        self.saved_position = position_of(&self, *plan->resumed);
    }
    kz_ranks_broadcast(&self.ranks, &self.done, sizeof self.done);
    self.reports = kz_allocate((size_t)self.ranks.size, sizeof *self.reports, error);
    bool ok = self.reports;
    while (ok && self.done < self.scenario->replicates && !self.halted)
        ok = run_round(&self, error);
    ok = ok && pool(&self, error);
    if (plan->ranks)
        plan->ranks->agreed = self.ranks.agreed;
    free(self.reports);
    free(self.series);
    free(self.accounts);
    return ok;
}
