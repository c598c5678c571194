/* Searches a scenario's numbers for the plan with the least harm or cost, budget by budget. */
#pragma once

#include "ensemble/posterior.h"
#include "io/temporary_file.h"
#include "study/optimise/optimum.h"
#include "study/optimise/plan_trials.h"

#include <stdio.h>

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
