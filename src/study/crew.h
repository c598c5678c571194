/* What runs a scenario's replicates on this rank, and keeps their sums. On a small grid it has many
 * runs side by side. */
#pragma once

#include "engine/ensemble.h"
#include "study/variant.h"

/* Values for some keys that differ between replicates. Replicate r takes row r modulo `count`. */
typedef struct {
    kz_variation variation; /* with no keys, the scenario as it is */
    const double *values;
    int count;
} kz_roster;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_roster roster;
    kz_runner own;         /* on the back end that was given */
    kz_ensemble *ensemble; /* NULL without ensemble maps or observations */
    kz_member *member;     /* of its own run; NULL without an ensemble */
    int size;              /* replicates that it runs at once */
    int threads;
    size_t bytes; /* of back-end memory, beside its own run */
    struct kz_team *team;
    struct kz_worker *workers;
    struct {
        int first, count; /* replicates of the last batch */
        bool *summed;     /* for each, whether it is in the sums already */
    } last;
} kz_crew;

/* What the arguments point to must outlive it. Its own run is at step 0 of replicate 0. `threads`
 * is 0 for every core. An ensemble that cannot fit in memory is refused. */
kz_crew *kz_crew_create(kz_roster roster, kz_backend *backend, int threads, kz_error *error);
void kz_crew_free(kz_crew *crew);

/* Takes its own run to step 0 of a replicate. */
bool kz_crew_start(kz_crew *crew, int replicate, kz_error *error);

typedef struct {
    int first, count;  /* replicates */
    kz_series *series; /* gets steps + 1 for each */
    /* May be NULL, and must be if `count` is above the crew's size. Any thread may call it. */
    int (*halted)(void);
    kz_account *accounts; /* optional: gets kz_account_count for each of the series */
    int whole;            /* gets how many were finished, in a row from the first */
} kz_batch;

/* The back end's interrupt calls it off too. The last replicates stay out of the sums until
 * kz_crew_keep. */
bool kz_crew_run(kz_crew *crew, kz_batch *batch, kz_error *error);

/* Adds those of the last batch that lie before `end`, and forgets the others, or takes them out of
 * the sums again. */
bool kz_crew_keep(kz_crew *crew, int end, kz_error *error);
