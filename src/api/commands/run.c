#include "api/commands/destination.h"
#include "base/clock.h"
#include "base/path.h"
#include "scenario/save.h"
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* All but the job and its back end is rank 0's alone. */
typedef struct {
    const kz_call *call;
    bool leading;
    double start;
    kz_job job;
    kz_notes notes; /* lenient for a run that was begun earlier */
    kz_backend *backend;
    kz_destination destination;
    const kz_window_calls *window;
    kz_live *live;
    kz_job unpainted;        /* what the window was opened with, once the job is another */
    char painting[PATH_MAX]; /* the scenario with the strokes */
} launch;

static bool wants_window(const kz_call *call) {
    return kz_call_has(call, "view") || kz_call_has(call, "hold") || kz_call_has(call, "paused");
}

static bool read_scenario(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    if (call->ranks->size > 1 && wants_window(call))
        return kz_refuse(
            error,
            "the window shows one process; run it without mpirun, or use kudzu view afterwards");
    if (wants_window(call) && !(self->window = kz_call_window(call, error)))
        return false;
    /* How a resumed scenario is judged depends on what lies at the output that it names. */
    bool resume = kz_call_has(call, "resume");
    self->job.scenario =
        kz_call_scenario(call, call->operands[0], NULL, &(kz_overrides){.begun_by_0_1 = resume},
                         resume ? NULL : &call->notes, error);
    return self->job.scenario &&
           (!self->leading ||
            kz_destination_find(&self->destination, call, self->job.scenario->output.file, error));
}

static bool judge_scenario(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    self->notes = call->notes;
    struct {
        bool found, begun_by_0_1;
    } earlier = {kz_destination_earlier(&self->destination, call),
                 kz_destination_was_begun_by_0_1(&self->destination, call)};
    kz_ranks_broadcast(call->ranks, &earlier, sizeof earlier);
    self->notes.lenient = earlier.found;
    return !kz_call_has(call, "resume") ||
           kz_job_read_again(&self->job, call, earlier.begun_by_0_1, &self->notes, error);
}

static bool load(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    kz_job *job = &self->job;
    if (!kz_job_settle_seed(job, call, kz_destination_earlier(&self->destination, call), error))
        return false;
    if (job->scenario->replicates < call->ranks->size)
        kz_note(&call->notes, KZ_WARNING,
                "ranks share replicates, so %d of the %d have nothing to do",
                call->ranks->size - job->scenario->replicates, call->ranks->size);
    self->backend = kz_call_backend(call, error);
    return self->backend && kz_job_start(job, call, self->backend, &self->notes, error) &&
           kz_job_judge(job, NULL, &self->notes, error);
}

static bool match_and_show(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    const kz_job *job = &self->job;
    if (!kz_job_matches_ranks(job, call->ranks, error))
        return false;
    kz_live_options wanted = {kz_call_has(call, "paused"), call->stop};
    return !self->window ||
           (self->live = self->window->open(job->scenario, job->world, self->backend, job->run,
                                            wanted, error));
}

/* Each stage ends with all ranks agreeing, so that a bad input is reported once. */
static bool set_up(launch *self, kz_error *error) {
    kz_ranks *ranks = self->call->ranks;
    kz_destination *destination = &self->destination;
    if (!kz_ranks_agree(ranks, read_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, judge_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, load(self, error), error) ||
        !kz_ranks_agree(ranks, match_and_show(self, error), error) ||
        !kz_ranks_agree(ranks,
                        !self->leading ||
                            kz_destination_begin(destination, self->call, &self->job, error),
                        error))
        return false;
    kz_ranks_broadcast(ranks, &destination->finished, sizeof destination->finished);
    return true;
}

/* Beside the result, under a name that is free. */
static void name_painting(launch *self) {
    const char *result = self->destination.path;
    int stem = kz_stem_length(result);
    snprintf(self->painting, sizeof self->painting, "%.*s.painted.cfg", stem, result);
    for (int number = 2; access(self->painting, F_OK) == 0; number++)
        snprintf(self->painting, sizeof self->painting, "%.*s.painted-%d.cfg", stem, result,
                 number);
    kz_note(&self->call->notes, KZ_NOTE, "the strokes are kept in %s", self->painting);
}

/* Starting again makes the result, its checkpoints and its record those of the saved scenario. */
static bool take_up_painting(launch *self, kz_error *error) {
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
              kz_job_start(&self->job, self->call, self->backend, NULL, error) &&
              kz_destination_restart(&self->destination, self->call, &self->job, error);
    kz_job_free(&last);
    self->window->follow(self->live, self->job.run);
    return ok;
}

static bool simulate_job(launch *self, kz_error *error) {
    kz_destination *destination = &self->destination;
    kz_simulation plan = {.ranks = self->call->ranks,
                          .in_sight = self->live,
                          .checkpoint = destination->checkpoint,
                          .recorder = destination->recorder,
                          .resumed = destination->saved ? &destination->bookmark : NULL};
    kz_observer window = self->live ? self->window->observer(self->live) : (kz_observer){0};
    return kz_job_simulate(&self->job, self->call, plan, window, error);
}

static bool simulate(launch *self, kz_error *error) {
    kz_destination *destination = &self->destination;
    bool ok = simulate_job(self, error);
    while (ok && self->live && self->window->outcome(self->live).painted)
        ok = take_up_painting(self, error) && simulate_job(self, error);
    return self->leading ? kz_destination_end(destination, self->call, &self->job, ok, error) : ok;
}

static bool conclude(const launch *self, double loaded, kz_error *error) {
    double end = kz_seconds();
    json_t *more = json_pack("{sf}", "simulating_seconds", end - loaded);
    if (self->live) {
        kz_live_outcome shown = self->window->outcome(self->live);
        json_object_set_new(more, "frames_per_second", json_real(shown.frames_per_second));
        json_object_set_new(more, "maps_per_second", json_real(shown.maps_per_second));
    }
    return kz_call_conclude(self->call, kz_destination_result(&self->destination, error),
                            end - self->start, more, error);
}

static bool carry_out(launch *self, kz_error *error) {
    double loaded = kz_seconds();
    bool finished = self->destination.finished;
    if ((!finished && !simulate(self, error)) || (self->leading && !conclude(self, loaded, error)))
        return false;
    return finished || !self->live || !kz_call_has(self->call, "hold") ||
           self->window->hold(self->live, error);
}

static bool run(const kz_call *call, kz_error *error) {
    launch self = {call, call->ranks->rank == 0, .start = kz_seconds()};
    bool ok = set_up(&self, error) && carry_out(&self, error);
    ok = (!self.live || self.window->close(self.live, error)) && ok;
    kz_destination_free(&self.destination);
    kz_job_free(&self.job);
    kz_job_free(&self.unpainted);
    if (self.backend)
        self.backend->close(self.backend);
    return ok;
}

static const kudzu_option_help options[] = {
    {"resume", NULL, "go on from the last checkpoint, or from step 0 if there is none"},
    {"posterior", "FILE", "draw each replicate's parameters from a calibration"},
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
