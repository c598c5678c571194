/* A recruit's lifetime offspring, where the rates repeat after a cycle of steps. It is the dominant
 * eigenvalue of the operator that takes the births in each step of the cycle to those of the next
 * generation, and so what births must be divided by for the population to stay the same. */
#pragma once

#include "base/error.h"

/* What a step does to one who is in a stage at its start. Progress is the survivors'. */
typedef struct {
    double births, survival;
    double progress; /* towards the stage's duration; without one, the chance to advance */
} kz_stage_rates;

typedef struct {
    int steps, stages;
    const double *durations; /* of each stage, or 0 */
    kz_stage_rates *rates;   /* stages x steps, for the caller to fill */
    struct kz_entrant *entrants;
    double *flows;
} kz_life_table;

/* Allocates the rest of a table whose first three members are set. */
bool kz_life_table_open(kz_life_table *table, kz_error *error);
void kz_life_table_close(kz_life_table *table);

/* Exact for one step, and else to about 0.1%. INFINITY if a breeder never dies. */
double kz_lifetime_offspring(const kz_life_table *table);
