#include "base/clock.h"
#include "base/path.h"
#include "cli/destination.h"
#include "cli/headline.h"
#include "result/warnings.h"
#include "viz/live.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    double in_all, simulating; /* seconds */
} timing;

static bool print_outcome(const kz_cli *cli, const char *path, timing took, const kz_live *live,
                          kz_error *error) {
    kz_result *result = kz_result_open(path, error);
    json_t *headline = result ? kz_headline(result, error) : NULL;
    bool ok = headline;
    if (ok)
        kz_result_warn_if_stopped(result, &cli->notes);
    if (ok && cli->json) {
        json_object_set_new(headline, "seconds", json_real(took.in_all));
        json_object_set_new(headline, "simulating_seconds", json_real(took.simulating));
        if (live) {
            kz_live_outcome shown = kz_live_result(live);
            json_object_set_new(headline, "frames_per_second", json_real(shown.frames_per_second));
            json_object_set_new(headline, "maps_per_second", json_real(shown.maps_per_second));
        }
        ok = kz_cli_print_json(json_incref(headline), error);
    } else if (ok) {
        kz_headline_print(result, headline);
        printf("took        %.2f s\n", took.in_all);
    }
    json_decref(headline);
    kz_result_close(result);
    return ok;
}

/* All but the job and its back end is rank 0's alone. */
typedef struct {
    const kz_cli *cli;
    bool leading;
    double start;
    kz_job job;
    kz_notes notes; /* lenient for a run that was begun earlier */
    kz_backend *backend;
    kz_destination destination;
    kz_live *live;
    kz_job unpainted;        /* what the window was opened with, once the job is another */
    char painting[PATH_MAX]; /* the scenario with the strokes */
} launch;

static bool wants_window(const kz_cli *cli) {
    return kz_cli_has(cli, "view") || kz_cli_has(cli, "hold") || kz_cli_has(cli, "paused");
}

static bool read_scenario(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    if (cli->ranks->size > 1 && wants_window(cli))
        return kz_refuse(
            error,
            "the window shows one process; run it without mpirun, or use kudzu view afterwards");
    /* How a resumed scenario is judged depends on what lies at the output that it names. */
    bool resume = kz_cli_has(cli, "resume");
    self->job.scenario =
        kz_cli_scenario(cli, cli->operands[0], NULL, &(kz_overrides){.begun_by_0_1 = resume},
                        resume ? NULL : &cli->notes, error);
    return self->job.scenario &&
           (!self->leading ||
            kz_destination_find(&self->destination, cli, self->job.scenario->output.file, error));
}

static bool judge_scenario(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    self->notes = cli->notes;
    struct {
        bool found, begun_by_0_1;
    } earlier = {kz_destination_earlier(&self->destination, cli),
                 kz_destination_was_begun_by_0_1(&self->destination, cli)};
    kz_ranks_broadcast(cli->ranks, &earlier, sizeof earlier);
    self->notes.lenient = earlier.found;
    return !kz_cli_has(cli, "resume") ||
           kz_job_read_again(&self->job, cli, earlier.begun_by_0_1, &self->notes, error);
}

static bool load(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    kz_job *job = &self->job;
    if (!kz_job_settle_seed(job, cli, kz_destination_earlier(&self->destination, cli), error))
        return false;
    if (job->scenario->replicates < cli->ranks->size)
        kz_note(&cli->notes, KZ_WARNING,
                "ranks share replicates, so %d of the %d have nothing to do",
                cli->ranks->size - job->scenario->replicates, cli->ranks->size);
    self->backend = kz_cli_backend(cli, error);
    return self->backend && kz_job_start(job, cli, self->backend, &self->notes, error) &&
           kz_job_judge(job, NULL, &self->notes, error);
}

static bool match_and_show(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    const kz_job *job = &self->job;
    if (!kz_job_matches_ranks(job, cli->ranks, error))
        return false;
    kz_live_options wanted = {kz_cli_has(cli, "paused"), kz_cli_signal};
    return !wants_window(cli) ||
           (self->live =
                kz_live_open(job->scenario, job->world, self->backend, job->run, wanted, error));
}

/* Each stage ends with all ranks agreeing, so that a bad input is reported once. */
static bool set_up(launch *self, kz_error *error) {
    kz_ranks *ranks = self->cli->ranks;
    kz_destination *destination = &self->destination;
    if (!kz_ranks_agree(ranks, read_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, judge_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, load(self, error), error) ||
        !kz_ranks_agree(ranks, match_and_show(self, error), error) ||
        !kz_ranks_agree(ranks,
                        !self->leading ||
                            kz_destination_begin(destination, self->cli, &self->job, error),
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
    kz_note(&self->cli->notes, KZ_NOTE, "the strokes are kept in %s", self->painting);
}

/* Starting again makes the result, its checkpoints and its record those of the saved scenario. */
static bool take_up_painting(launch *self, kz_error *error) {
    kz_job last = self->job;
    kz_runner_free(last.runner);
    last.runner = NULL;
    self->job = (kz_job){.scenario = kz_live_painted(self->live, error)};
    if (!self->unpainted.scenario) {
        name_painting(self);
        self->unpainted = last;
        last = (kz_job){0};
    }
    bool ok = self->job.scenario &&
              kz_scenario_save(self->job.scenario, "A run with the strokes painted in its window.",
                               self->painting, error) &&
              kz_job_start(&self->job, self->cli, self->backend, NULL, error) &&
              kz_destination_restart(&self->destination, &self->job, error);
    kz_job_free(&last);
    kz_live_follow(self->live, self->job.run);
    return ok;
}

static bool simulate_job(launch *self, kz_error *error) {
    kz_destination *destination = &self->destination;
    kz_simulation plan = {.ranks = self->cli->ranks,
                          .in_sight = self->live,
                          .checkpoint = destination->checkpoint,
                          .recorder = destination->recorder,
                          .resumed = destination->saved ? &destination->bookmark : NULL};
    kz_observer window = self->live ? kz_live_observer(self->live) : (kz_observer){0};
    return kz_job_simulate(&self->job, self->cli, plan, window, error);
}

static bool simulate(launch *self, kz_error *error) {
    kz_destination *destination = &self->destination;
    bool ok = simulate_job(self, error);
    while (ok && self->live && kz_live_result(self->live).painted)
        ok = take_up_painting(self, error) && simulate_job(self, error);
    if (self->live && kz_live_result(self->live).closed)
        raise(SIGINT);
    return self->leading ? kz_destination_end(destination, self->cli, &self->job, ok, error) : ok;
}

static bool carry_out(launch *self, kz_error *error) {
    double loaded = kz_seconds();
    bool finished = self->destination.finished;
    if (!finished && !simulate(self, error))
        return false;
    double end = kz_seconds();
    if (self->leading &&
        !print_outcome(self->cli, self->destination.written,
                       (timing){end - self->start, end - loaded}, self->live, error))
        return false;
    fflush(stdout);
    return finished || !kz_cli_has(self->cli, "hold") || kz_live_hold(self->live, error);
}

static bool run(const kz_cli *cli, kz_error *error) {
    launch self = {cli, cli->ranks->rank == 0, .start = kz_seconds()};
    bool ok = set_up(&self, error) && carry_out(&self, error);
    ok = kz_live_close(self.live, error) && ok;
    kz_destination_free(&self.destination);
    kz_job_free(&self.job);
    kz_job_free(&self.unpainted);
    if (self.backend)
        self.backend->close(self.backend);
    return ok;
}

static const kz_flag flags[] = {
    {"resume", NULL, "go on from the last checkpoint, or from step 0 if there is none"},
    {"posterior", "FILE", "draw each replicate's parameters from a calibration"},
    {"view", NULL, "show the run in a window"},
    {"hold", NULL, "show it, and keep the window open when the run ends"},
    {"paused", NULL, "show it, and wait at step 0"},
    {0},
};

const kz_command kz_run_command = {
    .name = "run",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Simulate a scenario, and write one HDF5 file.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_SCENARIO,
    .flags = flags,
    .run = run,
    .writes = KZ_FILE_RESULT,
    .on_every_rank = true,
};
