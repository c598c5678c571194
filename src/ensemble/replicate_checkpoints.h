/* A run's checkpoint holds the finished replicates, and at most one that is under way. Where long
 * replicates run side by side, on threads or ranks, each of the others saves its own state in a
 * folder within the checkpoint's. Whoever is later given that replicate goes on from there. */
#pragma once

#include "engine/ensemble.h"
#include "ensemble/checkpoint_timer.h"
#include "result/result.h"
#include "world/world.h"

typedef struct kz_replicate_checkpoints kz_replicate_checkpoints;

/* Every rank has its own. The arguments must outlive it. It touches nothing unless `resuming`. */
kz_replicate_checkpoints *kz_replicate_checkpoints_create(const char *result,
                                                          const kz_scenario *scenario,
                                                          const kz_world *world, double seconds,
                                                          bool resuming, kz_error *error);
void kz_replicate_checkpoints_free(kz_replicate_checkpoints *checkpoints);

/* Why a save has failed, or NULL if none has. Not while replicates run. */
const char *kz_replicate_checkpoints_failure(const kz_replicate_checkpoints *checkpoints);

bool kz_replicate_checkpoints_exist(const char *result);

/* Gives the scenario, seed and inputs of the run that left any beside `result`. The caller frees
 * the header, which starts zeroed. */
bool kz_replicate_checkpoints_identify(const char *result, kz_result_header *header);

/* A replicate under way. Threads may call what follows at once, each for its own. */
typedef struct {
    kz_replicate_checkpoints *checkpoints; /* may be NULL */
    int replicate;
    kz_run *run;
    kz_replicate_buffer *buffer; /* may be NULL */
    kz_backend *backend;
    kz_checkpoint_timer timer;
    double unsaved_since;
} kz_replicate_saver;

/* Starts the timer. Takes the run, which is at some step of the replicate, to its saved step if
 * that is later. A checkpoint that is damaged or of another run is passed over. */
bool kz_replicate_saver_begin(kz_replicate_saver *saver, kz_error *error);

/* Between steps. It saves if the clock says so, or if `stopping` would lose more than a moment's
 * work. A failure to save ends nothing. */
void kz_replicate_saver_update(kz_replicate_saver *saver, bool stopping);
