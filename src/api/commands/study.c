#include "api/commands/study.h"

#include "base/clock.h"
#include "base/path.h"

#include <limits.h>

typedef struct {
    const kz_call *call;
    const kz_study_command *command;
    kz_study_job work;
    kz_scenario drawing; /* with every replicate that a run has, to draw from */
} study_call;

static bool check_scenario(void *context, kz_error *error) {
    const study_call *self = context;
    const kz_call *call = self->call;
    const kz_scenario *scenario = self->work.job.scenario;
    const char *name = call->command->help.name;
    const kz_priors *priors = self->command->priors_of(scenario);
    if (!priors->count)
        return kz_refuse(error,
                         "%s has no `%s`; add %s = { parameters = ({ key = "
                         "\"population.fecundity\"; min = 1; max = 5; }); };",
                         call->operands[0], name, name);
    return (self->command->replicates_of || kz_scenario_has_no_posterior(scenario, name, error)) &&
           kz_call_check_varied(call, priors->keys, priors->count, error);
}

static bool name_files(void *context, kz_error *error) {
    study_call *self = context;
    const char *path = kz_call_text(self->call, "output");
    const char *of_run = self->work.job.scenario->output.file;
    char fallback[PATH_MAX + 1];
    snprintf(fallback, sizeof fallback, "%.*s%s", kz_stem_length(of_run), of_run,
             self->command->ending);
    path = path ? path : fallback;
    bool ok = kz_destination_find(&self->work.destination, path, error);
    for (int i = 0; ok && i < KZ_STUDY_TABLES && self->command->tables[i].ending; i++)
        ok = kz_study_job_add_side_file(&self->work, path, kz_stem_length(path),
                                        self->command->tables[i].ending, error);
    return ok;
}

static bool check_world(void *context, kz_error *error) {
    study_call *self = context;
    kz_job *job = &self->work.job;
    if (self->command->replicates_of) {
        self->drawing = *job->scenario;
        self->drawing.replicates = self->command->replicates_of(job->scenario);
        if (!kz_job_open_posterior(job, self->call, &self->drawing, error))
            return false;
    }
    return kz_job_check_as_written(job, self->command->priors_of(job->scenario),
                                   &self->work.destination.notes, error);
}

static kz_result *write_files(study_call *self, kz_error *error) {
    kz_study_job *work = &self->work;
    bool ok = kz_arrays_is_sound(work->study.findings, error);
    for (int i = 0; ok && i < work->side_file_count; i++) {
        FILE *file = fopen(work->side_files[i].temporary.path, "w");
        if (file)
            self->command->tables[i].write(work->study.findings, file);
        ok = kz_close_written(file, work->side_files[i].path, error);
    }
    return ok ? kz_study_job_commit(work, work->side_file_count, error) : NULL;
}

static bool conclude(const study_call *self, kz_result *result, kz_error *error) {
    return kz_call_conclude(self->call, result, kz_seconds() - self->work.start, NULL, error);
}

static bool run_study(study_call *self, kz_error *error) {
    kz_study_job *work = &self->work;
    const char *path = work->destination.path;
    if (work->destination.finished)
        return !path || conclude(self, kz_result_or_study_open(path, error), error);
    kz_study *study = &work->study;
    kz_arrays unwritten = {0};
    study->findings = work->writer ? kz_writer_arrays(work->writer) : &unwritten;
    kz_study_job_start(work);
    bool ok = self->command->run(study, error);
    kz_study_job_stop(work);
    kz_arrays_free(&unwritten);
    if (!ok || !work->writer)
        return ok;
    if (study->stopped_early && !study->findings->count) {
        kz_note(&self->call->notes, KZ_WARNING, "stopped before there was anything to write");
        return true;
    }
    return conclude(self, write_files(self, error), error);
}

bool kz_call_study(const kz_call *call, const kz_study_command *command, kz_error *error) {
    study_call self = {call, command, .work = {.destination = {call, .study = command->kind}}};
    kz_study_stages stages = {check_scenario, name_files, check_world, &self, command->runs_of};
    bool ok = kz_study_job_set_up(&self.work, stages, error) && run_study(&self, error);
    kz_study_job_end(&self.work, ok && !self.work.study.stopped_early);
    return ok;
}
