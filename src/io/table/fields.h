/* Splits one row of delimited text, with libcsv. It is given a row at a time, so that one with a
 * stray quote can be split again under other rules: given the whole file, libcsv and GDAL's CSV
 * driver may both join such a row to the next, and report nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    KZ_QUOTES_STRICT,  /* RFC 4180; the row goes on while a quote is open */
    KZ_QUOTES_LENIENT, /* one line, in which stray quotes are text */
    KZ_QUOTES_NONE,    /* one line, split at every separator */
} kz_quoting;

/* Starts zeroed, and can be used again for each row. */
typedef struct {
    size_t count;
    const char *next; /* where the next row starts */
    long lines;       /* that this one took */
    bool out_of_memory;

    char *text;
    size_t length, text_room;
    size_t *starts;
    size_t starts_room;
    bool ended;
} kz_row_fields;

/* False if the row breaks the rules of its quoting. A blank line has no fields. */
bool kz_row_fields_split(kz_row_fields *fields, const char *text, const char *end, char separator,
                         kz_quoting quoting);

/* Trimmed; "" past the last. */
const char *kz_row_field(const kz_row_fields *fields, size_t index);

void kz_row_fields_free(kz_row_fields *fields);
