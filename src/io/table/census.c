#include "io/table/census.h"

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

static void add_value(kz_column_census *column, const char *value) {
    for (int i = 0; i < column->count; i++)
        if (strncasecmp(column->values[i], value, KZ_CENSUS_LETTERS - 1) == 0)
            return;
    if (column->count == KZ_CENSUS_VALUES)
        column->has_more = true;
    else
        kz_append(column->values[column->count++], KZ_CENSUS_LETTERS, "%s", value);
}

static void add_heading(kz_column_census *column, const kz_row *row, size_t place) {
    const char *heading = kz_heading_at(row, place);
    kz_append(column->heading, sizeof column->heading, "%s", heading);
    column->asked = -1;
    for (int i = 0; i < KZ_MAX_COLUMNS && column->asked < 0; i++)
        if (row->headings[i] == heading)
            column->asked = i;
}

bool kz_census_add(kz_census *census, const kz_row *row, kz_error *error) {
    if (!census->columns) {
        census->columns = kz_allocate(row->header->count, sizeof *census->columns, error);
        if (!census->columns)
            return false;
        census->count = row->header->count;
        for (size_t place = 0; place < census->count; place++)
            add_heading(&census->columns[place], row, place);
    }
    for (size_t place = 0; place < census->count; place++) {
        kz_column_census *column = &census->columns[place];
        const char *value = kz_row_field(row->whole, place);
        if (column->numbered == census->rows && isdigit((unsigned char)*value))
            column->numbered += strtoull(value, NULL, 10) - census->rows <= 1;
        if (*value && !column->has_more && !kz_is_missing(value))
            add_value(column, value);
    }
    census->rows++;
    return true;
}

void kz_census_free(kz_census *census) {
    free(census->columns);
    *census = (kz_census){0};
}

bool kz_holds_only(const kz_column_census *column, const char *words) {
    for (int i = 0; i < column->count; i++)
        if (!kz_spells(column->values[i], words))
            return false;
    return column->count > 0;
}

bool kz_holds_numbers(const kz_column_census *column) {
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

bool kz_holds_amounts(const kz_column_census *column) {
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

bool kz_holds_fractions(const kz_column_census *column) {
    for (int i = 0; i < column->count; i++) {
        double number;
        if (kz_parse_amount(column->values[i], &number) && number != floor(number) &&
            !kz_could_be_thousands(column->values[i], ','))
            return true;
    }
    return false;
}

bool kz_numbers_the_rows(const kz_census *census, size_t place) {
    const kz_column_census *column = &census->columns[place];
    return census->rows > 2 && column->numbered == census->rows &&
           (column->has_more || (size_t)column->count == census->rows);
}
