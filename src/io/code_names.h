/* The names of a map's codes, such as those of provinces. Start from a zeroed kz_code_names. */
#pragma once

#include "base/error.h"
#include "io/table/table.h"

typedef struct {
    double code;
    char *name; /* UTF-8, on one line */
} kz_code_name;

typedef struct kz_code_names {
    kz_code_name *items; /* by rising code, once sorted or numbered */
    size_t count, room;
} kz_code_names;

/* Passes over a blank name. */
bool kz_code_names_add(kz_code_names *names, double code, const char *name, kz_error *error);

/* Drops repeats, and refuses a code with two names. */
bool kz_code_names_sort(kz_code_names *names, kz_error *error);

/* Or gives the different names the codes 1, 2, 3 ... in the order of their bytes. Returns one that
 * was added more than once, or NULL. */
const char *kz_code_names_number(kz_code_names *names);

/* The code of a text that was added before kz_code_names_number, or NaN. */
double kz_code_numbered(const kz_code_names *names, const char *text);

/* NULL if the code has none. `names` may be NULL. */
const char *kz_code_name_of(const kz_code_names *names, double code);

/* Adds a table's rows. A column that is NULL is found by its usual headings. */
bool kz_code_names_read(kz_code_names *names, const kz_table_source *table, const char *code_column,
                        const char *name_column, kz_error *error);

void kz_code_names_free(kz_code_names *names);
