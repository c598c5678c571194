#include "study/optimise/optimise.h"
#include "base/clock.h"
#include "base/path.h"
#include "cli/job.h"
#include "cli/progress.h"
#include "cli/winners.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The winners' scenarios follow these among the files, which are rank 0's alone. */
enum { TABLE, PLOT, WINNERS };

typedef struct {
    const kz_cli *cli;
    kz_job job;
    kz_backend *backend;
    kz_scenario doubled; /* with replicates for the search and for the score, to draw from */
    char (*paths)[PATH_MAX];
    int path_count;
    kz_file_stamp seen[WINNERS + KZ_MAX_BUDGETS];
    kz_temporary_file temporaries[WINNERS + KZ_MAX_BUDGETS];
    kz_progress progress;
    kz_optimum optimum;
} launch;

static bool name_files(launch *self, kz_error *error) {
    const kz_scenario *scenario = self->job.scenario;
    const char *given = kz_cli_text(self->cli, "output");
    const char *path = given ? given : scenario->output.file;
    int stem = kz_stem_length(path);
    if (given && strcmp(path + stem, ".cfg") != 0)
        return kz_refuse(error, "-o names the best plan's scenario, so end %.200s in .cfg", path);
    int winners = (int)fmax(1, (double)scenario->optimise.budgets.count);
    self->paths = kz_allocate((size_t)WINNERS + winners, sizeof *self->paths, error);
    bool ok = self->paths;
    for (int i = 0; ok && i < WINNERS + winners; i++) {
        char ending[24];
        snprintf(ending, sizeof ending, "%s", i == TABLE ? ".csv" : i == PLOT ? ".svg" : ".cfg");
        if (i >= WINNERS && winners > 1)
            snprintf(ending, sizeof ending, "-%d.cfg", i - WINNERS + 1);
        snprintf(self->paths[self->path_count++], PATH_MAX, "%.*s%s%s", stem, path,
                 given ? "" : "-best", ending);
        self->seen[i] = kz_disk_stamp(self->paths[i]);
        ok = kz_cli_may_write(self->cli, self->paths[i], error);
    }
    return ok;
}

static bool read_scenario(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    self->job.scenario = kz_cli_scenario(cli, cli->operands[0], NULL, NULL, &cli->notes, error);
    if (!self->job.scenario)
        return false;
    if (!self->job.scenario->optimise.parameters.count)
        return kz_refuse(error,
                         "%s has no `optimise`; add optimise = { parameters = ({ key = "
                         "\"treatments.[0].buffer\"; min = 0; max = \"1 km\"; }); };",
                         cli->operands[0]);
    const kz_scenario *scenario = self->job.scenario;
    const kz_priors *plan = &scenario->optimise.parameters;
    bool budgets = scenario->optimise.budgets.count && scenario->management;
    const char *budget = budgets ? kz_budget_key(scenario) : NULL;
    return kz_cli_check_varied(cli, plan->keys, plan->count, error) &&
           kz_cli_check_varied(cli, &budget, budgets, error) &&
           (cli->ranks->rank > 0 || name_files(self, error));
}

static bool load(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    kz_job *job = &self->job;
    if (!kz_job_load(job, cli, &self->backend, error))
        return false;
    if (job->scenario->xorwow)
        kz_note(&cli->notes, KZ_WARNING,
                "under xorwow, plans share no random numbers, so luck has more say in which wins; "
                "use rng = \"philox\"");
    self->doubled = *job->scenario;
    self->doubled.replicates = 2 * job->scenario->optimise.replicates;
    return kz_job_open_posterior(job, cli, &self->doubled, error) &&
           kz_job_judge(job, &job->scenario->optimise.parameters, &cli->notes, error);
}

/* A place that cannot be written to is found before the search. */
static bool begin_files(launch *self, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < self->path_count; i++)
        ok = kz_job_spare_inputs(&self->job, self->paths[i], error) &&
             kz_temporary_file_begin(&self->temporaries[i], self->paths[i], error) &&
             kz_temporary_file_check_target(&self->temporaries[i], self->seen[i], error);
    return ok;
}

static bool set_up(launch *self, kz_error *error) {
    kz_ranks *ranks = self->cli->ranks;
    if (!kz_ranks_agree(ranks, read_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, load(self, error), error) ||
        !kz_ranks_agree(ranks, kz_job_matches_ranks(&self->job, ranks, error), error))
        return false;
    kz_cli_catch_signals();
    return kz_ranks_agree(ranks, begin_files(self, error), error);
}

static bool write_files(launch *self, const kz_study *study, kz_error *error) {
    const kz_scenario *scenario = self->job.scenario;
    for (int i = 0; i < WINNERS; i++) {
        FILE *file = fopen(self->temporaries[i].path, "w");
        if (file)
            (i == TABLE ? kz_write_tried_plans
                        : kz_draw_outcome_against_cost)(scenario, &self->optimum, file);
        if (!kz_close_written(file, self->paths[i], error))
            return false;
    }
    for (int i = 0; i < self->optimum.winner_count; i++)
        if (!kz_write_winner(study, &self->job.posterior, &self->optimum, i,
                             &self->temporaries[WINNERS + i], error))
            return false;
    bool ok = true;
    for (int i = 0; i < self->path_count; i++)
        ok = kz_temporary_file_commit(&self->temporaries[i], error) && ok;
    return ok;
}

static void show_progress(void *listener, int done, int runs) {
    kz_progress *progress = listener;
    kz_progress_count(progress, done, runs);
    if (done < runs)
        return;
    kz_progress_end(progress);
    *progress = (kz_progress){0};
}

static bool carry_out(launch *self, double start, kz_error *error) {
    const kz_cli *cli = self->cli;
    const kz_job *job = &self->job;
    bool leading = cli->ranks->rank == 0;
    kz_study study = {job->scenario,
                      job->world,
                      self->backend,
                      cli->ranks,
                      &cli->notes,
                      {kz_cli_was_signalled, NULL},
                      leading && !cli->quiet && isatty(STDERR_FILENO) ? show_progress : NULL,
                      .listener = &self->progress};
    kz_cli_interrupt_on_signal(self->backend);
    bool ok = kz_optimise(&study, job->posterior.file ? &job->posterior.draws : NULL,
                          &self->optimum, error);
    kz_cli_interrupt_on_signal(NULL);
    kz_progress_end(&self->progress);
    if (study.stopped_early)
        kz_note(&cli->notes, KZ_WARNING, "stopped before the search ended, so nothing was written");
    if (!ok || !leading || study.stopped_early)
        return ok;
    if (!write_files(self, &study, error))
        return false;
    kz_search_outcome outcome = {.scenario = job->scenario,
                                 .optimum = &self->optimum,
                                 .table = self->paths[TABLE],
                                 .plot = self->paths[PLOT],
                                 .winners = self->paths + WINNERS,
                                 .seconds = kz_seconds() - start};
    return kz_print_winners(cli, &outcome, error);
}

static bool optimise(const kz_cli *cli, kz_error *error) {
    double start = kz_seconds();
    launch self = {.cli = cli};
    bool ok = set_up(&self, error) && carry_out(&self, start, error);
    for (int i = 0; i < self.path_count; i++)
        kz_temporary_file_free(&self.temporaries[i]);
    free(self.optimum.tried);
    free(self.paths);
    kz_job_free(&self.job);
    if (self.backend)
        self.backend->close(self.backend);
    return ok;
}

static const kz_flag flags[] = {
    {"posterior", "FILE", "draw each replicate's parameters from a calibration"},
    {0},
};

const kz_command kz_optimise_command = {
    .name = "optimise",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Search a plan's numbers for the least damage or area within a budget.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_SCENARIO,
    .flags = flags,
    .run = optimise,
    .on_every_rank = true,
};
