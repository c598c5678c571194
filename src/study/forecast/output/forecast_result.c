#include "study/forecast/output/forecast_result.h"

#include "result/occupancy_posterior_file.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const verdict_names[] = {[KZ_VERDICT_BETTER] = "better",
                                            [KZ_VERDICT_NO_BETTER] = "no_better",
                                            [KZ_VERDICT_TOO_FEW_RECORDS] = "too_few_records",
                                            [KZ_VERDICT_NOT_MIXED] = "not_mixed"};

bool kz_forecast_date_header(kz_result_header *header, const kz_forecast_result *result,
                             kz_error *error) {
    const kz_history *history = result->history;
    header->steps = history->horizon;
    header->replicates = result->replicates;
    free(header->days);
    header->days = kz_allocate((size_t)header->steps + 1, sizeof *header->days, error);
    for (int step = 0; header->days && step <= header->steps; step++)
        header->days[step] = kz_first_day(&result->periods->ahead, step + 1);
    return header->days;
}

static size_t cells_of(const kz_history *history) {
    return (size_t)history->records.rows * (size_t)history->records.cols;
}

static bool write_chances(kz_writer *writer, const kz_forecast_result *result, kz_error *error) {
    static const kz_result_map present = {"probability", "chance of being present, recorded or not",
                                          KZ_FLOAT32, true};
    static const kz_result_map recorded = {"probability_recorded", "chance of a record by then",
                                           KZ_FLOAT32, true};
    const kz_forecast *forecast = result->forecast;
    bool ok = true;
    for (int step = 0; ok && step <= result->history->horizon; step++) {
        size_t start = (size_t)step * cells_of(result->history);
        ok = kz_writer_snapshot(writer, step, error) &&
             kz_writer_whole_map(writer, &present, step, forecast->probability + start, error) &&
             kz_writer_whole_map(writer, &recorded, step, forecast->probability_recorded + start,
                                 error);
    }
    return ok;
}

static bool write_first_years(kz_writer *writer, const kz_forecast_result *result,
                              kz_error *error) {
    static const kz_result_map map = {"first_recorded", "year of the first record, or 0 if none",
                                      KZ_INT16, false};
    static const kz_result_map later = {
        "recorded_later", "1 where first recorded in the incomplete period after the fit", KZ_UINT8,
        false};
    const uint8_t *recorded_later = result->history->recorded_later;
    const kz_first_records *records = &result->history->records;
    size_t cells = cells_of(result->history);
    int16_t *years = kz_allocate(cells, sizeof *years, error);
    for (size_t i = 0; years && i < cells; i++)
        if (records->inside && !records->inside[i])
            years[i] = INT16_MIN;
        else if (records->first[i] != KZ_NEVER)
            years[i] = (int16_t)kz_period_year(result->periods, records->first[i]);
    bool ok = years && kz_writer_whole_map(writer, &map, 0, years, error) &&
              (!recorded_later || kz_writer_whole_map(writer, &later, 0, recorded_later, error));
    free(years);
    return ok;
}

static const char *counted(const kz_forecast_result *result) {
    return result->history->records.regions ? "regions" : "cells";
}

static bool write_counts(kz_writer *writer, const kz_forecast_result *result, const char *name,
                         const char *meaning, const uint64_t *counts, kz_error *error) {
    kz_result_series series = {.whole = true};
    snprintf(series.name, sizeof series.name, "%s", name);
    snprintf(series.description, sizeof series.description, "%s %s", counted(result), meaning);
    return kz_writer_series(writer, &series, 0, result->replicates, result->history->horizon,
                            counts, error);
}

bool kz_forecast_write(kz_writer *writer, const kz_forecast_result *result, kz_error *error) {
    const kz_forecast *forecast = result->forecast;
    return kz_writer_attribute(writer, "kudzu_study", "forecast", error) &&
           kz_writer_attribute(writer, "verdict", forecast->verdict, error) &&
           kz_writer_attribute(writer, "verdict_kind", verdict_names[forecast->verdict_kind],
                               error) &&
           kz_writer_attribute(writer, "counted", counted(result), error) &&
           write_chances(writer, result, error) && write_first_years(writer, result, error) &&
           write_counts(writer, result, "new_cells", "first recorded since the start",
                        forecast->new_cells, error) &&
           write_counts(writer, result, "undetected_cells", "colonised and not recorded",
                        forecast->undetected_cells, error) &&
           kz_forecast_add_tables(kz_writer_arrays(writer), result, error) &&
           kz_occupancy_posterior_write(&forecast->posterior, writer, error);
}
