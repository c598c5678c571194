/* Stored states from which replicates start, before the introductions of step 0. */
#pragma once

#include "scenario/scenario.h"

/* A state has the top-level population's count of each stage, but no kinds of host and no ages. */
static inline bool kz_can_be_a_state(const kz_population *population) {
    return !population->host_kinds && !population->has_delays;
}

/* In place of a stage. */
enum { KZ_HOSTS_KILLED = -1 };

typedef struct kz_start_states {
    /* Gives a replicate's counts of a stage in some rows, `cols` to a row, which come zeroed.
     * Outside cells are ignored, and counts above a capacity are thinned. Threads call it at once.
     */
    void (*fill)(const void *self, int replicate, int stage, int first_row, int rows,
                 uint32_t *counts);
    const void *self;

    int step; /* above 0, they replace the population at the end of that step instead */
    bool has_hosts_killed;
    bool has_known_counts; /* that step's introductions then add only to empty cells */
} kz_start_states;
