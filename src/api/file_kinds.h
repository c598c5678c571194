/* The kinds of file that kudzu reads and writes, as their extensions tell them apart. */
#pragma once

#include "base/error.h"

typedef enum {
    KZ_FILE_BY_EXTENSION, /* the command chooses a format by it, or refuses it */
    KZ_FILE_RESULT,
    KZ_FILE_SCENARIO,
    KZ_FILE_PAGE,
} kz_file_kind;

/* Refuses a name whose extension belongs to another kind, and a result in the way of what is none.
 */
bool kz_check_file_kind(const char *path, kz_file_kind kind, kz_error *error);
