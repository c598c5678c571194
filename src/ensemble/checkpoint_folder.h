/* The folder RESULT.checkpoint. Its `journal` only grows, and its `state` is replaced in one move
 * and says how much of the journal counts. So at every moment it holds one whole checkpoint.
 * Folders of the same kind within it, replicate-N.checkpoint, have a state alone. */
#pragma once

#include "io/serialiser.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX];
    char state_path[PATH_MAX], next_path[PATH_MAX], journal_path[PATH_MAX];
    kz_serialiser state, journal;
} kz_checkpoint_folder;

/* Works out its paths, and neither reads nor writes a file. `folder` must stay where it is. */
bool kz_checkpoint_folder_find(kz_checkpoint_folder *folder, const char *result, kz_error *error);
bool kz_checkpoint_folder_is_filled(const kz_checkpoint_folder *folder);
bool kz_checkpoint_folder_make(const kz_checkpoint_folder *folder, kz_error *error);

/* Like kz_checkpoint_folder_find, for a replicate's folder within it. */
bool kz_checkpoint_folder_of_replicate(const kz_checkpoint_folder *folder, int replicate,
                                       kz_checkpoint_folder *own, kz_error *error);

/* The replicates that have such a folder, for the caller to free. NULL if there are none. */
int *kz_checkpoint_folder_replicates(const kz_checkpoint_folder *folder, size_t *count);

/* Deletes the folders of the replicates before `end`, as far as it can. `path` is the folder's. */
void kz_checkpoint_folder_remove_replicates(const char *path, int end);

/* Checks both serialisers, and sets them at their start to be read. */
bool kz_checkpoint_folder_read(kz_checkpoint_folder *folder, kz_error *error);

/* Sets the serialisers to be written: a new state, and the journal from as far as it has passed. */
bool kz_checkpoint_folder_write(kz_checkpoint_folder *folder, kz_error *error);
bool kz_checkpoint_folder_commit(kz_checkpoint_folder *folder, kz_error *error);

/* After a failure in either: gives the disk's room back, and sets the journal as it was `before`,
 * so that the next save follows the last whole one. */
void kz_checkpoint_folder_roll_back(kz_checkpoint_folder *folder, const kz_serialiser *before);

/* Deletes the checkpoint, if there is one, unless another run is using it. */
bool kz_checkpoint_folder_remove(kz_checkpoint_folder *folder, kz_error *error);

/* Deletes what was not committed. */
void kz_checkpoint_folder_close(kz_checkpoint_folder *folder);
