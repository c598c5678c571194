/* A forecast as the maps, series and tables of a result. */
#pragma once

#include "result/writer.h"
#include "study/forecast/output/forecast_tables.h"

/* Sets the steps, their dates and the replicates, before a writer is made for the header. */
bool kz_forecast_date_header(kz_result_header *header, const kz_forecast_result *result,
                             kz_error *error);

/* All but the layers. It leaves the writer to be finished. */
bool kz_forecast_write(kz_writer *writer, const kz_forecast_result *result, kz_error *error);
