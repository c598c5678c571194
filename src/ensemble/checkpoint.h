/* Saves how far a run has come, beside its result, and goes on from there. A checkpoint depends
 * neither on the back end nor on the number of threads or ranks. */
#pragma once

#include "ensemble/recorder.h"
#include "ensemble/runner.h"

typedef struct kz_checkpoint kz_checkpoint;

enum { KZ_NOT_BEGUN = -1 };

typedef struct {
    int replicate; /* those before it are whole, and in the runner's sums */
    int step;      /* that the runner's own run has reached in it, or KZ_NOT_BEGUN */
} kz_run_position;

/* Works out its paths, and neither reads nor writes a file. */
kz_checkpoint *kz_checkpoint_find(const char *result, kz_error *error);
void kz_checkpoint_close(kz_checkpoint *checkpoint);

const char *kz_checkpoint_path(const kz_checkpoint *checkpoint);
bool kz_checkpoint_exists(const kz_checkpoint *checkpoint);

/* Checks the checkpoint for damage, and gives its run's scenario, seed and inputs. */
const kz_result_header *kz_checkpoint_open(kz_checkpoint *checkpoint, kz_error *error);

/* After kz_checkpoint_open; see kz_overrides. */
bool kz_checkpoint_was_begun_by_0_1(const kz_checkpoint *checkpoint);

/* After kz_checkpoint_open, for a fresh runner and recorder of the same run. */
bool kz_checkpoint_restore(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                           kz_recorder *recorder, kz_run_position *position, kz_error *error);

/* If it fails, or the process is killed, the previous checkpoint stays whole. */
bool kz_checkpoint_save(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                        kz_recorder *recorder, kz_run_position position, kz_error *error);

bool kz_checkpoint_remove(kz_checkpoint *checkpoint, kz_error *error);
