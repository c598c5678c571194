/* What runs a scenario's replicates on this rank, and keeps their sums. On a small grid it has many
 * runs side by side. */
#pragma once

#include "base/stop.h"
#include "engine/ensemble.h"
#include "ensemble/replicate_checkpoints.h"
#include "ensemble/variant.h"

/* Values for some keys that differ between replicates. Replicate r takes row r modulo `count`. */
typedef struct {
    kz_variation variation; /* with no keys, the scenario as it is */
    const double *values;
    int count;
} kz_parameter_draws;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_parameter_draws draws;
    kz_variant_run own;                    /* on the back end that was given */
    kz_ensemble *ensemble;                 /* NULL without ensemble maps or observations */
    kz_replicate_buffer *replicate_buffer; /* of its own run; NULL without an ensemble */
    int size;                              /* replicates that it runs at once */
    int threads;
    size_t bytes; /* of back-end memory, beside its own run */
    struct kz_thread_pool *pool;
    struct kz_runner_slot *slots;
    struct {
        int first, count; /* replicates of the last batch */
        bool *summed;     /* for each, whether it is in the sums already */
    } last;
} kz_ensemble_runner;

/* What the arguments point to must outlive it. Its own run is at step 0 of replicate 0. `threads`
 * is 0 for every core. An ensemble that cannot fit in memory is refused. */
kz_ensemble_runner *kz_runner_create(kz_parameter_draws draws, kz_backend *backend, int threads,
                                     kz_error *error);
void kz_runner_free(kz_ensemble_runner *runner);

/* Takes its own run to step 0 of a replicate. */
bool kz_runner_start(kz_ensemble_runner *runner, int replicate, kz_error *error);

typedef struct {
    int first, count;  /* replicates */
    kz_series *series; /* gets steps + 1 for each */
    /* May be zero, and must be if `count` is above the runner's size. */
    kz_stop stop;
    kz_account *accounts; /* optional: gets kz_account_count for each of the series */
    kz_replicate_checkpoints *checkpoints; /* optional */
    int finished; /* gets how many were finished, in a row from the first */
} kz_batch;

/* The back end's interrupt cancels it too. The last replicates stay out of the sums until
 * kz_runner_keep. */
bool kz_runner_run(kz_ensemble_runner *runner, kz_batch *batch, kz_error *error);

/* Adds those of the last batch that lie before `end`, and forgets the others, or takes them out of
 * the sums again. */
bool kz_runner_keep(kz_ensemble_runner *runner, int end, kz_error *error);

/* Once all are kept: gives `use` a run at step 0 of each task's replicate, on many threads. */
bool kz_runner_repeat(kz_ensemble_runner *runner, int count,
                      int (*replicate_of)(void *self, int task),
                      bool (*use)(void *self, int task, kz_run *run, kz_error *error), void *self,
                      kz_error *error);
