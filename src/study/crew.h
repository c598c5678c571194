/* What runs a scenario's replicates on this rank, and keeps their sums. On a small grid it has a
 * run for each CPU thread. */
#pragma once

#include "engine/ensemble.h"

typedef struct {
    kz_backend *backend;
    kz_run *run;
    kz_member *member; /* NULL without ensemble maps */
} kz_runner;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_runner own;         /* on the back end that was given */
    kz_ensemble *ensemble; /* NULL without ensemble maps */
    int size;              /* replicates that it runs at once */
    int threads;
    size_t bytes; /* of back-end memory, beside the run that was given */
    struct kz_worker *workers;
} kz_crew;

/* The arguments must outlive it. `threads` is 0 for every core. An ensemble that cannot fit in
 * memory is refused. */
kz_crew *kz_crew_create(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                        kz_run *run, int threads, kz_error *error);
void kz_crew_free(kz_crew *crew);

typedef struct {
    int first, count;  /* replicates */
    kz_series *series; /* gets steps + 1 for each */
    /* May be NULL, and must be if `count` is above the crew's size. Any thread may call it. */
    int (*halted)(void);
    int whole; /* gets how many were finished, in a row from the first */
} kz_batch;

/* The last replicates stay out of the sums until kz_crew_keep. */
bool kz_crew_run(kz_crew *crew, kz_batch *batch, kz_error *error);

/* Adds those of the last batch that lie before `end`, and forgets the others. */
void kz_crew_keep(kz_crew *crew, int end);
