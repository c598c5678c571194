#include "api/commands/forecast_job.h"

#include "base/path.h"
#include "ensemble/description.h"
#include "ensemble/recorder.h"
#include "report/overlay/overlay.h"
#include "report/report.h"
#include "result/warnings.h"

#include <stdlib.h>

/* With fewer, a 90% interval has no replicate beyond either end. */
enum { LEAST_REPLICATES = 20 };

bool kz_forecast_job_name_files(kz_forecast_job *self, const char *fallback, kz_error *error) {
    const kz_call *call = self->call;
    if (call->in_memory)
        return true;
    self->seen = kz_call_stamp_output(call, fallback);
    const char *path = kz_call_output(call, fallback, error);
    if (!path)
        return false;
    if (strlen(path) + sizeof ".html" > PATH_MAX)
        return kz_refuse(error, "the name %.200s... is too long; choose another with -o", path);
    snprintf(self->path, sizeof self->path, "%s", path);
    snprintf(self->report_path, sizeof self->report_path, "%.*s.html", kz_stem_length(path), path);
    return kz_call_may_write(call, self->report_path, error) &&
           kz_check_file_kind(self->report_path, KZ_FILE_PAGE, error);
}

static bool check_memory(const kz_forecast_job *self, const kz_grid *grid, double needed,
                         kz_error *error) {
    double available = (double)self->host->bytes_free(self->host);
    return needed <= available ||
           kz_refuse(error,
                     "a forecast on %d x %d cells with %d replicates needs at least %.3g GB of "
                     "memory, and %.3g GB are free; use larger cells, a smaller area, or fewer "
                     "replicates or years",
                     grid->rows, grid->cols, self->job.scenario->replicates, needed / 1e9,
                     available / 1e9);
}

/* From the files' headers alone: the layers, the two maps of each step, and the samples' states. */
static bool check_grid(const kz_forecast_job *self, kz_error *error) {
    const kz_scenario *scenario = self->job.scenario;
    double maps = scenario->layer_count + 2 * (scenario->forecast->horizon + 1);
    double per_cell = maps * sizeof(float) + scenario->replicates / 8.0;
    kz_grid grid = {0};
    bool ok = kz_world_grid(scenario, &grid, error) &&
              check_memory(self, &grid, per_cell * (double)kz_grid_cells(&grid), error);
    kz_grid_free(&grid);
    return ok;
}

static bool tell_progress(void *listener, double done) {
    const kz_call *call = listener;
    kz_call_progress(call, (kudzu_progress){done, "fit", 0, 0});
    return !kz_stop_is_asked(call->stop);
}

static kz_forecast_options options_of(const kz_forecast_job *self) {
    const kz_scenario *scenario = self->job.scenario;
    return (kz_forecast_options){.seed = scenario->seed,
                                 .replicates = scenario->replicates,
                                 .zones = self->zones.count ? self->zones.cells : NULL,
                                 .zone_count = self->zones.count,
                                 .carry_on = tell_progress,
                                 .listener = (void *)self->call};
}

static bool open_host(kz_forecast_job *self, kz_error *error) {
    char why[256] = "";
    self->host = kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CPU}, why, sizeof why);
    return self->host || kz_fail(error, "%s", why);
}

bool kz_forecast_job_load(kz_forecast_job *self, kz_error *error) {
    const kz_notes *notes = &self->call->notes;
    kz_job *job = &self->job;
    if (job->scenario->replicates < LEAST_REPLICATES)
        return kz_refuse(error,
                         "replicates is %d, but 90%% intervals need at least %d; give "
                         "--replicates %d",
                         job->scenario->replicates, LEAST_REPLICATES, KZ_USUAL_FORECAST_REPLICATES);
    if (!open_host(self, error) || !check_grid(self, error) ||
        !(job->world = kz_world_load(job->scenario, notes, error)))
        return false;
    kz_inputs_pass_on_warnings(job->world->files, job->world->file_count, notes);
    if (!kz_history_load(&self->loaded, job->scenario, job->world, notes, error) ||
        !kz_forecast_zones_find(&self->zones, job->scenario, job->world, &self->loaded, notes,
                                error))
        return false;
    kz_forecast_options options = options_of(self);
    size_t needed =
        kz_forecast_bytes(&self->loaded.history, &options) + kz_writer_bytes(&job->world->grid);
    return check_memory(self, &job->world->grid, (double)needed, error);
}

static const char *path_or_memory(const kz_forecast_job *self) {
    return self->call->in_memory ? NULL : self->path;
}

/* A place that cannot be written to is found before the fit. */
static bool begin_files(kz_forecast_job *self, kz_error *error) {
    const kz_call *call = self->call;
    if (!call->in_memory && !(kz_job_spare_inputs(&self->job, self->path, error) &&
                              kz_job_spare_inputs(&self->job, self->report_path, error)))
        return false;
    kz_backend_options given;
    kz_call_heed_stops(call);
    self->header.steps = self->loaded.history.horizon;
    return kz_call_backend_options(call, &given, error) &&
           (self->writer =
                kz_writer_create(path_or_memory(self), &self->header, given.threads, error)) &&
           (call->in_memory ||
            (kz_temporary_file_check_target(kz_writer_temporary(self->writer), self->seen, error) &&
             kz_call_begin_temporary(call, &self->report, self->report_path, error)));
}

bool kz_forecast_job_fit(kz_forecast_job *self, kz_error *error) {
    const kz_call *call = self->call;
    if (!begin_files(self, error))
        return false;
    kz_note(&call->notes, KZ_NOTE, "fitting %s", self->loaded.description);
    kz_forecast_options options = options_of(self);
    tell_progress(options.listener, 0);
    if (!kz_forecast_make(&self->forecast, &self->loaded.history, &options, error))
        return self->forecast.stopped;
    self->forecast.stopped = !tell_progress(options.listener, 1);
    return true;
}

static bool write_result(kz_forecast_job *self, kz_error *error) {
    const kz_job *job = &self->job;
    kz_result_header *header = &self->header;
    kz_forecast_result result = {&self->loaded.history, &self->forecast, job->scenario->replicates,
                                 &self->loaded.periods, &self->zones};
    return kz_describe_run(header, job->scenario, job->world, self->host, error) &&
           kz_forecast_date_header(header, &result, error) &&
           (header->warnings = kz_call_warning_lines(self->call, error)) &&
           kz_forecast_write(self->writer, &result, error) &&
           kz_write_layers(self->writer, job->scenario, job->world, error) &&
           kz_writer_finish(self->writer, header->steps, header->replicates, error);
}

kz_result *kz_forecast_job_write(kz_forecast_job *self, kz_error *error) {
    kz_result *result = write_result(self, error)
                            ? kz_writer_result(self->writer, path_or_memory(self), error)
                            : NULL;
    kz_report_words words = {.overlay = &(kz_overlay_options){.notes = &self->call->notes}};
    if (!result || self->call->in_memory || kz_report(&result, 1, &words, &self->report, error))
        return result;
    kz_error_prefix(error, "%s was written, but not its report", self->path);
    kz_result_close(result);
    return NULL;
}

void kz_forecast_job_free(kz_forecast_job *self) {
    kz_forecast_free(&self->forecast);
    kz_writer_free(self->writer);
    kz_result_header_free(&self->header);
    kz_temporary_file_free(&self->report);
    kz_forecast_zones_free(&self->zones);
    kz_loaded_history_free(&self->loaded);
    kz_job_free(&self->job);
    if (self->host)
        self->host->close(self->host);
}
