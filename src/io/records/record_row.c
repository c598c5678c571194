#include "io/records/record_row.h"

#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *kz_record_field(const kz_row *row, int column) {
    return row->fields[column] ? row->fields[column] : "";
}

bool kz_refuse_doubtful_row(kz_record_table *table, const kz_row *row, const char *format, ...) {
    if (table->has_warned)
        return true;
    table->has_warned = true;
    kz_error doubt;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt.message, sizeof doubt.message, format, arguments);
    va_end(arguments);
    return kz_refuse_doubtful(table->notes, table->error, "%s:%ld: %s", row->path, row->line,
                              doubt.message);
}

int kz_filter_on(const kz_row *row, const kz_records_spec *spec, const char *heading) {
    for (int i = 0; i < spec->filter_count; i++)
        if (row->headings[KZ_IN_FILTERS + i] &&
            strcmp(row->headings[KZ_IN_FILTERS + i], heading) == 0)
            return i;
    return -1;
}

static bool is_same_word(const char *one, const char *other) {
    double numbers[2];
    char bare[2][KZ_BARE_NAME];
    if (kz_parse_number(one, &numbers[0]))
        return kz_parse_number(other, &numbers[1]) && numbers[0] == numbers[1];
    if (!*kz_bare_name(one, bare[0]))
        return strcmp(one, other) == 0;
    return strcmp(bare[0], kz_bare_name(other, bare[1])) == 0;
}

bool kz_words_have(const kz_words *words, const char *text) {
    for (int i = 0; i < words->count; i++)
        if (is_same_word(words->words[i], text))
            return true;
    return false;
}
