/* A recruit's lifetime offspring, where the rates repeat after a cycle of steps. It is the dominant
 * eigenvalue of the operator that takes the births in each step of the cycle to those of the next
 * generation, and so what births must be divided by for the population to stay the same. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    int steps, stages;
    const double *durations;  /* of each stage, or 0 */
    uint32_t crowding_stages; /* a bit for each, if none of them breeds; else 0 */
    /* Stages x steps, for the caller to fill: what a step does to one who is there at its start.
     * Progress is the survivors', towards the duration; without one it is the chance to advance. */
    double *births, *survival, *progress;
    struct kz_entrant *entrants;
    double *flows;
} kz_life_table;

/* Allocates the rest of a table whose first four members are set. */
bool kz_life_table_open(kz_life_table *table, kz_error *error);
void kz_life_table_close(kz_life_table *table);

/* Exact for one step, and else to about 0.1%. INFINITY if a breeder never dies, and -INFINITY
 * if the crowding stages are all but absent in the season of births. */
double kz_lifetime_offspring(const kz_life_table *table);

enum { KZ_MOST_CASES = 256 };

/* The same for each of up to so many steps, as if its rates never changed. */
void kz_constant_lifetime_offspring(const kz_life_table *table, double *offspring);
