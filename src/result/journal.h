/* An HDF5 file that was never closed cannot be trusted. So a checkpoint copies what a result has
 * gained to a journal, strips still deflated, and a resumed run builds a new file from that. */
#pragma once

#include "io/serialiser.h"
#include "result/writer.h"

/* Appends what was written since the last call, or the replay. Series must have all their steps. */
bool kz_journal_append(kz_serialiser *journal, kz_writer *writer, kz_error *error);

/* Fills a fresh writer that has the same header. */
bool kz_journal_replay(kz_serialiser *journal, kz_writer *writer, kz_error *error);
