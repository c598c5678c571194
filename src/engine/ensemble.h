/* Integer sums over whole replicates, kept in the back end's memory, and the maps made from them.
 * No map depends on the order in which replicates were added, or by whom. */
#pragma once

#include "base/ranks.h"
#include "engine/run.h"
#include "kernels/model/observe/ensemble_map.h"

typedef struct kz_ensemble kz_ensemble;

/* Back-end memory for the sums and one replicate buffer; 0 if the scenario has neither ensemble
 * maps nor observations. */
size_t kz_ensemble_bytes(const kz_scenario *scenario, const kz_world *world, const kz_run *run);

/* For runs like `run`, which must keep maps if the scenario does. The other arguments must outlive
 * it. */
kz_ensemble *kz_ensemble_create(const kz_scenario *scenario, const kz_world *world,
                                kz_backend *backend, const kz_run *run, kz_error *error);
void kz_ensemble_free(kz_ensemble *ensemble);

/* Moves the sums of all ranks to rank 0. Every rank calls it. */
bool kz_ensemble_pool(kz_ensemble *ensemble, const kz_ranks *ranks, kz_error *error);

/* The sums as they lie in the back end's memory. */
kz_run_block kz_ensemble_block(const kz_ensemble *ensemble, kz_counter_kind kind);

/* All the sums, for checkpoints. */
bool kz_ensemble_each_field(const kz_ensemble *ensemble, kz_field_visitor visitor);

/* Rows of a snapshot's or an observation's sums, `cols` to a row. */
bool kz_ensemble_read(const kz_ensemble *ensemble, kz_counter_kind kind, int snapshot,
                      int first_row, int rows, uint64_t *sums, kz_error *error);

/* The first so many replicates keep how many of an observation's scored cells they saw. */
int kz_counted_replicates(const kz_scenario *scenario);

/* Those numbers, of the `count` replicates that have one. */
bool kz_ensemble_read_new_cells(const kz_ensemble *ensemble, int observation, double *new_cells,
                                size_t *count, kz_error *error);

/* Makes a map from the sums of so many replicates, and keeps it for kz_ensemble_read_map. A
 * quantile of arrival is the `rank`th earliest. */
void kz_ensemble_make_map(const kz_ensemble *ensemble, kz_ensemble_statistic statistic,
                          int snapshot, int rank, int replicates);
bool kz_ensemble_read_map(const kz_ensemble *ensemble, int first_row, int rows, float *cells,
                          kz_error *error);
const kz_arrival_tally *kz_ensemble_tally(const kz_ensemble *ensemble);

bool kz_has_ensemble_maps(const kz_scenario *scenario);
int kz_snapshot_count(const kz_scenario *scenario);
/* The snapshots and sightings of a replicate under way. They wait here so that one cut short leaves
 * no trace in the sums. Buffers on execution contexts of the back end may serve different threads.
 */
typedef struct kz_replicate_buffer kz_replicate_buffer;

size_t kz_replicate_buffer_bytes(const kz_ensemble *ensemble);
kz_replicate_buffer *kz_replicate_buffer_create(kz_ensemble *ensemble, kz_backend *backend,
                                                kz_run *run, kz_error *error);
void kz_replicate_buffer_free(kz_replicate_buffer *replicate_buffer);

/* Call it at every step. Like kz_replicate_buffer_contribute, it does nothing for NULL. */
void kz_replicate_buffer_record(kz_replicate_buffer *replicate_buffer);

/* Adds the replicate, whose run must be at its last step. */
void kz_replicate_buffer_contribute(kz_replicate_buffer *replicate_buffer);

/* The sightings and the snapshots up to `step`: as one block, and as fields for checkpoints. */
kz_run_block kz_replicate_buffer_block(const kz_replicate_buffer *replicate_buffer, int step);
bool kz_replicate_buffer_each_field(const kz_replicate_buffer *replicate_buffer, int step,
                                    kz_field_visitor visitor);
