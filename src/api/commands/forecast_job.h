/* A forecast on its way from a scenario to its result and its report. */
#pragma once

#include "api/job.h"
#include "study/forecast/output/forecast_result.h"

#include <limits.h>

enum { KZ_USUAL_FORECAST_REPLICATES = 400 };

/* It starts with `call` alone set, and takes the steps below in their order. */
typedef struct {
    const kz_call *call;
    char path[PATH_MAX], report_path[PATH_MAX]; /* "" if the result stays in memory */
    kz_file_stamp seen;                         /* what was at `path` when it was named */
    kz_temporary_file report;
    kz_job job;
    kz_backend *host;
    kz_loaded_history loaded;
    kz_forecast_zones zones;
    kz_result_header header;
    kz_writer *writer;
    kz_forecast forecast;
} kz_forecast_job;

/* Takes -o, or else `fallback`. Refuses files that may not be written, and touches none. */
bool kz_forecast_job_name_files(kz_forecast_job *self, const char *fallback, kz_error *error);

/* Loads the files of the scenario in `job`, if there is memory for them and the fit. */
bool kz_forecast_job_load(kz_forecast_job *self, kz_error *error);

/* After a stop it gives true, and `forecast.stopped` is set. */
bool kz_forecast_job_fit(kz_forecast_job *self, kz_error *error);

/* Writes the result and then the report. The caller closes what it gives. */
kz_result *kz_forecast_job_write(kz_forecast_job *self, kz_error *error);

void kz_forecast_job_free(kz_forecast_job *self);
