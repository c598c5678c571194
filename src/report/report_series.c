/* A result's series, summarised over its replicates, for the page's plots. */
#include "report/outcomes.h"
#include "report/report.h"
#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_POINTS = 1001, MAX_VALUES = 1 << 25 };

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

static bool add_bands(json_t *bands, const kz_summary *summary, kz_error *error) {
    return add_point(bands, "q05", summary->q05, error) &&
           add_point(bands, "q25", summary->q25, error) &&
           add_point(bands, "median", summary->median, error) &&
           add_point(bands, "q75", summary->q75, error) &&
           add_point(bands, "q95", summary->q95, error);
}

static bool add_series(kz_result *result, const kz_result_series *series, const series_table *table,
                       json_t *list, kz_error *error) {
    size_t replicates = (size_t)result->header.replicates;
    json_t *bands = replicates > 1
                        ? json_pack("{s[] s[] s[] s[] s[]}", "q05", "q25", "median", "q75", "q95")
                        : NULL;
    json_t *entry = json_pack("{so so s[] so? so so}", "name", kz_json_text(series->name),
                              "description", kz_json_text(series->description), "mean", "bands",
                              bands, "species", kz_json_text(kz_species_of(series)), "host",
                              kz_json_text(kz_host_kind_of(series)));
    bool ok = kz_json_append(list, entry, error) && read_table(result, series, table, error);
    kz_summary summary = {0};
    for (int point = 0; ok && point < table->points; point++) {
        summary = kz_summarise(table->values + (size_t)point * replicates, replicates);
        ok = add_point(entry, "mean", summary.mean, error) &&
             (!bands || add_bands(bands, &summary, error));
    }
    return ok &&
           kz_json_extend(entry, json_pack("{so}", "ends_at_zero", kz_json_number(summary.zeros)),
                          error);
}

static bool add_all_series(kz_result *result, json_t *entry, kz_error *error) {
    int length = result->header.steps + 1;
    int affordable = MAX_VALUES / result->header.replicates + 2;
    series_table table = {.points = (int)fmin(length, fmin(MAX_POINTS, affordable))};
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

bool kz_report_series(kz_result *const *results, int count, json_t *entries, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = add_all_series(results[i], json_array_get(entries, (size_t)i), error);
    return ok;
}
