#include "report/summary/tables.h"

#include "report/summary/figures.h"

#include <string.h>

json_t *kz_table_at(const json_t *arrays, const char *name, size_t row) {
    return json_array_get(json_object_get(arrays, name), row);
}

size_t kz_table_length(const json_t *arrays, const char *name) {
    return json_array_size(json_object_get(arrays, name));
}

const char *kz_table_text(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "?";
}

json_t *kz_tables_gather(json_t *arrays, const char *prefix, size_t row, size_t col) {
    json_t *figures = json_object();
    const char *name;
    json_t *rows;
    json_object_foreach(arrays, name, rows) {
        json_t *value = json_array_get(rows, row);
        if (strncmp(name, prefix, strlen(prefix)) == 0)
            json_object_set(figures, name + strlen(prefix),
                            json_is_array(value) ? json_array_get(value, col) : value);
    }
    return figures;
}

void kz_print_figure(FILE *out, const json_t *figures, const char *name, int width, bool share) {
    const json_t *value = json_object_get(figures, name);
    if (!json_is_number(value))
        fprintf(out, " %*s", width, "-");
    else if (share)
        fprintf(out, " %*.3f", width, json_number_value(value));
    else
        fprintf(out, " %*s", width, kz_plain_figure(json_number_value(value), 5).text);
}

void kz_print_paragraph(FILE *out, const char *words) {
    enum { LINE_WIDTH = 100 };
    for (size_t column = 0; *words; words += strspn(words, " ")) {
        size_t length = strcspn(words, " ");
        bool fits = column + 1 + length <= LINE_WIDTH;
        fprintf(out, "%s%.*s", !column ? "" : fits ? " " : "\n", (int)length, words);
        column = length + (column && fits ? column + 1 : 0);
        words += length;
    }
    fputc('\n', out);
}
