#include "study/optimise/optimise.h"
#include "api/job.h"
#include "base/clock.h"
#include "base/path.h"
#include "ensemble/description.h"
#include "report/report.h"
#include "report/summary/winners.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The winners' scenarios follow these among the files, which are rank 0's alone. */
enum { SEARCH, TABLE, PLOT, WINNERS };
static const char *const endings[] = {"-search.h5", ".csv", "-search.html", ".cfg"};

typedef struct {
    const kz_call *call;
    kz_job job;
    kz_backend *backend;
    kz_scenario doubled; /* with replicates for the search and for the score, to draw from */
    char (*paths)[PATH_MAX];
    int path_count;
    kz_file_stamp seen[WINNERS + KZ_MAX_BUDGETS];
    kz_temporary_file temporaries[WINNERS + KZ_MAX_BUDGETS];
    kz_result_header header;
    kz_writer *writer;
    char *winners[KZ_MAX_BUDGETS]; /* as scenarios */
    kz_optimum optimum;
} launch;

static bool name_files(launch *self, kz_error *error) {
    const kz_scenario *scenario = self->job.scenario;
    const char *given = kz_call_text(self->call, "output");
    const char *path = given ? given : scenario->output.file;
    int stem = kz_stem_length(path);
    if (given && strcmp(path + stem, ".cfg") != 0)
        return kz_refuse(error, "-o names the best plan's scenario, so end %.200s in .cfg", path);
    int winners = (int)fmax(1, (double)scenario->optimise.budgets.count);
    self->paths = kz_allocate((size_t)WINNERS + winners, sizeof *self->paths, error);
    bool ok = self->paths;
    for (int i = 0; ok && i < WINNERS + winners; i++) {
        char ending[24];
        snprintf(ending, sizeof ending, "%s", endings[i < WINNERS ? i : WINNERS]);
        if (i >= WINNERS && winners > 1)
            snprintf(ending, sizeof ending, "-%d.cfg", i - WINNERS + 1);
        snprintf(self->paths[self->path_count++], PATH_MAX, "%.*s%s%s", stem, path,
                 given ? "" : "-best", ending);
        self->seen[i] = kz_disk_stamp(self->paths[i]);
        ok = kz_call_may_write(self->call, self->paths[i], error);
    }
    return ok;
}

static bool read_scenario(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    self->job.scenario = kz_call_scenario(call, call->operands[0], NULL, NULL, &call->notes, error);
    if (!self->job.scenario)
        return false;
    if (!self->job.scenario->optimise.parameters.count)
        return kz_refuse(error,
                         "%s has no `optimise`; add optimise = { parameters = ({ key = "
                         "\"treatments.[0].buffer\"; min = 0; max = \"1 km\"; }); };",
                         call->operands[0]);
    const kz_scenario *scenario = self->job.scenario;
    const kz_priors *plan = &scenario->optimise.parameters;
    bool budgets = scenario->optimise.budgets.count && scenario->management;
    const char *budget = budgets ? kz_budget_key(scenario) : NULL;
    return kz_call_check_varied(call, plan->keys, plan->count, error) &&
           kz_call_check_varied(call, &budget, budgets, error) &&
           (call->ranks->rank > 0 || call->in_memory || name_files(self, error));
}

static bool load(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    kz_job *job = &self->job;
    if (!kz_job_load(job, call, (kz_run_options){0}, &self->backend, error))
        return false;
    if (job->scenario->xorwow)
        kz_note(&call->notes, KZ_WARNING,
                "under xorwow, plans share no random numbers, so the winner is less certain; "
                "use rng = \"philox\"");
    self->doubled = *job->scenario;
    self->doubled.replicates = 2 * job->scenario->optimise.replicates;
    return kz_job_open_posterior(job, call, &self->doubled, error) &&
           kz_job_judge(job, &job->scenario->optimise.parameters, &call->notes, error);
}

/* A place that cannot be written to is found before the search. */
static bool begin_files(launch *self, kz_error *error) {
    const kz_job *job = &self->job;
    const char *path = self->paths ? self->paths[SEARCH] : NULL;
    bool ok = true;
    for (int i = 0; ok && i < self->path_count; i++)
        ok = kz_job_spare_inputs(job, self->paths[i], error);
    for (int i = TABLE; ok && i < self->path_count; i++)
        ok = kz_temporary_file_begin(&self->temporaries[i], self->paths[i], error) &&
             kz_temporary_file_check_target(&self->temporaries[i], self->seen[i], error);
    return ok && kz_describe_run(&self->header, job->scenario, job->world, self->backend, error) &&
           (self->writer = kz_writer_create(path, &self->header, 1, error)) &&
           (!path || kz_temporary_file_check_target(kz_writer_temporary(self->writer),
                                                    self->seen[SEARCH], error));
}

static bool set_up(launch *self, kz_error *error) {
    kz_ranks *ranks = self->call->ranks;
    if (!kz_ranks_agree(ranks, read_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, load(self, error), error) ||
        !kz_ranks_agree(ranks, kz_job_matches_ranks(&self->job, ranks, error), error))
        return false;
    kz_call_heed_stops(self->call);
    return kz_ranks_agree(ranks, ranks->rank > 0 || begin_files(self, error), error);
}

static kz_result *write_result(launch *self, const kz_study *study, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < self->optimum.winner_count; i++)
        ok = (self->winners[i] =
                  kz_write_winner(study, &self->job.posterior, &self->optimum, i,
                                  self->paths ? &self->temporaries[WINNERS + i] : NULL, error));
    ok = ok &&
         kz_describe_optimum(study->scenario, &self->optimum, (const char *const *)self->winners,
                             kz_writer_arrays(self->writer), error) &&
         (self->header.warnings = kz_call_warning_lines(self->call, error)) &&
         kz_writer_finish_study(self->writer, "search", false, error);
    return ok ? kz_writer_result(self->writer, self->paths ? self->paths[SEARCH] : NULL, error)
              : NULL;
}

static bool write_other_files(launch *self, kz_result *result, kz_error *error) {
    FILE *table = fopen(self->temporaries[TABLE].path, "w");
    if (table)
        kz_write_tried_plans(self->job.scenario, &self->optimum, table);
    if (!kz_close_written(table, self->paths[TABLE], error))
        return false;
    bool ok = kz_temporary_file_commit(&self->temporaries[TABLE], error);
    for (int i = WINNERS; i < self->path_count; i++)
        ok = kz_temporary_file_commit(&self->temporaries[i], error) && ok;
    return kz_report(&result, 0, 1, &self->temporaries[PLOT], error) && ok;
}

static bool summarise(const launch *self, const kz_result *result, double seconds,
                      kz_error *error) {
    FILE *out = self->call->out;
    json_t *summary = json_object();
    kz_winners_add(result, summary);
    for (int i = WINNERS; i < self->path_count; i++)
        json_object_set_new(json_array_get(json_object_get(summary, "best"), (size_t)i - WINNERS),
                            "file", kz_json_text(self->paths[i]));
    kz_winners_print(out, summary);
    if (self->paths) {
        fprintf(out, "files       %s, %s, %s\n", self->paths[TABLE], self->paths[PLOT],
                self->paths[SEARCH]);
        json_object_update_new(summary,
                               json_pack("{so so so}", "table", kz_json_text(self->paths[TABLE]),
                                         "plot", kz_json_text(self->paths[PLOT]), "file",
                                         kz_json_text(self->paths[SEARCH])));
    }
    fprintf(out, "took        %.2f s\n", seconds);
    json_object_set_new(summary, "seconds", json_real(seconds));
    return kz_call_summarise(self->call, summary, error);
}

static bool carry_out(launch *self, double start, kz_error *error) {
    const kz_call *call = self->call;
    const kz_job *job = &self->job;
    kz_study study = kz_job_study(job, call, self->backend);
    kz_stopper_watch(&call->run->stopper, self->backend);
    bool ok = kz_optimise(&study, job->posterior.file ? &job->posterior.draws : NULL,
                          &self->optimum, error);
    kz_stopper_unwatch(&call->run->stopper);
    call->record->stopped = study.stopped_early;
    if (study.stopped_early)
        kz_note(&call->notes, KZ_WARNING,
                "stopped before the search ended, so nothing was written");
    if (!ok || !self->writer || study.stopped_early)
        return ok;
    kz_result *result = call->record->result = write_result(self, &study, error);
    return result && (!self->paths || write_other_files(self, result, error)) &&
           summarise(self, result, kz_seconds() - start, error);
}

static bool optimise(const kz_call *call, kz_error *error) {
    double start = kz_seconds();
    launch self = {.call = call};
    bool ok = set_up(&self, error) && carry_out(&self, start, error);
    for (int i = 0; i < self.path_count; i++)
        kz_temporary_file_free(&self.temporaries[i]);
    for (int i = 0; i < KZ_MAX_BUDGETS; i++)
        free(self.winners[i]);
    kz_writer_free(self.writer);
    kz_result_header_free(&self.header);
    free(self.optimum.tried);
    free(self.paths);
    kz_job_free(&self.job);
    if (self.backend)
        self.backend->close(self.backend);
    return ok;
}

static const kudzu_option_help options[] = {
    {"posterior", "FILE", "draw each replicate's parameters from a calibration"},
    {0},
};

const kz_command kz_optimise_command = {
    .help = {"optimise", "SCENARIO",
             "Search a plan's numbers for the least damage or area within a budget."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = optimise,
    .on_every_rank = true,
};
