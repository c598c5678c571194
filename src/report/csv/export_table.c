#include "report/csv/export_table.h"

#include "base/text.h"
#include "report/csv/csv_fields.h"
#include "report/zone_ranking.h"

#include <string.h>

typedef enum {
    LONG,    /* all arrays with the axes of the table's own */
    WIDE,    /* its own array, with a column for each label of the second axis */
    RANKING, /* of zones */
    ALONE,   /* an array that was asked for by name */
} table_layout;

typedef struct {
    const char *name;
    const char *array; /* that a result must have */
    table_layout layout;
    const char *prefixes[2]; /* that headings do without */
} table_kind;

static const table_kind KINDS[] = {
    {"posterior", "posterior", WIDE, {NULL}},
    {"parameters", "parameter_median", LONG, {"parameter_"}},
    {"scores", "score_auc", LONG, {"observation_", "score_"}},
    {"scores", "backtest_log_loss", LONG, {"backtest_"}},
    {"backtests", "backtest_log_loss", LONG, {"backtest_"}},
    {"reliability", "reliability_cells", LONG, {"reliability_"}},
    {"sensitivity", "sensitivity_total", LONG, {"sensitivity_"}},
    {"plans", "plan_value", WIDE, {"plan_"}},
    {"freedom", "freedom", LONG, {NULL}},
    {"placements", "placement_score", LONG, {"placement_"}},
    {"zones", "zone", RANKING, {NULL}},
};

enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

/* Results from before zones had names have their series alone. */
static bool has_kind(const kz_result *result, const table_kind *kind) {
    return kind->layout == RANKING ? kz_has_zones(result)
                                   : kz_arrays_find(&result->arrays, kind->array) != NULL;
}

static bool find_kind(const kz_result *result, const char *name, table_kind *found) {
    for (const table_kind *kind = KINDS; kind < KINDS + KIND_COUNT; kind++)
        if (strcmp(kind->name, name) == 0 && has_kind(result, kind)) {
            *found = *kind;
            return true;
        }
    *found = (table_kind){name, name, ALONE, {NULL}};
    return has_kind(result, found);
}

bool kz_has_table(const kz_result *result, const char *name) {
    return find_kind(result, name, &(table_kind){0});
}

static bool is_axis(const kz_array *array) {
    return strcmp(array->name, array->axes[0]) == 0;
}

static void list_name(kz_error *error, int *listed, const char *name) {
    const char *more = ", and more that `kudzu info` lists";
    size_t room = sizeof error->message - strlen(more) - 1;
    if (strstr(error->message, more))
        return;
    if (strlen(error->message) + strlen(name) + 2 < room)
        kz_append(error->message, room, "%s%s", (*listed)++ ? ", " : "", name);
    else
        kz_append(error->message, sizeof error->message, "%s", more);
}

bool kz_refuse_table(const kz_result *result, const char *name, kz_error *error) {
    kz_error_set(error, KZ_BAD_INPUT, "%.300s has no table or series \"%.100s\"; it has ",
                 result->path, name);
    int listed = 0;
    for (const table_kind *kind = KINDS; kind < KINDS + KIND_COUNT; kind++)
        if (has_kind(result, kind))
            list_name(error, &listed, kind->name);
    if (result->is_design)
        list_name(error, &listed, "sites");
    if (result->series_count)
        list_name(error, &listed, "series");
    for (int i = 0; i < result->series_count; i++)
        list_name(error, &listed, result->series[i].name);
    for (int i = 0; i < result->arrays.count; i++) {
        const kz_array *array = &result->arrays.items[i];
        table_kind kind;
        if (!is_axis(array) && find_kind(result, array->name, &kind) && kind.layout == ALONE)
            list_name(error, &listed, array->name);
    }
    return false;
}

/* The values of an array, or the labels of an axis. */
typedef struct {
    const char *heading;
    const kz_array *array; /* NULL for an axis that is not among the arrays, and counts from 0 */
    bool across;           /* it lies along the second axis */
} column;

typedef struct {
    column columns[KZ_MAX_ARRAYS + 2];
    int count;
} column_list;

static void write_value(FILE *file, const kz_array *array, size_t index) {
    if (array && array->texts)
        kz_csv_text(file, array->texts[index]);
    else
        kz_csv_number(file, array ? array->numbers[index] : (double)index);
}

static void add_column(column_list *list, const table_kind *kind, const kz_array *array) {
    const char *heading = array->name;
    for (int i = 0; i < 2 && kind->prefixes[i]; i++)
        if (strncmp(array->name, kind->prefixes[i], strlen(kind->prefixes[i])) == 0)
            heading = array->name + strlen(kind->prefixes[i]);
    list->columns[list->count++] = (column){heading, array, false};
}

static bool has_axes(const kz_array *array, const char *down, const char *across) {
    return !is_axis(array) && strcmp(array->axes[0], down) == 0 &&
           strcmp(array->axes[1], across) == 0;
}

/* What `--posterior` reads of a forecast repeats its `posterior`. */
static bool is_for_runs(const kz_array *array) {
    return strncmp(array->name, "posterior_", strlen("posterior_")) == 0;
}

/* An array of two axes comes with all that describes its rows. A lone list comes with their names.
 */
static column_list choose_columns(const kz_arrays *arrays, const table_kind *kind,
                                  const kz_array *own) {
    const char *down = own->axes[0];
    const char *across = own->axes[1];
    const kz_array *end = arrays->items + arrays->count;
    column_list list = {{{down, kz_arrays_find(arrays, down), false}}, 1};
    for (const kz_array *array = arrays->items; array < end; array++) {
        bool is_label = array->texts && !strchr(array->texts[0], '\n');
        bool describes_rows = (kind->layout != ALONE || *across) && !is_for_runs(array);
        if (has_axes(array, down, "") && (describes_rows || is_label || array == own))
            add_column(&list, kind, array);
    }
    if (!*across || kind->layout == WIDE)
        return list;
    list.columns[list.count++] = (column){across, kz_arrays_find(arrays, across), true};
    for (const kz_array *array = arrays->items; array < end; array++)
        if (array == own || (kind->layout == LONG && has_axes(array, down, across)))
            add_column(&list, kind, array);
    return list;
}

static void write_cells(FILE *file, const column_list *list, size_t row, size_t col) {
    for (const column *at = list->columns; at < list->columns + list->count; at++) {
        bool has_both = at->array && *at->array->axes[1];
        fputs(at > list->columns ? "," : "", file);
        write_value(file, at->array,
                    has_both     ? row * at->array->cols + col
                    : at->across ? col
                                 : row);
    }
}

static void write_arrays(FILE *file, const kz_arrays *arrays, const table_kind *kind) {
    const kz_array *own = kz_arrays_find(arrays, kind->array);
    column_list list = choose_columns(arrays, kind, own);
    size_t spread = kind->layout == WIDE && *own->axes[1] ? own->cols : 0;
    for (int i = 0; i < list.count; i++) {
        fputs(i ? "," : "", file);
        kz_csv_text(file, list.columns[i].heading);
    }
    for (size_t col = 0; col < spread; col++) {
        fputc(',', file);
        write_value(file, kz_arrays_find(arrays, own->axes[1]), col);
    }
    fputc('\n', file);
    size_t lines_a_row = spread ? 1 : own->cols;
    for (size_t line = 0; line < own->rows * lines_a_row; line++) {
        write_cells(file, &list, line / lines_a_row, line % lines_a_row);
        for (size_t col = 0; col < spread; col++) {
            fputc(',', file);
            write_value(file, own, line * spread + col);
        }
        fputc('\n', file);
    }
}

static void write_ranking(FILE *file, const json_t *zones) {
    const char *key;
    json_t *value;
    fputs("rank", file);
    json_object_foreach(json_array_get(zones, 0), key, value) fprintf(file, ",%s", key);
    for (size_t i = 0; i < json_array_size(zones); i++) {
        fprintf(file, "\n%zu", i + 1);
        json_object_foreach(json_array_get(zones, i), key, value) {
            fputc(',', file);
            if (json_is_string(value))
                kz_csv_text(file, json_string_value(value));
            else if (json_is_number(value))
                kz_csv_number(file, json_number_value(value));
            else if (json_is_boolean(value))
                fputs(json_is_true(value) ? "true" : "false", file);
        }
    }
    fputc('\n', file);
}

bool kz_export_table(kz_result *result, const char *name, kz_temporary_file *temporary,
                     kz_error *error) {
    table_kind kind;
    find_kind(result, name, &kind);
    json_t *zones = NULL;
    if (kind.layout == RANKING && !(zones = kz_zone_ranking(result, error)))
        return false;
    FILE *file = fopen(temporary->path, "w");
    if (file && zones)
        write_ranking(file, zones);
    else if (file)
        write_arrays(file, &result->arrays, &kind);
    json_decref(zones);
    return kz_close_written(file, temporary->target, error) &&
           kz_temporary_file_commit(temporary, error);
}
