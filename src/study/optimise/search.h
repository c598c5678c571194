/* A search under way. Its candidate plans run on the same replicates, round by round. The searches
 * within all budgets go in step, so that each round has runs enough to fill a GPU. */
#pragma once

#include "study/optimise/goal.h"
#include "study/optimise/optimum.h"

enum { KZ_FIRST_ROUND_RUNS = 8, KZ_FEWEST_SURVIVORS = 4 };

typedef struct {
    int levels[KZ_MAX_PLAN_KEYS];
    kz_plan_runs runs;  /* of the search */
    kz_plan_runs fresh; /* on the replicates that are kept for scoring; most have none */
} kz_candidate_plan;

/* Ordered by `first`, then `second`, then `candidate`; the least is the best. */
typedef struct {
    double first, second;
    int candidate;
} kz_ranked;

/* The search within one budget. */
typedef struct {
    double budget;
    kz_candidate_plan *candidates;
    int candidate_count;
    kz_ranked *entrants; /* of the next round */
    int entrant_count;
    int best;     /* -1 at first */
    double share; /* of each key's levels, by which the pattern search moves; 0 once it has ended */
} kz_budget_search;

typedef struct {
    kz_study *study;
    const kz_optimise_spec *spec;
    kz_goal_measure goal;
    kz_budget_search searches[KZ_MAX_BUDGETS];
    int search_count;
    kz_plan_trials *trials;
} kz_search;

/* NOLINTBEGIN(bugprone-macro-parentheses): `within` is declared */
#define KZ_EACH_BUDGET(within, search)                                                             \
    for (kz_budget_search *within = (search)->searches;                                            \
         within < (search)->searches + (search)->search_count; within++)
/* NOLINTEND(bugprone-macro-parentheses) */

void kz_search_free(kz_search *self);

/* Makes the plan a candidate and an entrant, unless it is already. */
void kz_enter_candidate(kz_budget_search *within, const int *levels);

/* How many runs a plan has after its next round. */
int kz_next_runs(const kz_search *self, int runs);

/* These queue what a candidate lacks of `runs`, in the search or on the fresh replicates. The
 * scores are there after kz_plan_trials_finish. */
bool kz_queue_runs(kz_search *self, const kz_budget_search *within, int candidate, int runs,
                   kz_error *error);
bool kz_queue_fresh_runs(kz_search *self, const kz_budget_search *within, int candidate, int runs,
                         kz_error *error);

/* By the goal over its first `runs`, and then by cost. */
kz_ranked kz_rank(const kz_search *self, const kz_budget_search *within, int candidate, int runs);
bool kz_ranks_before(kz_ranked one, kz_ranked other);
void kz_sort_entrants(kz_budget_search *within);

/* Each of these runs the entrants and sets `best`, in every budget. */

/* halving.c */
bool kz_halve(kz_search *self, kz_error *error);

/* racing.c: for a search with `eradication`. If no plan reaches it, `best` is the closest. */
bool kz_race(kz_search *self, kz_error *error);
bool kz_reaches_target(const kz_search *self, kz_plan_runs runs);

/* fresh_scores.c */
bool kz_score_winners(kz_search *self, kz_optimum *optimum, kz_error *error);
