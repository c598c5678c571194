#include "io/table/column_summary.h"

#include "base/phrase.h"
#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *kz_heading_at(const kz_row *row, size_t place) {
    return kz_row_field(row->header, place);
}

const char *kz_text_at(const kz_row *row, size_t place) {
    const char *field = kz_row_field(row->whole, place);
    return kz_is_missing(field) ? "" : field;
}

bool kz_is_asked_for(const kz_row *row, size_t place, int count) {
    for (int i = 0; i < count; i++)
        if (row->headings[i] && strcmp(row->headings[i], kz_heading_at(row, place)) == 0)
            return true;
    return false;
}

static void add_value(kz_column_summary *column, const char *value) {
    for (int i = 0; i < column->count; i++)
        if (strncasecmp(column->values[i], value, KZ_SUMMARY_LETTERS - 1) == 0)
            return;
    if (column->count == KZ_SUMMARY_VALUES)
        column->has_more = true;
    else
        kz_append(column->values[column->count++], KZ_SUMMARY_LETTERS, "%s", value);
}

static void add_heading(kz_column_summary *column, const kz_row *row, size_t place) {
    const char *heading = kz_heading_at(row, place);
    kz_append(column->heading, sizeof column->heading, "%s", heading);
    column->asked = -1;
    for (int i = 0; i < KZ_MAX_COLUMNS && column->asked < 0; i++)
        if (row->headings[i] == heading)
            column->asked = i;
}

bool kz_table_summary_add(kz_table_summary *summary, const kz_row *row, kz_error *error) {
    if (!summary->columns) {
        summary->columns = kz_allocate(row->header->count, sizeof *summary->columns, error);
        if (!summary->columns)
            return false;
        summary->count = row->header->count;
        for (size_t place = 0; place < summary->count; place++)
            add_heading(&summary->columns[place], row, place);
    }
    for (size_t place = 0; place < summary->count; place++) {
        kz_column_summary *column = &summary->columns[place];
        const char *value = kz_row_field(row->whole, place);
        if (column->numbered == summary->rows && isdigit((unsigned char)*value))
            column->numbered += strtoull(value, NULL, 10) - summary->rows <= 1;
        if (*value && !column->has_more && !kz_is_missing(value))
            add_value(column, value);
    }
    summary->rows++;
    return true;
}

void kz_table_summary_free(kz_table_summary *summary) {
    free(summary->columns);
    *summary = (kz_table_summary){0};
}

bool kz_holds_only(const kz_column_summary *column, const char *words) {
    for (int i = 0; i < column->count; i++)
        if (!kz_spells(column->values[i], words))
            return false;
    return column->count > 0;
}

bool kz_holds_numbers(const kz_column_summary *column) {
    for (int i = 0; i < column->count; i++)
        if (column->values[i][strspn(column->values[i], "0123456789.,+-eE")] ||
            !strpbrk(column->values[i], "0123456789"))
            return false;
    return column->count > 0;
}

bool kz_parse_amount(const char *text, double *number) {
    char plain[32] = "";
    kz_append(plain, sizeof plain, "%.*s", (int)strcspn(text, "%"), text);
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    return kz_parse_number(plain, number) && *number >= 0;
}

bool kz_holds_amounts(const kz_column_summary *column) {
    int amounts = 0;
    int negatives = 0;
    for (int i = 0; i < column->count; i++) {
        const char *value = column->values[i];
        double number;
        amounts += kz_parse_amount(value, &number);
        /* -1, -99 and -9999 stand for a missing value. */
        negatives += *value == '-' && isdigit((unsigned char)value[1]) &&
                     strcmp(value, "-1") != 0 && value[strspn(value, "-9")];
    }
    return negatives == 0 && amounts > 0 && 3 * amounts >= column->count;
}

bool kz_holds_fractions(const kz_column_summary *column) {
    for (int i = 0; i < column->count; i++) {
        double number;
        if (kz_parse_amount(column->values[i], &number) && number != floor(number) &&
            !kz_could_be_thousands(column->values[i], ','))
            return true;
    }
    return false;
}

bool kz_holds_row_numbers(const kz_table_summary *summary, size_t place) {
    const kz_column_summary *column = &summary->columns[place];
    return summary->rows > 2 && column->numbered == summary->rows &&
           (column->has_more || (size_t)column->count == summary->rows);
}
