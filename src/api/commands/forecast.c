#include "api/commands/forecast_job.h"
#include "api/commands/forecast_options.h"
#include "api/commands/forecast_scenario.h"
#include "base/clock.h"
#include "base/path.h"
#include "report/summary/headline.h"
#include "scenario/reader.h"

#include <stdlib.h>

typedef struct {
    kz_forecast_job work;
    kz_written_scenario written; /* for a file of records */
    double start;
} forecast_call;

/* A run has one replicate unless it says otherwise, and a forecast has many. */
static kz_scenario *read_scenario(const kz_call *call, kz_error *error) {
    const char *path = call->operands[0];
    kz_scenario *given = kz_call_scenario(call, path, NULL, NULL, &(kz_notes){0}, error);
    if (!given)
        return NULL;
    char usual[32];
    snprintf(usual, sizeof usual, "replicates=%d", KZ_USUAL_FORECAST_REPLICATES);
    kz_overrides first = {(const char *[]){usual},
                          .count = !kz_given(given->document->root, "replicates")};
    kz_scenario *scenario = NULL;
    if (given->forecast)
        scenario = kz_call_scenario(call, path, given->document->text, &first, &call->notes, error);
    else
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s has no `forecast`; add forecast = { records = \"sightings.csv\"; }; or "
                     "give kudzu forecast the records themselves",
                     path);
    kz_scenario_free(given);
    return scenario;
}

static bool begin_with_scenario(forecast_call *self, kz_error *error) {
    const kz_call *call = self->work.call;
    kz_job *job = &self->work.job;
    if (!kz_forecast_options_refuse(call, error) || !(job->scenario = read_scenario(call, error)))
        return false;
    /* Where the scenario has a run too, `output.file` is that run's. */
    const char *file = job->scenario->output.file;
    char beside_run[PATH_MAX];
    snprintf(beside_run, sizeof beside_run, "%.*s%s.nc", kz_stem_length(file), file,
             kz_has_extension(file, ".nc") ? "-forecast" : "");
    return kz_forecast_job_name_files(
        &self->work, kz_is_forecast_alone(job->scenario) ? file : beside_run, error);
}

static bool begin_with_records(forecast_call *self, kz_error *error) {
    const kz_call *call = self->work.call;
    const char *name = kz_file_name(call->operands[0]);
    char usual[PATH_MAX];
    snprintf(usual, sizeof usual, "output/%.*s.nc", kz_stem_length(name), name);
    const char *path = kz_call_has(call, "output") ? kz_call_text(call, "output") : usual;
    return kz_call_check_use(call, "scenario-only", !call->in_memory, "--output", error) &&
           kz_check_file_kind(path, KZ_FILE_RESULT, error) &&
           kz_written_scenario_name(&self->written, call, path, error) &&
           (kz_call_has(call, "scenario-only") ||
            kz_forecast_job_name_files(&self->work, usual, error)) &&
           (self->work.job.scenario = kz_written_scenario_make(&self->written, call, error));
}

static bool conclude(const forecast_call *self, kz_result *result, kz_error *error) {
    const kz_call *call = self->work.call;
    const char *scenario = self->written.text ? self->written.path : call->operands[0];
    bool is_on_disk =
        self->written.text ? !call->in_memory : !kz_inputs_have(&call->run->inputs, scenario);
    json_t *files = json_pack("{so so}", "report",
                              kz_json_text(call->in_memory ? NULL : self->work.report_path),
                              "scenario_file", kz_json_text(is_on_disk ? scenario : NULL));
    return kz_call_conclude(call, result, kz_seconds() - self->start, files, error);
}

static bool fit_and_write(forecast_call *self, kz_error *error) {
    const kz_call *call = self->work.call;
    if (!kz_forecast_job_fit(&self->work, error))
        return false;
    if (self->work.forecast.stopped) {
        call->record->stopped = true;
        kz_note(&call->notes, KZ_WARNING, "stopped before there was anything to write");
        return true;
    }
    /* First, since the result keeps its checksum. */
    if (self->written.text && !call->in_memory && !kz_written_scenario_save(&self->written, error))
        return false;
    return conclude(self, kz_forecast_job_write(&self->work, error), error);
}

static bool write_scenario_only(const forecast_call *self, kz_error *error) {
    const kz_call *call = self->work.call;
    char grid[200];
    kz_grid_describe(&self->work.job.world->grid, grid, sizeof grid);
    fprintf(call->out, "scenario    %s\ngrid        %s\nrecords     %s\n", self->written.path, grid,
            self->work.loaded.description);
    kz_call_heed_stops(call);
    return kz_written_scenario_save(&self->written, error) &&
           kz_call_summarise(call,
                             json_pack("{so so sI}", "scenario_file",
                                       kz_json_text(self->written.path), "grid",
                                       kz_json_grid(&self->work.job.world->grid), "recorded_cells",
                                       (json_int_t)self->work.loaded.recorded),
                             error);
}

static bool forecast(const kz_call *call, kz_error *error) {
    forecast_call self = {.work.call = call, .start = kz_seconds()};
    bool ok = kz_forecast_takes_scenario(call) ? begin_with_scenario(&self, error)
                                               : begin_with_records(&self, error);
    ok = ok && kz_forecast_job_load(&self.work, error) &&
         (kz_call_has(call, "scenario-only") ? write_scenario_only(&self, error)
                                             : fit_and_write(&self, error));
    if (!ok)
        kz_written_scenario_advise(&self.written, error);
    kz_forecast_job_free(&self.work);
    free(self.written.text);
    return ok;
}

const kz_command kz_forecast_command = {
    .help = {"forecast", "RECORDS|SCENARIO",
             "Fit, test and forecast an invasion from its records, with a report."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO | KZ_OPTIONS_RECORDS,
    .options = kz_forecast_option_table,
    .run = forecast,
    .writes = KZ_FILE_RESULT,
};
