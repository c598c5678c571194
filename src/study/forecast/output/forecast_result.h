/* A forecast as the maps, series and tables of a result. */
#pragma once

#include "result/writer.h"
#include "study/forecast/forecast.h"
#include "study/forecast/output/forecast_zones.h"

typedef struct {
    const kz_history *history;
    const kz_forecast *forecast;
    int replicates;
    const kz_periods *periods;
    const kz_forecast_zones *zones;
} kz_forecast_result;

/* Sets the steps, their dates and the replicates, before a writer is made for the header. */
bool kz_forecast_date_header(kz_result_header *header, const kz_forecast_result *result,
                             kz_error *error);

/* All but the layers. It leaves the writer to be finished. */
bool kz_forecast_write(kz_writer *writer, const kz_forecast_result *result, kz_error *error);
