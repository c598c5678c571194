#include "api/inputs.h"

#include "base/text.h"
#include "base/units.h"

#include <csv.h>
#include <stdio.h>
#include <stdlib.h>

struct kz_scenario_text_input {
    char *name, *text;
    kz_scenario_text_input *next;
};

static kz_scenario_text_input *find_scenario(const kz_inputs *inputs, const char *name) {
    kz_scenario_text_input *each = inputs->scenarios;
    while (each && strcmp(each->name, name) != 0)
        each = each->next;
    return each;
}

const char *kz_inputs_scenario(const kz_inputs *inputs, const char *name) {
    const kz_scenario_text_input *found = find_scenario(inputs, name);
    return found ? found->text : NULL;
}

bool kz_inputs_have(const kz_inputs *inputs, const char *name) {
    return find_scenario(inputs, name) || kz_memory_find(inputs->memory, name);
}

static void free_scenario(kz_scenario_text_input *input) {
    free(input->name);
    free(input->text);
    free(input);
}

bool kz_inputs_add_scenario(kz_inputs *inputs, const char *name, const char *text,
                            kz_error *error) {
    kz_scenario_text_input *added = kz_allocate(1, sizeof *added, error);
    if (!added)
        return false;
    if (!(added->name = kz_copy_text(name, error)) || !(added->text = kz_copy_text(text, error))) {
        free_scenario(added);
        return false;
    }
    kz_scenario_text_input **place = &inputs->scenarios;
    while (*place && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    if (*place) {
        added->next = (*place)->next;
        free_scenario(*place);
    }
    *place = added;
    return true;
}

static void free_input(kz_memory_input *input) {
    kz_result_close(input->result);
    free(input->name);
    free(input->raster.crs);
    free(input->raster.periods);
    free(input->table.text);
    free(input);
}

/* Takes over `added`, which joins the list if it is `whole`. */
static bool keep(kz_inputs *inputs, kz_memory_input *added, const char *name, bool whole,
                 kz_error *error) {
    if (!whole || !(added->name = kz_copy_text(name, error))) {
        free_input(added);
        return false;
    }
    kz_memory_input **place = &inputs->memory;
    while (*place && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    if (*place) {
        added->next = (*place)->next;
        free_input(*place);
    }
    *place = added;
    return true;
}

static bool place_raster(kz_memory_raster *raster, const kudzu_layer *layer, kz_error *error) {
    const double *bounds = layer->bounds;
    memcpy(raster->bounds, bounds, sizeof raster->bounds);
    raster->placed = bounds[0] != 0 || bounds[1] != 0 || bounds[2] != 0 || bounds[3] != 0;
    double width = bounds[2] - bounds[0];
    double height = bounds[3] - bounds[1];
    if (raster->placed && !(width > 0 && height > 0 && isfinite(width) && isfinite(height)))
        return kz_refuse(error,
                         "its bounds are %g, %g, %g, %g, but must be west, south, east, north",
                         bounds[0], bounds[1], bounds[2], bounds[3]);
    if (!layer->crs || !*layer->crs)
        return true;
    return (raster->placed || kz_refuse(error, "it has a CRS, so it needs bounds")) &&
           (raster->crs = kz_copy_text(layer->crs, error));
}

static bool date_raster(kz_memory_raster *raster, const char *const *dates, kz_error *error) {
    if (!dates)
        return true;
    raster->periods = kz_allocate((size_t)raster->bands, sizeof *raster->periods, error);
    for (int band = 0; raster->periods && band < raster->bands; band++)
        if (!dates[band] || !kz_parse_date(dates[band], NULL, &raster->periods[band]))
            return kz_refuse(error,
                             "band %d has the date \"%.40s\", but needs one such as 2020-07-31",
                             band + 1, dates[band] ? dates[band] : "");
    return raster->periods;
}

static bool describe_raster(kz_memory_raster *raster, const kudzu_layer *layer, kz_error *error) {
    if (!layer->cells || layer->rows < 1 || layer->cols < 1 || layer->bands < 0)
        return kz_refuse(error, "it needs cells, and at least one row, column and band");
    if ((unsigned)layer->type > KUDZU_UINT8)
        return kz_refuse(error, "its type must be from KUDZU_DOUBLE to KUDZU_UINT8");
    *raster = (kz_memory_raster){layer->cells, (kz_value_type)layer->type,
                                 layer->bands ? layer->bands : 1, layer->rows, .cols = layer->cols};
    return place_raster(raster, layer, error) && date_raster(raster, layer->dates, error);
}

bool kz_inputs_add_layer(kz_inputs *inputs, const char *name, const kudzu_layer *layer,
                         kz_error *error) {
    kz_memory_input *added = kz_allocate(1, sizeof *added, error);
    bool ok =
        added && keep(inputs, added, name, describe_raster(&added->raster, layer, error), error);
    if (!ok)
        kz_error_prefix(error, "%.200s", name);
    return ok;
}

static void write_row(FILE *csv, const kudzu_column *columns, int count, const size_t *row) {
    for (const kudzu_column *column = columns; column < columns + count; column++) {
        char number[KZ_NUMBER_TEXT];
        const char *text = !row ? column->heading : column->texts ? column->texts[*row] : NULL;
        if (text)
            csv_fwrite(csv, text, strlen(text));
        else if (column->numbers && !isnan(column->numbers[*row]))
            fputs(kz_number_text(column->numbers[*row], number), csv);
        fputc(column + 1 < columns + count ? ',' : '\n', csv);
    }
}

/* As text, so that one reader judges every table alike. */
static bool write_table(kz_memory_table *table, const kudzu_column *columns, int count, size_t rows,
                        kz_error *error) {
    if (count < 1)
        return kz_refuse(error, "it needs at least one column");
    for (int i = 0; i < count; i++)
        if (!columns[i].heading || (rows && !columns[i].numbers == !columns[i].texts))
            return kz_refuse(error, "column %d needs a heading, and either numbers or texts",
                             i + 1);
    FILE *csv = open_memstream(&table->text, &table->length);
    if (!csv)
        return kz_fail(error, "out of memory");
    write_row(csv, columns, count, NULL);
    for (size_t row = 0; row < rows; row++)
        write_row(csv, columns, count, &row);
    bool sound = !ferror(csv);
    return (fclose(csv) == 0 && sound) || kz_fail(error, "out of memory");
}

bool kz_inputs_add_table(kz_inputs *inputs, const char *name, const kudzu_column *columns,
                         int column_count, size_t rows, kz_error *error) {
    kz_memory_input *added = kz_allocate(1, sizeof *added, error);
    bool ok = added && keep(inputs, added, name,
                            write_table(&added->table, columns, column_count, rows, error), error);
    if (!ok)
        kz_error_prefix(error, "%.200s", name);
    return ok;
}

bool kz_inputs_add_result(kz_inputs *inputs, const char *name, const kz_result *result,
                          kz_error *error) {
    kz_memory_input *added = kz_allocate(1, sizeof *added, error);
    if (!added)
        return false;
    added->result = kz_result_reopen(result, name, error);
    return keep(inputs, added, name, added->result, error);
}

void kz_inputs_free(kz_inputs *inputs) {
    while (inputs->memory) {
        kz_memory_input *first = inputs->memory;
        inputs->memory = first->next;
        free_input(first);
    }
    while (inputs->scenarios) {
        kz_scenario_text_input *first = inputs->scenarios;
        inputs->scenarios = first->next;
        free_scenario(first);
    }
}
