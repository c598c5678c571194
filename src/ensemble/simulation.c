#include "ensemble/simulation.h"

#include "ensemble/checkpoint_folder.h"
#include "ensemble/clear_runs.h"
#include "ensemble/restore_point.h"
#include "ensemble/round.h"

#include <stdlib.h>

/* Series are fetched this often: brief to a person, and long beside a wait for a GPU. */
static const double fetch_seconds = 0.05;

/* Bounds the memory for the series of one rank's round. */
enum { ROUND_STEPS = 1 << 17 };

/* After the first replicate, `checkpoint_every` waits this many times as long as a save took. */
static const double work_per_save = 4;

typedef struct {
    const kz_simulation *plan;
    const kz_scenario *scenario;
    kz_ranks ranks;
    kz_round_report *reports;
    int done;      /* finished replicates */
    int share;     /* of each rank in this round */
    int workers;   /* replicates that every rank can run at once */
    bool observed; /* this round has one replicate for each rank, whose steps the observers see */
    bool stopped;
    bool sums_gathered;   /* rank 0 has the sums of all finished replicates */
    kz_series *series;    /* of this round's replicates */
    kz_account *accounts; /* beside them */
    size_t account_count; /* of a step */
    size_t series_room;
    kz_moment moment;
    int fetch_steps;
    double fetched_at;
    int64_t saved_position;
    double next_save_at; /* for `checkpoint_every` */
    kz_checkpoint_timer timer;
    kz_replicate_saver saver; /* of the observed replicate */
} simulation;

static size_t series_length(const simulation *self) {
    return (size_t)self->scenario->steps + 1;
}

static bool notify_observers(const simulation *self, kz_moment *moment, bool ended,
                             kz_error *error) {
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
static int64_t position_of(const simulation *self, kz_run_position mark) {
    return (int64_t)mark.replicate * self->scenario->steps + (mark.step > 0 ? mark.step : 0);
}

static bool save_is_due(const simulation *self, kz_run_position mark) {
    int every = self->scenario->output.checkpoint_every;
    return self->plan->checkpoint &&
           (kz_checkpoint_timer_is_due(&self->timer) ||
            (every && position_of(self, mark) / every > self->saved_position / every &&
             (mark.replicate == 0 || kz_seconds() >= self->next_save_at)));
}

/* A failure to save ends only a run that asked for checkpoints, and is not `stopping` anyway. */
static bool save(simulation *self, kz_run_position mark, bool stopping, kz_error *error) {
    const kz_simulation *plan = self->plan;
    /* A failure here is the result's own. */
    if (!kz_recorder_flush(plan->recorder, error) ||
        !kz_writer_drain(kz_recorder_writer(plan->recorder), error))
        return false;
    double start = kz_seconds();
    kz_error failure;
    if (kz_checkpoint_save(plan->checkpoint, plan->runner, plan->recorder, mark, &failure)) {
        kz_checkpoint_folder_remove_replicates(kz_checkpoint_path(plan->checkpoint),
                                               mark.replicate);
    } else if (self->scenario->output.checkpoint_every && !stopping) {
        *error = failure;
        return false;
    } else {
        kz_note(plan->notes, KZ_WARNING, "no checkpoint was saved: %s", failure.message);
    }
    double end = kz_seconds();
    self->saved_position = position_of(self, mark);
    self->next_save_at = end + work_per_save * (end - start);
    kz_checkpoint_timer_restart(&self->timer, start);
    return true;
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
    kz_replicate_buffer_record(self->plan->runner->replicate_buffer);
    if (!fetch_if_due(self, error) || !notify_observers(self, moment, false, error))
        return false;
    moment->stop = moment->stop || kz_stop_is_asked(self->plan->stop);
    if (moment->stop || moment->step == self->scenario->steps)
        return true;
    if (self->ranks.rank > 0 || !self->sums_gathered) {
        kz_replicate_saver_update(&self->saver, false);
        return true;
    }
    kz_run_position mark = {moment->replicate, moment->step};
    return !save_is_due(self, mark) ||
           (kz_moment_catch_up(moment, error) && save(self, mark, false, error));
}

static bool advance(simulation *self, kz_error *error) {
    self->moment.step++;
    return kz_run_advance(self->moment.run, error) && after_step(self, error);
}

/* Takes the runner's own run to the latest step of the replicate that was saved, or to step 0. */
static bool begin_observed(simulation *self, int replicate, kz_error *error) {
    kz_ensemble_runner *runner = self->plan->runner;
    const kz_run_position *resumed = self->plan->resumed;
    bool begun = resumed && resumed->replicate == replicate && resumed->step != KZ_NOT_BEGUN;
    self->saver =
        (kz_replicate_saver){self->plan->replicate_checkpoints, replicate, runner->own.run,
                             runner->replicate_buffer, .backend = runner->own.backend};
    if (!begun && replicate > 0 && !kz_runner_start(runner, replicate, error))
        return false;
    return kz_replicate_saver_begin(&self->saver, error);
}

static bool run_observed(simulation *self, kz_batch *batch, kz_error *error) {
    kz_ensemble_runner *runner = self->plan->runner;
    kz_run *run = runner->own.run;
    if (!begin_observed(self, batch->first, error))
        return false;
    kz_moment *moment = &self->moment;
    *moment = (kz_moment){run, batch->first, kz_run_step(run), .series = batch->series};
    self->fetched_at = kz_seconds();
    bool ok = after_step(self, error);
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
    batch->finished = moment->step == self->scenario->steps;
    /* Rank 0's goes into the run's checkpoint. */
    if (ok && !batch->finished && self->ranks.rank > 0)
        kz_replicate_saver_update(&self->saver, true);
    moment->accounts = batch->accounts;
    return ok && kz_moment_catch_up(moment, error) && kz_run_accounts(run, batch->accounts, error);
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
    /* A batch that is already in the sums in part is costly to cancel; only an interrupt does. */
    kz_batch batch = {self->done + rank * self->share,
                      kz_round_tasks_of(rank, self->share, self->scenario->replicates - self->done),
                      self->series + (size_t)rank * length,
                      .stop = self->share <= self->workers ? self->plan->stop : (kz_stop){0},
                      .accounts = self->accounts + (size_t)rank * length * self->account_count,
                      .checkpoints = self->plan->replicate_checkpoints};
    double start = kz_seconds();
    self->moment = (kz_moment){0};
    ok = !batch.count || (self->observed ? run_observed(self, &batch, error)
                                         : kz_runner_run(self->plan->runner, &batch, error));
    self->reports[rank] = (kz_round_report){
        .finished = batch.finished,
        .stopped = kz_stop_is_asked(self->plan->stop) || self->moment.stop,
        .save_failed = kz_replicate_checkpoints_failure(batch.checkpoints) != NULL,
        .workers = self->plan->runner->size,
        .seconds = kz_seconds() - start};
    /* Ranks often fail alike, and that is told once. */
    if (!kz_ranks_agree(&self->ranks, ok, error))
        return false;
    kz_ranks_gather(&self->ranks, self->series, length * sizeof(kz_series));
    if (self->account_count)
        kz_ranks_gather(&self->ranks, self->accounts,
                        length * self->account_count * sizeof(kz_account));
    return true;
}

static bool keep(simulation *self, int finished, kz_error *error) {
    kz_ensemble_runner *runner = self->plan->runner;
    if (self->observed && self->ranks.rank < finished)
        kz_replicate_buffer_contribute(runner->replicate_buffer);
    if (!kz_runner_keep(runner, self->done + finished, error))
        return false;
    for (int i = 0; self->plan->observer_count && i < finished; i++) {
        kz_moment moment = {i ? NULL : self->moment.run,
                            self->done + i,
                            self->scenario->steps,
                            self->series + (size_t)i * series_length(self),
                            .measured = self->scenario->steps + 1,
                            .accounts = self->accounts +
                                        (size_t)i * series_length(self) * self->account_count};
        if (!notify_observers(self, &moment, true, error))
            return false;
    }
    self->done += finished;
    self->sums_gathered = self->ranks.size == 1 || !runner->ensemble;
    return true;
}

static bool gather_sums(simulation *self, kz_error *error) {
    kz_ensemble *ensemble = self->plan->runner->ensemble;
    self->sums_gathered = self->sums_gathered || kz_ensemble_pool(ensemble, &self->ranks, error);
    return self->sums_gathered;
}

static bool save_if_wanted(simulation *self, kz_run_position mark, kz_error *error) {
    bool wanted =
        self->plan->checkpoint && self->done < self->scenario->replicates &&
        (self->stopped ? !kz_stop_is_asked(self->plan->restart) : save_is_due(self, mark));
    kz_ranks_broadcast(&self->ranks, &wanted, sizeof wanted);
    return !wanted || (gather_sums(self, error) &&
                       (!self->plan->checkpoint || save(self, mark, self->stopped, error)));
}

/* A share is a multiple of the workers, so that they all end at about the same time. */
static void plan_next_round(simulation *self, const kz_round_summary *last) {
    self->workers = last->fewest_workers;
    double step_bytes = (double)(sizeof(kz_series) + self->account_count * sizeof(kz_account));
    double most =
        (double)ROUND_STEPS * sizeof(kz_series) / step_bytes / (double)series_length(self);
    double share = fmin(most, kz_round_next_share(self->share, self->share, last->seconds));
    share = fmax(1, floor(share / self->workers)) * self->workers;
    double even = ceil((double)(self->scenario->replicates - self->done) / self->ranks.size);
    self->share = self->plan->observe_every_step ? 1 : (int)fmin(share, even);
    self->observed = self->share == 1;
}

static bool run_round(simulation *self, kz_error *error) {
    if (!run_share(self, error))
        return false;
    kz_round_summary all = kz_round_sum_up(&self->ranks, self->reports, self->share);
    const char *failure = kz_replicate_checkpoints_failure(self->plan->replicate_checkpoints);
    if (all.save_failed)
        kz_note(self->plan->notes, KZ_WARNING, "a replicate under way was not saved: %s",
                failure ? failure : "another rank cannot write beside the result");
    self->stopped = all.stopped;
    /* The checkpoint comes first, so that it does not hold what observers do about a stop. */
    bool cut_short = !all.finished && self->moment.run;
    if (!keep(self, all.finished, error) ||
        !save_if_wanted(self,
                        (kz_run_position){self->done, cut_short ? self->moment.step : KZ_NOT_BEGUN},
                        error) ||
        (cut_short && !notify_observers(self, &self->moment, true, error)))
        return false;
    plan_next_round(self, &all);
    return true;
}

/* A window may go on showing the runner's own run. */
static bool repeat_last_replicate(const simulation *self, kz_error *error) {
    kz_ensemble_runner *runner = self->plan->runner;
    if (!kz_runner_start(runner, self->scenario->replicates - 1, error))
        return false;
    bool ok = true;
    while (ok && kz_run_step(runner->own.run) < self->scenario->steps)
        ok = kz_run_advance(runner->own.run, error);
    return ok || kz_run_interruption(runner->own.run);
}

/* The clock saves nothing among them, so a run that it has saved before does so once more. */
static bool saves_before_clear_runs(const simulation *self, kz_run_position mark) {
    return save_is_due(self, mark) ||
           (self->plan->checkpoint && self->plan->checkpoint_seconds > 0 &&
            self->saved_position > 0 && self->saved_position < position_of(self, mark));
}

/* After the last replicate. A stop saves them all, and a resumed run begins this again. */
static bool weigh_clear_surveys(simulation *self, kz_error *error) {
    const kz_simulation *plan = self->plan;
    kz_clear_runs *own = plan->recorder ? kz_recorder_clear_runs(plan->recorder) : NULL;
    kz_clear_runs *list = own ? own : &(kz_clear_runs){0};
    kz_run_position mark = {self->done, KZ_NOT_BEGUN};
    bool ok =
        !own ||
        (kz_recorder_flush(plan->recorder, error) &&
         kz_list_clear_runs(list, kz_recorder_writer(plan->recorder), self->scenario, error) &&
         (!list->count || !saves_before_clear_runs(self, mark) || save(self, mark, false, error)));
    if (!kz_ranks_agree(&self->ranks, ok, error) ||
        !kz_do_clear_runs(list, plan->runner, &self->ranks, plan->stop, error))
        return false;
    if (!list->are_done)
        return !plan->checkpoint || kz_stop_is_asked(plan->restart) ||
               save(self, mark, true, error);
    return !plan->observe_every_step || !list->count || repeat_last_replicate(self, error);
}

bool kz_simulate(const kz_simulation *plan, kz_error *error) {
    simulation self = {plan,
                       plan->runner->scenario,
                       plan->ranks ? *plan->ranks : KZ_ALONE,
                       .share = 1,
                       .observed = true,
                       .sums_gathered = true,
                       .fetch_steps = 1,
                       .timer = kz_checkpoint_timer_start(plan->checkpoint_seconds)};
    self.account_count = (size_t)kz_account_count(self.scenario, plan->runner->world);
    if (plan->resumed) {
        self.done = plan->resumed->replicate;
        self.saved_position = position_of(&self, *plan->resumed);
    }
    kz_ranks_broadcast(&self.ranks, &self.done, sizeof self.done);
    self.reports = kz_allocate((size_t)self.ranks.size, sizeof *self.reports, error);
    bool ok = self.reports;
    while (ok && self.done < self.scenario->replicates && !self.stopped)
        ok = run_round(&self, error);
    ok = ok && gather_sums(&self, error) &&
         (self.done < self.scenario->replicates || !kz_has_freedom(self.scenario) ||
          weigh_clear_surveys(&self, error));
    if (plan->ranks)
        plan->ranks->agreed = self.ranks.agreed;
    free(self.reports);
    free(self.series);
    free(self.accounts);
    return ok;
}
