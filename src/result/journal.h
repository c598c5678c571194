/* An HDF5 file that was never closed cannot be trusted. So a checkpoint copies what a result has
 * gained to a journal, strips still deflated, and a resumed run builds a new file from that. Each
 * entry of the journal is a group of named fields. */
#pragma once

#include "io/serialiser.h"
#include "result/writer.h"

/* Appends what was written since the last commit, or the replay. Series must have all their steps.
 */
bool kz_journal_append(kz_serialiser *journal, kz_writer *writer, kz_error *error);

/* Once what was appended is safe on the disk. */
void kz_journal_commit(kz_writer *writer);

/* Adds the entries from where the journal stands to a writer that has the same header. */
bool kz_journal_replay(kz_serialiser *journal, kz_writer *writer, kz_error *error);

typedef struct {
    int snapshot, first_row, rows;
    void *deflated; /* one chunk of HDF5, with its shuffle filter */
    size_t bytes;
} kz_journal_strip;

/* What a replay does with each kind of entry, for the readers of older journals. They refuse the
 * journal as damaged if the entry does not fit the header. */
bool kz_journal_restore_snapshot(const kz_serialiser *journal, kz_writer *writer, int step,
                                 kz_error *error);
bool kz_journal_restore_strip(const kz_serialiser *journal, kz_writer *writer,
                              const kz_result_map *map, const kz_journal_strip *strip,
                              kz_error *error);
bool kz_journal_restore_series(const kz_serialiser *journal, kz_writer *writer,
                               const kz_result_series *series, int first, int replicates,
                               const void *values, kz_error *error);
