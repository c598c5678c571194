#include "study/design/design.h"
#include "api/commands/study_job.h"
#include "base/clock.h"
#include "base/path.h"
#include "report/export_sites.h"

#include <limits.h>

enum { SITES, PAGE };

typedef struct {
    const kz_call *call;
    kz_study_job work;
    kz_scenario doubled; /* with replicates for the choice and for the score, to draw from */
    kz_design_problem problem;
    kz_design design;
} design_call;

static double runs_of(const kz_scenario *scenario) {
    return 2.0 * scenario->design->replicates;
}

static bool check_scenario(void *context, kz_error *error) {
    const design_call *self = context;
    const kz_design_spec *spec = self->work.job.scenario->design;
    if (!spec)
        return kz_refuse(
            error, "%s has no `design`; add design = { traps = 100; detect = 0.5; every = 1; };",
            self->call->operands[0]);
    return spec->replicates <= KZ_MAX_DESIGN_REPLICATES ||
           kz_refuse(error, "a design takes at most %d replicates, not %d",
                     KZ_MAX_DESIGN_REPLICATES, spec->replicates);
}

static bool name_files(void *context, kz_error *error) {
    design_call *self = context;
    kz_study_job *work = &self->work;
    const char *given = kz_call_text(self->call, "output");
    const char *named = given ? given : work->job.scenario->output.file;
    int length = kz_stem_length(named);
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%.*s-design.h5", length, named);
    return (!given || kz_check_sites_path(given, NULL, error)) &&
           kz_destination_find(&work->destination, path, error) &&
           kz_study_job_add_side_file(work, named, length, given ? given + length : "-sites.csv",
                                      error) &&
           kz_study_job_add_side_file(work, named, length, "-design.html", error);
}

static bool check_world(void *context, kz_error *error) {
    design_call *self = context;
    kz_study_job *work = &self->work;
    kz_job *job = &work->job;
    self->doubled = *job->scenario;
    self->doubled.replicates = 2 * job->scenario->design->replicates;
    return (!work->side_file_count ||
            kz_check_sites_path(work->side_files[SITES].path, &job->world->grid, error)) &&
           kz_job_open_posterior(job, self->call, &self->doubled, error) &&
           kz_job_check_as_written(job, NULL, &work->destination.notes, error) &&
           kz_design_problem_open(&self->problem, job->scenario, job->world, &job->posterior.start,
                                  &self->call->notes, error);
}

/* All but the page, which is drawn from the result. */
static kz_result *write_files(design_call *self, kz_error *error) {
    kz_study_job *work = &self->work;
    bool to_files = work->destination.path;
    work->header.replicates = work->job.scenario->design->replicates;
    bool ok =
        kz_write_design(work->writer, &self->design, &self->problem, work->job.scenario, error) &&
        (!to_files || kz_write_sites(kz_writer_arrays(work->writer), &work->header.grid,
                                     &work->side_files[SITES].temporary, error));
    return ok ? kz_study_job_commit(work, to_files ? PAGE : 0, error) : NULL;
}

/* A finished design may be asked for its sites in another format. */
static bool write_missing_sites(design_call *self, const kz_result *result, kz_error *error) {
    kz_side_file *sites = &self->work.side_files[SITES];
    return !self->work.destination.finished || sites->seen.inode ||
           (kz_temporary_file_begin(&sites->temporary, sites->path, error) &&
            kz_write_sites(&result->arrays, &result->header.grid, &sites->temporary, error) &&
            kz_temporary_file_commit(&sites->temporary, error));
}

static bool conclude(design_call *self, kz_result *result, kz_error *error) {
    kz_study_job *work = &self->work;
    kz_side_file *files = work->side_files;
    json_t *more = NULL;
    if (result && work->destination.path) {
        if (!write_missing_sites(self, result, error) ||
            !kz_study_job_write_page(work, &files[PAGE], result, error)) {
            kz_result_close(result);
            return false;
        }
        more = json_pack("{so so}", "sites", kz_json_text(files[SITES].path), "report",
                         kz_json_text(files[PAGE].path));
    }
    return kz_call_conclude(self->call, result, kz_seconds() - work->start, more, error);
}

static bool choose_sites(design_call *self, kz_error *error) {
    kz_study_job *work = &self->work;
    const char *path = work->destination.path;
    if (work->destination.finished)
        return !path || conclude(self, kz_result_or_study_open(path, error), error);
    kz_study_job_start(work);
    bool ok = kz_make_design(&self->design, &work->study, &self->problem, error);
    kz_study_job_stop(work);
    if (work->study.stopped_early)
        kz_note(&self->call->notes, KZ_WARNING,
                "stopped before the sites were chosen, so none were written");
    if (!ok || !work->writer || work->study.stopped_early)
        return ok;
    return conclude(self, write_files(self, error), error);
}

static bool design(const kz_call *call, kz_error *error) {
    design_call self = {call, .work = {.destination = {call, .study = "design"}}};
    kz_study_stages stages = {check_scenario, name_files, check_world, &self, runs_of};
    bool ok = kz_study_job_set_up(&self.work, stages, error) && choose_sites(&self, error);
    kz_design_free(&self.design);
    kz_design_problem_close(&self.problem);
    kz_study_job_end(&self.work, ok && !self.work.study.stopped_early);
    return ok;
}

static const kudzu_option_help options[] = {
    KZ_CHECKPOINT_OPTIONS,
    KZ_POSTERIOR_OPTION,
    {0},
};

const kz_command kz_design_command = {
    .help = {"design", "SCENARIO", "Choose the sites of traps, and write them for a GPS."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = design,
    .on_every_rank = true,
};
