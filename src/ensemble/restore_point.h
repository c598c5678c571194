/* A recent copy of the state of a runner's own run, from which a step that an interrupt left half
 * done is undone. A run that is short, or cannot lose its state, is never copied. */
#pragma once

#include "engine/arena.h"
#include "ensemble/observer.h"
#include "ensemble/runner.h"

typedef struct {
    kz_arena arena;
    void *copies[KZ_MAX_RUN_BLOCKS + 1];
    int step; /* 0 needs no copy */
    double due_at;
} kz_restore_point;

/* For a run that is at `step`. */
kz_restore_point kz_restore_point_begin(const kz_ensemble_runner *runner, int step);
void kz_restore_point_free(kz_restore_point *point);

/* After each step. Where memory has no room for a copy, the run ignores the interrupt instead. */
bool kz_restore_point_renew(kz_restore_point *point, const kz_ensemble_runner *runner,
                            kz_moment *moment, kz_error *error);

/* Brings the run to the moment's step, by way of the copy. */
bool kz_restore_point_replay(const kz_restore_point *point, kz_ensemble_runner *runner,
                             const kz_moment *moment, kz_error *error);
