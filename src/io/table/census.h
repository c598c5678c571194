/* What each column of a table holds, for those that are known by their content. */
#pragma once

#include "base/text.h"
#include "io/table/table.h"

enum { KZ_CENSUS_VALUES = 40, KZ_CENSUS_LETTERS = 64 };

typedef struct {
    char heading[KZ_BARE_NAME];
    int asked; /* the first of the columns asked for that it is, or -1 */
    char values[KZ_CENSUS_VALUES][KZ_CENSUS_LETTERS]; /* the first that differ, but no blank */
    int count;
    bool has_more;
    size_t numbered; /* rows that hold their own number, or one less */
} kz_column_census;

/* Starts zeroed. */
typedef struct {
    kz_column_census *columns;
    size_t count, rows;
} kz_census;

bool kz_census_add(kz_census *census, const kz_row *row, kz_error *error);
void kz_census_free(kz_census *census);

/* Whether every value spells one of "yes|no", and there is one. */
bool kz_holds_only(const kz_column_census *column, const char *words);

bool kz_holds_numbers(const kz_column_census *column);
/* Whether no value is below 0, and a third of the different ones or more are numbers. */
bool kz_holds_amounts(const kz_column_census *column);
bool kz_holds_fractions(const kz_column_census *column);
bool kz_numbers_the_rows(const kz_census *census, size_t place);

/* A number that is not below 0, with a point or a comma, and perhaps a percent sign. */
bool kz_parse_amount(const char *text, double *number);

/* Of any column, by its place in the header. A field is "" where blank or NA. */
const char *kz_heading_at(const kz_row *row, size_t place);
const char *kz_text_at(const kz_row *row, size_t place);

/* Whether it is one of the first `count` columns that were asked for. */
bool kz_is_asked_for(const kz_row *row, size_t place, int count);
