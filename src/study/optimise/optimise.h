/* Searches a scenario's numbers for the plan with the least harm or cost, budget by budget. */
#pragma once

#include "ensemble/posterior.h"
#include "io/temporary_file.h"
#include "stats/intervals.h"
#include "study/optimise/plan_trials.h"

#include <stdio.h>

enum { KZ_MAX_TIES = 7 };

/* A plan that the search tried, with its scores over the `runs` that it was given. */
typedef struct {
    double values[KZ_MAX_PLAN_KEYS];
    double budget;
    int runs;
    double outcome, cost, eradication;
} kz_tried_plan;

/* A plan as scored on replicates that the search never saw. */
typedef struct {
    int plan; /* among those tried */
    kz_interval outcome, cost, eradication;
} kz_scored_plan;

/* The best for one budget. */
typedef struct {
    kz_scored_plan best;
    bool falls_short; /* no plan reaches `eradication`, and this is only the closest */
    kz_scored_plan ties[KZ_MAX_TIES];
    int tie_count;
    int untested; /* further plans that the search could not tell from the best */
} kz_winner;

typedef struct {
    kz_tried_plan *tried;
    int tried_count;
    kz_winner winners[KZ_MAX_BUDGETS];
    int winner_count;
    int runs;
} kz_optimum;

/* Every rank calls it, and gets the same. `optimum` starts zeroed, and the caller frees `tried`.
 * The study's posterior, if any, has draws for twice the replicates of a plan. */
bool kz_optimise(kz_study *study, kz_optimum *optimum, kz_error *error);

/* About how many runs that takes. */
double kz_search_runs(const kz_scenario *scenario);

/* optimum_files.c */

void kz_write_tried_plans(const kz_scenario *scenario, const kz_optimum *optimum, FILE *csv);

/* As a result holds it. A winner that falls short has the text "". */
bool kz_describe_optimum(const kz_scenario *scenario, const kz_optimum *optimum,
                         const char *const *winner_texts, kz_arrays *arrays, kz_error *error);

/* A scenario that repeats the winner's score, for the caller to free. It also goes to `temporary`,
 * unless that is NULL. `posterior` may be one that was never opened. */
char *kz_write_winner(const kz_study *study, const kz_posterior *posterior,
                      const kz_optimum *optimum, int winner, const kz_temporary_file *temporary,
                      kz_error *error);
