/* Tables as users save them: with commas, tabs, semicolons or bars, a BOM, titles and empty rows,
 * and in any format that table_file.h turns into such text. */
#pragma once

#include "base/error.h"
#include "io/memory_inputs.h"
#include "io/table/fields.h"

enum { KZ_MAX_COLUMNS = 56 }; /* that one reader asks for; a file may have any number */

/* A column that is asked for. Names match whatever their case, spaces and punctuation. */
typedef struct {
    const char *key;  /* the setting that names it, "columns.lon"; if NULL, the first match wins */
    const char *name; /* the user's choice, which must exist; "" for none; or NULL */
    /* Otherwise the first of these that exists; ends with NULL. "*year" is any that ends so. */
    const char *const *usual;
    bool required;
    bool any_will_do; /* of several that match, as where it only shows which row is the header */
    size_t place;     /* counted from 1, if an earlier reading has shown it; or else 0 */
} kz_column;

/* A list for `usual`. */
#define KZ_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *path;
    long line;
    /* For each column that was asked for; both are NULL if the file lacks it. */
    const char *headings[KZ_MAX_COLUMNS];
    const char *fields[KZ_MAX_COLUMNS];  /* trimmed; "" where blank or NA */
    bool decimal_comma;                  /* whether 1,500 is known to be one and a half */
    const kz_row_fields *header, *whole; /* every column, for those that are known by content */
} kz_row;

typedef bool kz_row_reader(void *reader, const kz_row *row, kz_error *error);

typedef struct {
    const char *path;
    const char *part; /* a sheet, layer or member; NULL for the one with the required columns */
    /* If given, a layer's points serve as the first two columns, unless the user has named those.
     * This then gets their CRS, to be freed, unless it is unstated or longitude and latitude. */
    char **crs;
    const kz_memory_input *memory; /* a list, in which `path` is looked up first */
} kz_table_source;

/* Hands over each row that is not empty. The header is the first row with the required columns. */
bool kz_table_read(const kz_table_source *source, const kz_column *columns, int column_count,
                   kz_row_reader *read, void *reader, kz_error *error);

/* NaN where the field is blank or the column absent; refuses what is not a number. */
bool kz_row_number(const kz_row *row, int column, double *number, kz_error *error);

/* NA, NULL and the like. */
bool kz_is_missing(const char *field);

/* Whether it reads like 1,500, where `mark` is the comma. */
bool kz_could_be_thousands(const char *text, char mark);

/* Sets "FILE:LINE: HEADING = "FIELD": PROBLEM", and is false. */
bool kz_row_refuse(const kz_row *row, int column, const char *problem, kz_error *error);
