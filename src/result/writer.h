/* Writes a result, to a file or to memory. Maps are deflated on other threads while the caller goes
 * on. */
#pragma once

#include "io/temporary_file.h"
#include "result/arrays.h"
#include "result/reader.h"

typedef struct kz_writer kz_writer;

/* The file grows beside `path`, and takes that name in kz_writer_finish alone. With a NULL path it
 * is kept in memory. The header must outlive the writer. `threads` is 0 for every core. One thread
 * at a time may use a writer. */
kz_writer *kz_writer_create(const char *path, const kz_result_header *header, int threads,
                            kz_error *error);

/* Deletes the file unless it was finished. */
void kz_writer_free(kz_writer *writer);

/* Host memory that a writer of maps takes at most. */
size_t kz_writer_bytes(const kz_grid *grid);

/* The file in the making, so that the caller can say how it is to be committed. */
kz_temporary_file *kz_writer_temporary(kz_writer *writer);

/* What the caller adds here is written when the file is finished. */
kz_arrays *kz_writer_arrays(kz_writer *writer);

/* An attribute of the whole file. */
bool kz_writer_attribute(kz_writer *writer, const char *name, const char *text, kz_error *error);

/* Its step, or -1 before the first. */
int kz_writer_latest_snapshot(const kz_writer *writer);

/* Starts the next snapshot. Steps must rise. */
bool kz_writer_snapshot(kz_writer *writer, int step, kz_error *error);

/* Fills `cells` with rows of a map, `cols` to a row. */
typedef bool kz_row_source(void *source, int first_row, int rows, void *cells, kz_error *error);

/* Writes a whole map, which it asks for in strips from north to south before it returns. A timed
 * map belongs to the current snapshot, and must be written in each. */
bool kz_writer_map(kz_writer *writer, const kz_result_map *map, kz_row_source *read, void *source,
                   kz_error *error);

/* The same for a timed map that is written afterwards, from its first snapshot to its last. */
bool kz_writer_map_of(kz_writer *writer, const kz_result_map *map, int snapshot,
                      kz_row_source *read, void *source, kz_error *error);

/* The same for a map that is whole in memory, in the map's type. */
bool kz_writer_whole_map(kz_writer *writer, const kz_result_map *map, int snapshot,
                         const void *cells, kz_error *error);

/* The same for a map of which each sample of a posterior has its own, from the first sample to the
 * last; states.h reads it. When the file is finished it must have the axes "sample", "y" and "x",
 * as coordinates or among its arrays. */
bool kz_writer_state(kz_writer *writer, const kz_result_map *map, int sample, int samples,
                     kz_row_source *read, void *source, kz_error *error);

/* Stores the strips that are deflated by now, without waiting for the others. */
bool kz_writer_poll(kz_writer *writer, kz_error *error);

/* Waits for the strips that are being deflated, and stores them. */
bool kz_writer_drain(kz_writer *writer, kz_error *error);

/* Steps 0..steps of each of `replicates` from `first`: uint64_t if `whole`, else double. */
bool kz_writer_series(kz_writer *writer, const kz_result_series *series, int first, int replicates,
                      int steps, const void *values, kz_error *error);

/* Reads back every step of replicates that it has been given. */
bool kz_writer_read_series(kz_writer *writer, const char *name, int first, int replicates,
                           double *values, kz_error *error);

/* It is then marked as stopped early, whatever it has. */
void kz_writer_mark_incomplete(kz_writer *writer);

/* Completes the file. Fewer steps or replicates than the header's mark it as stopped early. */
bool kz_writer_finish(kz_writer *writer, int steps, int replicates, kz_error *error);

/* Completes the file of a study, which has a grid only if it has snapshots. `study` says of what
 * kind: "calibration". */
bool kz_writer_finish_study(kz_writer *writer, const char *study, bool stopped_early,
                            kz_error *error);

/* What it has finished, which the caller closes. `path` is where that went, or NULL for memory. */
kz_result *kz_writer_result(kz_writer *writer, const char *path, kz_error *error);
