/* Stored states from which replicates start, before the introductions of step 0. */
#pragma once

#include "scenario/scenario.h"

/* A state has each population's counts, but no ages. */
static inline bool kz_can_be_a_state(const kz_scenario *scenario) {
    KZ_EACH_POPULATION (population, scenario)
        if (population->has_delays)
            return false;
    return true;
}

/* In place of a stage. */
enum { KZ_HOSTS_KILLED = -1 };

typedef struct kz_start_states {
    /* Gives a replicate's counts of a stage in some rows, `cols` to a row, which come zeroed.
     * Outside cells are ignored, and counts above a capacity are thinned. Threads call it at once.
     */
    void (*fill)(const void *self, int replicate, int population, int stage, int first_row,
                 int rows, uint32_t *counts);
    const void *self;

    int step; /* above 0, they replace the population at the end of that step instead */
    /* A bit for each population. Those that are left out start from their introductions. */
    uint32_t left_out, with_hosts_killed;
    bool has_known_counts; /* that step's introductions then add only to empty cells */
} kz_start_states;
