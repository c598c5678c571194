/* What each column of a table holds, so that columns can be recognised by their content. */
#pragma once

#include "base/text.h"
#include "io/table/table.h"

enum { KZ_SUMMARY_VALUES = 40, KZ_SUMMARY_LETTERS = 64 };

typedef struct {
    char heading[KZ_BARE_NAME];
    int asked; /* the first of the columns asked for that it is, or -1 */
    char values[KZ_SUMMARY_VALUES][KZ_SUMMARY_LETTERS]; /* the first that differ, but no blank */
    int count;
    bool has_more;
    size_t numbered; /* rows that hold their own number, or one less */
} kz_column_summary;

/* Starts zeroed. */
typedef struct {
    kz_column_summary *columns;
    size_t count, rows;
} kz_table_summary;

bool kz_table_summary_add(kz_table_summary *summary, const kz_row *row, kz_error *error);
void kz_table_summary_free(kz_table_summary *summary);

/* Whether every value spells one of "yes|no", and there is one. */
bool kz_holds_only(const kz_column_summary *column, const char *words);

bool kz_holds_numbers(const kz_column_summary *column);
/* Whether no value is below 0, and a third of the different ones or more are numbers. */
bool kz_holds_amounts(const kz_column_summary *column);
bool kz_holds_fractions(const kz_column_summary *column);
bool kz_holds_row_numbers(const kz_table_summary *summary, size_t place);

/* A number that is not below 0, with a point or a comma, and perhaps a percent sign. */
bool kz_parse_amount(const char *text, double *number);

/* Of any column, by its place in the header. A field is "" where blank or NA. */
const char *kz_heading_at(const kz_row *row, size_t place);
const char *kz_text_at(const kz_row *row, size_t place);

/* Whether it is one of the first `count` columns that were asked for. */
bool kz_is_asked_for(const kz_row *row, size_t place, int count);
