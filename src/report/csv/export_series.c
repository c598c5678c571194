#include "io/temporary_file.h"
#include "report/csv/csv_fields.h"
#include "report/export.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One replicate, series after series. Each series fills one of the two arrays. */
typedef struct {
    const kz_result_series *series;
    int count;
    size_t length;
    uint64_t *counts;
    double *numbers;
} series_table;

static void write_heading(FILE *file, const series_table *table, bool dated) {
    fputs(dated ? "replicate,step,date" : "replicate,step", file);
    for (int i = 0; i < table->count; i++) {
        fputc(',', file);
        kz_csv_text(file, table->series[i].name);
    }
    fputc('\n', file);
}

static bool write_replicate(FILE *file, kz_result *result, const series_table *table, int replicate,
                            kz_error *error) {
    for (int i = 0; i < table->count; i++) {
        const kz_result_series *series = &table->series[i];
        size_t start = (size_t)i * table->length;
        if (series->whole
                ? !kz_result_read_counts(result, series, replicate, table->counts + start, error)
                : !kz_result_read_series(result, series, replicate, table->numbers + start, error))
            return false;
    }
    for (int step = 0; step <= result->header.steps; step++) {
        char date[KZ_RESULT_DATE_SIZE];
        fprintf(file, "%d,%d", replicate, step);
        if (kz_result_date(result, step, date))
            fprintf(file, ",%s", date);
        for (int i = 0; i < table->count; i++) {
            size_t at = (size_t)i * table->length + (size_t)step;
            fputc(',', file);
            if (table->series[i].whole)
                fprintf(file, "%" PRIu64, table->counts[at]);
            else
                kz_csv_number(file, table->numbers[at]);
        }
        fputc('\n', file);
    }
    return true;
}

static bool write_table(const kz_temporary_file *temporary, kz_result *result,
                        const series_table *table, kz_error *error) {
    FILE *file = fopen(temporary->path, "w");
    if (!file)
        return kz_fail(error, "cannot write %s: %s", temporary->target, strerror(errno));
    write_heading(file, table, result->header.days);
    bool ok = true;
    for (int replicate = 0; ok && replicate < result->header.replicates; replicate++)
        ok = write_replicate(file, result, table, replicate, error);
    bool failed = ferror(file);
    if ((fclose(file) != 0 || failed) && ok)
        return kz_fail(error, "cannot write %s: %s", temporary->target, strerror(errno));
    return ok;
}

bool kz_export_series(kz_result *result, const kz_result_series *series, int count,
                      kz_temporary_file *temporary, kz_error *error) {
    series_table table = {series, count, .length = (size_t)result->header.steps + 1};
    table.counts = kz_allocate(table.length * (size_t)count, sizeof(uint64_t), error);
    table.numbers = kz_allocate(table.length * (size_t)count, sizeof(double), error);
    bool ok = table.counts && table.numbers && write_table(temporary, result, &table, error) &&
              kz_temporary_file_commit(temporary, error);
    free(table.counts);
    free(table.numbers);
    return ok;
}
