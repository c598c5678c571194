/* A result's labelled arrays as tidy CSV: a row for each combination of labels, and a column for
 * each variable. */
#pragma once

#include "io/temporary_file.h"
#include "result/reader.h"

/* Whether it has an array of that name, or the arrays of a table such as `scores`. */
bool kz_has_table(const kz_result *result, const char *name);

/* Refuses the name, and lists all that the result can write as CSV. */
bool kz_refuse_table(const kz_result *result, const char *name, kz_error *error);

/* Writes and commits the temporary file, for a table that the result has. */
bool kz_export_table(kz_result *result, const char *name, kz_temporary_file *temporary,
                     kz_error *error);
