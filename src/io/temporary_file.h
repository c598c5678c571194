/* Atomic replacement: a file is written under another name and then renamed, so that a failure
 * leaves the old one whole. Only one process at a time can write to a given target. */
#pragma once

#include "base/error.h"
#include "io/disk.h"

#include <stdio.h>

typedef struct {
    char *target;
    char *path;             /* write here; it is beside the target and has the same extension */
    int lock;               /* a descriptor that holds the lock on `path` */
    kz_file_stamp replaced; /* what was at the target when the temporary file began */
    bool durable; /* a commit waits for the disk; set from the start if it replaces a file */
} kz_temporary_file;

/* Makes missing folders and an empty file. A place that cannot be written to, or that another
 * process is writing, is KZ_BAD_INPUT. */
bool kz_temporary_file_begin(kz_temporary_file *temporary, const char *target, kz_error *error);

/* For a caller who looked at the target some time before: refuses one that was written since. */
bool kz_temporary_file_check_target(const kz_temporary_file *temporary, kz_file_stamp seen,
                                    kz_error *error);

/* Renames the targets, so that the files there are kept: result.h5 becomes result.WORD.h5, or
 * result.WORD-2.h5 and so on, with the first number that is free for all. */
bool kz_temporary_files_retarget(kz_temporary_file *const *temporaries, int count, const char *word,
                                 kz_error *error);

/* Closes a stream, or takes the NULL of a failed fopen. Fails, naming `target`, unless all that was
 * written arrived. */
bool kz_close_written(FILE *file, const char *target, kz_error *error);

/* Gives the file, which must be closed, the target's name. If another program has written the
 * target meanwhile, it keeps both files, and fails. */
bool kz_temporary_file_commit(kz_temporary_file *temporary, kz_error *error);

/* Deletes the file unless it was committed. */
void kz_temporary_file_free(kz_temporary_file *temporary);
