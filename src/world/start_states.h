/* Stored states from which replicates start, before the introductions of step 0. */
#pragma once

#include <stdint.h>

typedef struct kz_start_states {
    /* Gives a replicate's counts of a stage in some rows, `cols` to a row, which come zeroed.
     * Outside cells are ignored, and counts above a capacity are thinned. Threads call it at once.
     */
    void (*fill)(const void *self, int replicate, int stage, int first_row, int rows,
                 uint32_t *counts);
    const void *self;
} kz_start_states;
