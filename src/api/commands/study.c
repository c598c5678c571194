#include "api/commands/study.h"

#include "api/job.h"
#include "base/clock.h"
#include "base/path.h"
#include "ensemble/description.h"
#include <stdlib.h>
#include <unistd.h>

/* The files are rank 0's alone. */
typedef struct {
    const kz_call *call;
    const kz_study_command *command;
    kz_job job;
    kz_backend *backend;
    char *fallback, *table_paths[KZ_STUDY_TABLES];
    const char *path;
    kz_file_stamp seen;
    kz_result_header header;
    kz_writer *writer;
    kz_temporary_file tables[KZ_STUDY_TABLES];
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
    const kz_call *call = self->call;
    self->fallback = with_ending(self->job.scenario->output.file, self->command->ending, error);
    self->seen = kz_call_stamp_output(call, self->fallback);
    self->path = self->fallback ? kz_call_output(call, self->fallback, error) : NULL;
    bool ok = self->path;
    for (int i = 0; ok && i < KZ_STUDY_TABLES && self->command->tables[i].ending; i++) {
        char *path = self->table_paths[i] =
            with_ending(self->path, self->command->tables[i].ending, error);
        ok = path && kz_call_may_write(call, path, error);
    }
    return ok;
}

static bool read_scenario(launch *self, kz_error *error) {
    const kz_call *call = self->call;
    const char *name = call->command->help.name;
    self->job.scenario = kz_call_scenario(call, call->operands[0], NULL, NULL, &call->notes, error);
    if (!self->job.scenario)
        return false;
    const kz_priors *priors = self->command->priors_of(self->job.scenario);
    if (!priors->count)
        return kz_refuse(error,
                         "%s has no `%s`; add %s = { parameters = ({ key = "
                         "\"population.fecundity\"; min = 1; max = 5; }); };",
                         call->operands[0], name, name);
    return kz_scenario_has_no_posterior(self->job.scenario, name, error) &&
           kz_call_check_varied(call, priors->keys, priors->count, error) &&
           (call->ranks->rank > 0 || call->in_memory || name_files(self, error));
}

static bool load(launch *self, kz_error *error) {
    kz_job *job = &self->job;
    return kz_job_load(job, self->call, (kz_run_options){0}, &self->backend, error) &&
           kz_job_judge(job, self->command->priors_of(job->scenario), &self->call->notes, error);
}

static bool begin_files(launch *self, kz_error *error) {
    const kz_job *job = &self->job;
    bool ok = (!self->path || kz_job_spare_inputs(job, self->path, error)) &&
              kz_describe_run(&self->header, job->scenario, job->world, self->backend, error) &&
              (self->writer = kz_writer_create(self->path, &self->header, 1, error)) &&
              (!self->path || kz_temporary_file_check_target(kz_writer_temporary(self->writer),
                                                             self->seen, error));
    for (int i = 0; ok && i < KZ_STUDY_TABLES && self->table_paths[i]; i++)
        ok = kz_job_spare_inputs(job, self->table_paths[i], error) &&
             kz_call_begin_temporary(self->call, &self->tables[i], self->table_paths[i], error);
    return ok;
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
    for (int i = 0; self->path && study->stopped_early && i < count; i++)
        diverted = diverted || access(temporaries[i]->target, F_OK) == 0;
    bool ok = kz_arrays_is_sound(study->findings, error) &&
              (self->header.warnings = kz_call_warning_lines(self->call, error)) &&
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

static bool carry_out(launch *self, double start, kz_error *error) {
    const kz_call *call = self->call;
    kz_arrays unwritten = {0};
    kz_study study = kz_job_study(&self->job, call, self->backend);
    study.findings = self->writer ? kz_writer_arrays(self->writer) : &unwritten;
    kz_stopper_watch(&call->run->stopper, self->backend);
    bool ok = self->command->carry_out(&study, error);
    kz_stopper_unwatch(&call->run->stopper);
    kz_arrays_free(&unwritten);
    call->record->stopped = study.stopped_early;
    if (!ok || !self->writer)
        return ok;
    if (study.stopped_early && !study.findings->count) {
        kz_note(&call->notes, KZ_WARNING, "stopped before there was anything to write");
        return true;
    }
    return finish_files(self, &study, error) &&
           kz_call_conclude(call, kz_writer_result(self->writer, self->path, error),
                            kz_seconds() - start, NULL, error);
}

bool kz_call_study(const kz_call *call, const kz_study_command *command, kz_error *error) {
    double start = kz_seconds();
    launch self = {call, .command = command};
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
