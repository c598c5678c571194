/* Reads and prints a result's arrays, as kz_arrays_json gives them. */
#pragma once

#include "base/json.h"

#include <stdio.h>

json_t *kz_table_at(const json_t *arrays, const char *name, size_t row);
size_t kz_table_length(const json_t *arrays, const char *name);

/* "?" if it is no text. */
const char *kz_table_text(const json_t *value);

/* The arrays whose names begin with `prefix`, at one place, by the rest of their names. */
json_t *kz_tables_gather(json_t *arrays, const char *prefix, size_t row, size_t col);

/* A space and a column of that width. A share has three decimals. */
void kz_print_figure(FILE *out, const json_t *figures, const char *name, int width, bool share);

/* Breaks its lines between words. */
void kz_print_paragraph(FILE *out, const char *words);
