#include "api/commands/destination.h"
#include "base/clock.h"
#include "base/path.h"
#include "scenario/save.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The result and the window are rank 0's alone. */
typedef struct {
    const kz_call *call;
    bool is_rank_0;
    double start;
    kz_job job;
    kz_backend *backend;
    kz_destination destination;
    kz_recorder *recorder;
    const char *written;      /* the destination's path, or where a stopped run went instead */
    kz_run_position position; /* where it was resumed */
    bool resumed;
    kz_replicate_checkpoints *replicate_checkpoints;
    const kz_window_calls *window;
    kz_live *live;
    kz_job unpainted;        /* the first job, which the window still uses after painting */
    char painting[PATH_MAX]; /* where the scenario with painted treatments is saved */
} run_call;

static bool wants_window(const kz_call *call) {
    return kz_call_has(call, "view") || kz_call_has(call, "hold") || kz_call_has(call, "paused");
}

static bool read_scenario(run_call *self, kz_error *error) {
    const kz_call *call = self->call;
    if (call->ranks->size > 1 && wants_window(call))
        return kz_refuse(
            error,
            "the window shows one process; run it without mpirun, or use kudzu view afterwards");
    if (wants_window(call) && !(self->window = kz_call_window(call, error)))
        return false;
    if (!kz_destination_read_scenario(&self->destination, &self->job, error))
        return false;
    const char *path = kz_call_text(call, "output");
    return !self->is_rank_0 || call->in_memory ||
           kz_destination_find(&self->destination, path ? path : self->job.scenario->output.file,
                               error);
}

static bool load(run_call *self, kz_error *error) {
    const kz_call *call = self->call;
    const kz_notes *notes = &self->destination.notes;
    kz_job *job = &self->job;
    if (job->scenario->replicates < call->ranks->size)
        kz_note(&call->notes, KZ_WARNING,
                "ranks share replicates, so %d of the %d have nothing to do",
                call->ranks->size - job->scenario->replicates, call->ranks->size);
    return kz_job_start(job, call, job->scenario->replicates, &self->backend, notes, error) &&
           kz_job_check_as_written(job, NULL, notes, error);
}

static bool match_and_show(run_call *self, kz_error *error) {
    const kz_call *call = self->call;
    const kz_job *job = &self->job;
    if (!kz_job_matches_ranks(job, call->ranks, error))
        return false;
    kz_live_options wanted = {kz_call_has(call, "paused"), call->stop};
    return !self->window ||
           (self->live = self->window->open(job->scenario, job->world, self->backend, job->run,
                                            wanted, error));
}

static kz_temporary_file *temporary_of(const run_call *self) {
    return kz_writer_temporary(kz_recorder_writer(self->recorder));
}

static bool restore(run_call *self, kz_error *error) {
    const kz_scenario *scenario = self->job.scenario;
    const kz_notes *notes = &self->call->notes;
    kz_checkpoint *checkpoint = self->destination.checkpoint;
    self->resumed = self->destination.saved != &self->destination.of_replicates;
    if (self->resumed && !kz_checkpoint_restore(checkpoint, self->job.runner, self->recorder,
                                                &self->position, error))
        return false;
    if (scenario->begun_by_0_1)
        kz_note(
            notes, KZ_WARNING,
            "kudzu 0.1 began this run, so it is finished with that version's grid and steps, and "
            "may differ from a fresh one. To run it afresh, use --overwrite in place of --resume");
    int step = self->position.step == KZ_NOT_BEGUN ? 0 : self->position.step;
    if (scenario->replicates > 1)
        kz_note(notes, KZ_NOTE, "resuming at step %d of replicate %d, with the seed %" PRIu64, step,
                self->position.replicate, scenario->seed);
    else
        kz_note(notes, KZ_NOTE, "resuming at step %d, with the seed %" PRIu64, step,
                scenario->seed);
    if (kz_replicate_checkpoints_exist(self->destination.path))
        kz_note(notes, KZ_NOTE, "other replicates that were under way go on from their own steps");
    return true;
}

/* Unless the run is finished, starts the recorder, and restores any checkpoint. */
static bool begin_result(run_call *self, kz_error *error) {
    kz_destination *destination = &self->destination;
    self->written = destination->path;
    if (!kz_destination_check(destination, &self->job, error))
        return false;
    if (destination->finished)
        return true;
    self->recorder = kz_job_recorder(&self->job, self->call, destination->path, error);
    return self->recorder && kz_destination_begin(destination, temporary_of(self), error) &&
           (!destination->saved || restore(self, error));
}

/* The window shows one replicate at a time, which the run's own checkpoint holds. */
static bool begin_replicate_checkpoints(run_call *self, kz_error *error) {
    const kz_call *call = self->call;
    const kz_job *job = &self->job;
    if (call->in_memory || job->scenario->replicates == 1 || self->live)
        return true;
    const char *path = kz_call_text(call, "output");
    self->replicate_checkpoints = kz_replicate_checkpoints_create(
        path ? path : job->scenario->output.file, job->scenario, job->world,
        self->destination.checkpoint_seconds, self->destination.resuming, error);
    return self->replicate_checkpoints;
}

/* Each stage ends with all ranks agreeing, so that a bad input is reported once. */
static bool set_up(run_call *self, kz_error *error) {
    kz_ranks *ranks = self->call->ranks;
    kz_destination *destination = &self->destination;
    if (!kz_ranks_agree(ranks, read_scenario(self, error), error) ||
        !kz_destination_settle_scenario(destination, &self->job, error) ||
        !kz_ranks_agree(ranks, load(self, error), error) ||
        !kz_ranks_agree(ranks, match_and_show(self, error), error) ||
        !kz_ranks_agree(ranks, !self->is_rank_0 || begin_result(self, error), error) ||
        !kz_ranks_agree(ranks, begin_replicate_checkpoints(self, error), error))
        return false;
    kz_ranks_broadcast(ranks, &destination->finished, sizeof destination->finished);
    return true;
}

/* Beside the result, under a name that is free. */
static void name_painting(run_call *self) {
    const char *result = self->destination.path;
    int stem = kz_stem_length(result);
    snprintf(self->painting, sizeof self->painting, "%.*s.painted.cfg", stem, result);
    for (int number = 2; access(self->painting, F_OK) == 0; number++)
        snprintf(self->painting, sizeof self->painting, "%.*s.painted-%d.cfg", stem, result,
                 number);
    kz_note(&self->call->notes, KZ_NOTE,
            "the strokes are kept in %s; give that scenario to --resume", self->painting);
}

/* Drops what was recorded and saved so far. */
static bool restart_result(run_call *self, kz_error *error) {
    kz_recorder_free(self->recorder);
    self->resumed = false;
    self->recorder = kz_job_recorder(&self->job, self->call, self->destination.path, error);
    return self->recorder && kz_destination_remove_checkpoint(&self->destination, error);
}

/* Starting again makes the result, its checkpoints and its record those of the saved scenario. */
static bool restart_with_strokes(run_call *self, kz_error *error) {
    kz_job last = self->job;
    kz_runner_free(last.runner);
    last.runner = NULL;
    self->job = (kz_job){.scenario = self->window->painted(self->live, error)};
    if (!self->unpainted.scenario) {
        name_painting(self);
        self->unpainted = last;
        last = (kz_job){0};
    }
    bool ok = self->job.scenario &&
              kz_scenario_save(self->job.scenario, "A run with the strokes painted in its window.",
                               self->painting, error) &&
              kz_job_start(&self->job, self->call, 1, &self->backend, NULL, error) &&
              restart_result(self, error);
    kz_job_free(&last);
    self->window->follow(self->live, self->job.run);
    return ok;
}

static bool was_painted(void *context) {
    const run_call *self = context;
    return self->live && self->window->outcome(self->live).painted;
}

static bool simulate_job(run_call *self, kz_error *error) {
    kz_simulation plan = {.ranks = self->call->ranks,
                          .observe_every_step = self->live,
                          .checkpoint = self->destination.checkpoint,
                          .replicate_checkpoints = self->replicate_checkpoints,
                          .checkpoint_seconds = self->destination.checkpoint_seconds,
                          .restart = {was_painted, self},
                          .recorder = self->recorder,
                          .resumed = self->resumed ? &self->position : NULL};
    kz_observer window = self->live ? self->window->observer(self->live) : (kz_observer){0};
    return kz_job_simulate(&self->job, self->call, plan, window, error);
}

static bool finish_result(run_call *self, kz_error *error) {
    const kz_destination *destination = &self->destination;
    kz_temporary_file *temporary = temporary_of(self);
    bool has_less =
        destination->old && kz_recorder_has_less(self->recorder, &destination->old->header);
    const char *reason = !destination->path || kz_recorder_is_complete(self->recorder)
                             ? NULL
                             : kz_destination_reason_to_keep(destination, has_less);
    /* It must be on the disk before the checkpoint is removed. */
    temporary->durable = temporary->durable || kz_destination_has_checkpoint(destination);
    char *warnings = kz_call_warning_lines(self->call, error);
    kz_recorder_keep_warnings(self->recorder, warnings);
    if (!warnings || (reason && !kz_temporary_files_retarget(&temporary, 1, "stopped", error)) ||
        !kz_recorder_finish(self->recorder, self->job.runner, error))
        return false;
    if (reason) {
        kz_note(&self->call->notes, KZ_WARNING, "%s %s, and was left as it is", destination->path,
                reason);
        self->written = temporary->target;
    }
    return true;
}

static bool simulate(run_call *self, kz_error *error) {
    bool ok = simulate_job(self, error);
    while (ok && was_painted(self))
        ok = restart_with_strokes(self, error) && simulate_job(self, error);
    if (!self->is_rank_0)
        return ok;
    ok = ok && finish_result(self, error);
    kz_destination_end(&self->destination, ok && kz_recorder_is_complete(self->recorder));
    return ok;
}

static bool conclude(const run_call *self, double loaded, kz_error *error) {
    double end = kz_seconds();
    json_t *more = json_pack("{sf}", "simulating_seconds", end - loaded);
    if (self->live) {
        kz_live_outcome shown = self->window->outcome(self->live);
        json_object_set_new(more, "frames_per_second", json_real(shown.frames_per_second));
        json_object_set_new(more, "maps_per_second", json_real(shown.maps_per_second));
    }
    kz_result *result =
        self->destination.finished
            ? kz_result_open(self->written, error)
            : kz_writer_result(kz_recorder_writer(self->recorder), self->written, error);
    return kz_call_conclude(self->call, result, end - self->start, more, error);
}

static bool simulate_and_report(run_call *self, kz_error *error) {
    double loaded = kz_seconds();
    bool finished = self->destination.finished;
    if ((!finished && !simulate(self, error)) ||
        (self->is_rank_0 && !conclude(self, loaded, error)))
        return false;
    return finished || !self->live || !kz_call_has(self->call, "hold") ||
           self->window->hold(self->live, error);
}

static bool run(const kz_call *call, kz_error *error) {
    run_call self = {call, call->ranks->rank == 0, .start = kz_seconds(),
                     .destination = {.call = call}};
    bool ok = set_up(&self, error) && simulate_and_report(&self, error);
    ok = (!self.live || self.window->close(self.live, error)) && ok;
    kz_replicate_checkpoints_free(self.replicate_checkpoints);
    kz_recorder_free(self.recorder);
    kz_destination_free(&self.destination);
    kz_job_free(&self.job);
    kz_job_free(&self.unpainted);
    if (self.backend)
        self.backend->close(self.backend);
    return ok;
}

static const kudzu_option_help options[] = {
    KZ_CHECKPOINT_OPTIONS,
    KZ_POSTERIOR_OPTION,
    {"view", NULL, "show the run in a window"},
    {"hold", NULL, "show it, and keep the window open when the run ends"},
    {"paused", NULL, "show it, and wait at step 0"},
    {0},
};

const kz_command kz_run_command = {
    .help = {"run", "SCENARIO", "Simulate a scenario, and write one HDF5 file."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = run,
    .writes = KZ_FILE_RESULT,
    .on_every_rank = true,
};
