/* Finds the table in a file of any format, and gives it as delimited text in UTF-8. */
#pragma once

#include "io/mapped_text.h"
#include "io/memory_inputs.h"

typedef struct {
    kz_mapped_text text;
    bool in_memory;         /* the text is the caller's, and begins with its header */
    char name[512];         /* for messages: "survey.xlsx (2021)" */
    const char *separators; /* that it may have */
    long first_line;        /* 0 for a layer, so that its features count from 1 */
    const char *axes[2];    /* the headings of a layer's points; NULL without */
    char *crs;              /* of the points; NULL if unstated, or longitude and latitude */
} kz_table_file;

/* Whether the file's name is a table's, or it holds points and no other shapes. */
bool kz_is_table(const char *path);

/* Whether the table, of which there may be only the start, has the columns that are needed. */
typedef bool kz_table_test(const void *tester, const kz_table_file *file);

/* `part` names a member, sheet or layer. If it is NULL, one alone must pass the test. `file` is to
 * be closed even after a failure. */
bool kz_table_file_open(kz_table_file *file, const char *path, const char *part,
                        kz_table_test *test, const void *tester, kz_error *error);
bool kz_table_file_from_memory(kz_table_file *file, const kz_memory_input *input, const char *part,
                               kz_error *error);
void kz_table_file_close(kz_table_file *file);
