/* Runs the plans that a search asks for, in batches, and scores each run. */
#pragma once

#include "study/study.h"

enum { KZ_PLAN_BATCH = 1 << 14 };

typedef struct {
    double outcome, cost;
    double left; /* 0 if the pest was eradicated; NaN if a checkpoint does not say */
} kz_plan_score;

typedef struct kz_plan_trials kz_plan_trials;

/* Checks the keys to vary. Each finished trial will add 1 to `runs`. */
kz_plan_trials *kz_plan_trials_create(kz_study *study, int *runs, kz_error *error);

/* Makes the workers, for batches of up to `longest` trials. */
bool kz_plan_trials_open(kz_plan_trials *self, int longest, kz_error *error);
void kz_plan_trials_free(kz_plan_trials *self);

/* A plan has a level for each key of the search. Its score is in `score` by the end of the next
 * kz_plan_trials_finish. Both are false also when the study was stopped. */
bool kz_plan_trials_add(kz_plan_trials *self, const int *levels, double budget, int replicate,
                        kz_plan_score *score, kz_error *error);
bool kz_plan_trials_finish(kz_plan_trials *self, kz_error *error);

void kz_plan_values(const kz_optimise_spec *spec, const int *levels, double *values);

/* The key that `optimise.budgets` sets. */
const char *kz_budget_key(const kz_scenario *scenario);
