/* A sweep's runs and indices as CSV. Its labels are keys and names of series, which need no quotes.
 */
#include "report/csv/export_sweep.h"

#include "base/units.h"

#include <math.h>

static void put_number(FILE *file, double value) {
    char text[KZ_NUMBER_TEXT];
    fprintf(file, ",%s", isnan(value) ? "" : kz_number_text(value, text));
}

static void put_labels(FILE *file, const kz_array *axis) {
    for (size_t i = 0; i < axis->rows; i++)
        fprintf(file, ",%s", axis->texts[i]);
}

void kz_export_sweep_runs(const kz_arrays *sweep, FILE *file) {
    const kz_array *outputs = kz_arrays_find(sweep, "output");
    const kz_array *design = kz_arrays_find(sweep, "design");
    size_t replicates = kz_arrays_find(sweep, "replicate")->rows;
    fputs("point,replicate", file);
    put_labels(file, kz_arrays_find(sweep, "parameter"));
    put_labels(file, outputs);
    for (size_t run = 0; run < design->rows * replicates; run++) {
        fprintf(file, "\n%zu,%zu", run / replicates, run % replicates);
        for (size_t i = 0; i < design->cols; i++)
            put_number(file, design->numbers[run / replicates * design->cols + i]);
        for (size_t i = 0; i < outputs->rows; i++)
            put_number(file, kz_arrays_find(sweep, outputs->texts[i])->numbers[run]);
    }
    fputc('\n', file);
}

void kz_export_sweep_indices(const kz_arrays *sweep, FILE *file) {
    static const char *const columns[] = {"first_order", "first_order_q05", "first_order_q95",
                                          "total",       "total_q05",       "total_q95"};
    const kz_array *outputs = kz_arrays_find(sweep, "output");
    const kz_array *keys = kz_arrays_find(sweep, "parameter");
    fputs("output,parameter", file);
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        fprintf(file, ",%s", columns[i]);
    for (size_t row = 0; row < outputs->rows * keys->rows; row++) {
        fprintf(file, "\n%s,%s", outputs->texts[row / keys->rows], keys->texts[row % keys->rows]);
        for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
            char name[KZ_ARRAY_NAME];
            snprintf(name, sizeof name, "sensitivity_%s", columns[i]);
            put_number(file, kz_arrays_find(sweep, name)->numbers[row]);
        }
    }
    fputc('\n', file);
}
