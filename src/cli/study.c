#include "cli/study.h"

#include "base/clock.h"
#include "base/path.h"
#include "cli/headline.h"
#include "cli/job.h"
#include "cli/progress.h"
#include "cli/warnings.h"
#include "ensemble/description.h"
#include "result/warnings.h"

#include <stdlib.h>
#include <unistd.h>

/* The files are rank 0's alone. */
typedef struct {
    const kz_cli *cli;
    const kz_study_command *command;
    kz_job job;
    kz_backend *backend;
    char *fallback, *table_paths[KZ_STUDY_TABLES];
    const char *path;
    kz_file_stamp seen;
    kz_result_header header;
    kz_writer *writer;
    kz_temporary_file tables[KZ_STUDY_TABLES];
    kz_progress progress;
} launch;

/* Replaces the extension. */
static char *with_ending(const char *path, const char *ending, kz_error *error) {
    int stem = kz_stem_length(path);
    size_t size = (size_t)stem + strlen(ending) + 1;
    char *changed = kz_allocate(size, 1, error);
    if (changed)
        snprintf(changed, size, "%.*s%s", stem, path, ending);
    return changed;
}

static bool name_files(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    self->fallback = with_ending(self->job.scenario->output.file, self->command->ending, error);
    self->seen = kz_cli_stamp_output(cli, self->fallback);
    self->path = self->fallback ? kz_cli_output(cli, self->fallback, error) : NULL;
    bool ok = self->path;
    for (int i = 0; ok && i < KZ_STUDY_TABLES && self->command->tables[i].ending; i++) {
        char *path = self->table_paths[i] =
            with_ending(self->path, self->command->tables[i].ending, error);
        ok = path && kz_cli_may_write(cli, path, error);
    }
    return ok;
}

static bool read_scenario(launch *self, kz_error *error) {
    const kz_cli *cli = self->cli;
    const char *name = cli->command->name;
    self->job.scenario = kz_cli_scenario(cli, cli->operands[0], NULL, NULL, &cli->notes, error);
    if (!self->job.scenario)
        return false;
    const kz_priors *priors = self->command->priors_of(self->job.scenario);
    if (!priors->count)
        return kz_refuse(error,
                         "%s has no `%s`; add %s = { parameters = ({ key = "
                         "\"population.fecundity\"; min = 1; max = 5; }); };",
                         cli->operands[0], name, name);
    return kz_scenario_has_no_posterior(self->job.scenario, name, error) &&
           kz_cli_check_varied(cli, priors->keys, priors->count, error) &&
           (cli->ranks->rank > 0 || name_files(self, error));
}

static bool load(launch *self, kz_error *error) {
    kz_job *job = &self->job;
    return kz_job_load(job, self->cli, &self->backend, error) &&
           kz_job_judge(job, self->command->priors_of(job->scenario), &self->cli->notes, error);
}

static bool begin_files(launch *self, kz_error *error) {
    const kz_job *job = &self->job;
    bool ok = kz_job_spare_inputs(job, self->path, error) &&
              kz_describe_run(&self->header, job->scenario, job->world, self->backend, error) &&
              (self->writer = kz_writer_create(self->path, &self->header, 1, error)) &&
              kz_temporary_file_check_target(kz_writer_temporary(self->writer), self->seen, error);
    for (int i = 0; ok && i < KZ_STUDY_TABLES && self->table_paths[i]; i++)
        ok = kz_job_spare_inputs(job, self->table_paths[i], error) &&
             kz_cli_begin_temporary(self->cli, &self->tables[i], self->table_paths[i], error);
    return ok;
}

static bool set_up(launch *self, kz_error *error) {
    kz_ranks *ranks = self->cli->ranks;
    if (!kz_ranks_agree(ranks, read_scenario(self, error), error) ||
        !kz_ranks_agree(ranks, load(self, error), error) ||
        !kz_ranks_agree(ranks, kz_job_matches_ranks(&self->job, ranks, error), error))
        return false;
    kz_cli_catch_signals();
    return kz_ranks_agree(ranks, ranks->rank > 0 || begin_files(self, error), error);
}

static void show_progress(void *listener, int done, int runs) {
    kz_progress_count(&((launch *)listener)->progress, done, runs);
}

static void tell_over_progress(void *listener, kz_severity severity, const char *message) {
    const launch *self = listener;
    kz_progress_end(&self->progress);
    kz_note(&self->cli->notes, severity, "%s", message);
}

static bool write_table(const kz_temporary_file *temporary, kz_study_table table,
                        const kz_arrays *findings, kz_error *error) {
    FILE *file = fopen(temporary->path, "w");
    if (file)
        table.write(findings, file);
    return kz_close_written(file, temporary->target, error);
}

/* What was stopped early replaces nothing. */
static bool finish_files(launch *self, const kz_study *study, kz_error *error) {
    kz_temporary_file *temporaries[1 + KZ_STUDY_TABLES] = {kz_writer_temporary(self->writer)};
    int count = 1;
    for (int i = 0; i < KZ_STUDY_TABLES && self->table_paths[i]; i++)
        temporaries[count++] = &self->tables[i];
    bool diverted = false;
    for (int i = 0; study->stopped_early && i < count; i++)
        diverted = diverted || access(temporaries[i]->target, F_OK) == 0;
    bool ok = kz_arrays_is_sound(study->findings, error) &&
              (self->header.warnings = kz_cli_warning_lines(error)) &&
              (!diverted || kz_temporary_files_divert(temporaries, count, "stopped", error));
    for (int i = 0; ok && i < KZ_STUDY_TABLES && self->table_paths[i]; i++)
        ok = write_table(&self->tables[i], self->command->tables[i], study->findings, error);
    ok = ok &&
         kz_writer_finish_study(self->writer, self->command->kind, study->stopped_early, error);
    for (int i = 1; ok && i < count; i++)
        ok = kz_temporary_file_commit(temporaries[i], error);
    self->path = diverted ? temporaries[0]->target : self->path;
    return ok;
}

static bool print_outcome(const launch *self, double seconds, kz_error *error) {
    kz_result *result = kz_result_or_study_open(self->path, error);
    json_t *headline = result ? kz_headline(result, error) : NULL;
    bool ok = headline;
    if (ok)
        kz_result_warn_if_stopped(result, &self->cli->notes);
    if (ok && self->cli->json) {
        json_object_set_new(headline, "seconds", json_real(seconds));
        ok = kz_cli_print_json(json_incref(headline), error);
    } else if (ok) {
        kz_headline_print(result, headline);
        printf("took        %.2f s\n", seconds);
    }
    json_decref(headline);
    kz_result_close(result);
    return ok;
}

static bool carry_out(launch *self, double start, kz_error *error) {
    const kz_cli *cli = self->cli;
    kz_arrays unwritten = {0};
    kz_notes notes = {.tell = tell_over_progress, .listener = self};
    bool shown = self->writer && !cli->quiet && isatty(STDERR_FILENO);
    kz_study study = {self->job.scenario,
                      self->job.world,
                      self->backend,
                      cli->ranks,
                      &notes,
                      {kz_cli_was_signalled, NULL},
                      shown ? show_progress : NULL,
                      self,
                      .findings = self->writer ? kz_writer_arrays(self->writer) : &unwritten};
    kz_cli_interrupt_on_signal(self->backend);
    bool ok = self->command->carry_out(&study, error);
    kz_cli_interrupt_on_signal(NULL);
    kz_progress_end(&self->progress);
    kz_arrays_free(&unwritten);
    if (!ok || !self->writer)
        return ok;
    if (study.stopped_early && !study.findings->count) {
        kz_note(&cli->notes, KZ_WARNING, "stopped before there was anything to write");
        return true;
    }
    return finish_files(self, &study, error) && print_outcome(self, kz_seconds() - start, error);
}

bool kz_cli_study(const kz_cli *cli, const kz_study_command *command, kz_error *error) {
    double start = kz_seconds();
    launch self = {cli, .command = command};
    bool ok = set_up(&self, error) && carry_out(&self, start, error);
    for (int i = 0; i < KZ_STUDY_TABLES; i++) {
        kz_temporary_file_free(&self.tables[i]);
        free(self.table_paths[i]);
    }
    kz_writer_free(self.writer);
    kz_result_header_free(&self.header);
    free(self.fallback);
    kz_job_free(&self.job);
    if (self.backend)
        self.backend->close(self.backend);
    return ok;
}
