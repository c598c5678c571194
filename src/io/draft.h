/* A file in the making. It grows under another name, so that a failure leaves the old file whole.
 */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct {
    char *target;
    char *path;   /* write here; it is beside the target and has the same extension */
    int claim;    /* keeps other processes from `path` */
    bool durable; /* a commit waits for the disk; set from the start if it replaces a file */
} kz_draft;

/* Makes missing folders and an empty file. A place that cannot be written to is KZ_BAD_INPUT. */
bool kz_draft_begin(kz_draft *draft, const char *target, kz_error *error);

/* Spares the target: result.h5 becomes result.WORD.h5. */
bool kz_draft_divert(kz_draft *draft, const char *word, kz_error *error);

/* Closes a stream, or takes the NULL of a failed fopen. Fails, naming `target`, unless all that was
 * written arrived. */
bool kz_close_written(FILE *file, const char *target, kz_error *error);

/* Gives the file, which must be closed, the target's name. */
bool kz_draft_commit(kz_draft *draft, kz_error *error);

/* Deletes the file unless it was committed. */
void kz_draft_free(kz_draft *draft);
