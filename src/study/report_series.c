/* A result's series, summarised over its replicates, for the page's plots. */
#include "study/report.h"
#include "study/summary.h"

#include <stdlib.h>

enum { MAX_POINTS = 1001 };

typedef struct {
    int points;
    double *replicate; /* every step of one */
    double *values;    /* by point, then replicate */
} series_table;

static bool read_table(kz_result *result, const kz_result_series *series, const series_table *table,
                       kz_error *error) {
    const kz_result_header *header = &result->header;
    for (int replicate = 0; replicate < header->replicates; replicate++) {
        if (!kz_result_read_series(result, series, replicate, table->replicate, error))
            return false;
        for (int point = 0; point < table->points; point++)
            table->values[(size_t)point * (size_t)header->replicates + (size_t)replicate] =
                table->replicate[kz_report_pick(point, table->points, header->steps + 1)];
    }
    return true;
}

static bool add_point(json_t *entry, const char *key, double value, kz_error *error) {
    return kz_json_append(json_object_get(entry, key), kz_json_number(value), error);
}

static bool add_series(kz_result *result, const kz_result_series *series, const series_table *table,
                       json_t *list, kz_error *error) {
    size_t replicates = (size_t)result->header.replicates;
    json_t *entry = json_pack("{so so s[]}", "name", kz_json_text(series->name), "description",
                              kz_json_text(series->description), "mean");
    bool ok =
        kz_json_append(list, entry, error) && read_table(result, series, table, error) &&
        (replicates == 1 || kz_json_extend(entry, json_pack("{s[] s[]}", "low", "high"), error));
    for (int point = 0; ok && point < table->points; point++) {
        kz_summary summary = kz_summarise(table->values + (size_t)point * replicates, replicates);
        ok = add_point(entry, "mean", summary.mean, error) &&
             (replicates == 1 || (add_point(entry, "low", summary.low, error) &&
                                  add_point(entry, "high", summary.high, error)));
    }
    return ok;
}

bool kz_report_series(kz_result *result, json_t *entry, kz_error *error) {
    int length = result->header.steps + 1;
    series_table table = {.points = length < MAX_POINTS ? length : MAX_POINTS};
    table.replicate = kz_allocate((size_t)length, sizeof(double), error);
    table.values = kz_allocate((size_t)table.points * (size_t)result->header.replicates,
                               sizeof(double), error);
    bool ok = table.replicate && table.values &&
              kz_json_extend(entry, json_pack("{s[] s[]}", "moments", "series"), error);
    for (int point = 0; ok && point < table.points; point++)
        ok = kz_json_append(json_object_get(entry, "moments"),
                            kz_report_moment(result, kz_report_pick(point, table.points, length)),
                            error);
    for (int i = 0; ok && i < result->series_count; i++)
        ok =
            add_series(result, &result->series[i], &table, json_object_get(entry, "series"), error);
    free(table.replicate);
    free(table.values);
    return ok;
}
