/* Small input files for a test, and what the library says about them. */
#pragma once

#include "base/error.h"

/* As a cmocka group's set-up and tear-down: the tests run in an empty folder of their own. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* Returns `path`. */
const char *write_text(const char *path, const char *text);

/* Every note and warning so far, one a line. */
typedef struct {
    kz_notes notes;
    char text[4096];
} remarks;

const kz_notes *listen_to(remarks *heard);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

#define COUNT_OF(cases) (sizeof(cases) / sizeof *(cases))
