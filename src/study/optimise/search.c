#include "study/optimise/search.h"

#include <stdlib.h>

void kz_search_free(kz_search *self) {
    kz_plan_trials_free(self->trials);
    free(self->goal.scratch);
    KZ_EACH_BUDGET (within, self) {
        for (int i = 0; i < within->candidate_count; i++) {
            free(within->candidates[i].runs.scores);
            free(within->candidates[i].fresh.scores);
        }
        free(within->candidates);
        free(within->entrants);
    }
}

void kz_enter_candidate(kz_budget_search *within, const int *levels) {
    size_t size = sizeof within->candidates->levels;
    int index = 0;
    while (index < within->candidate_count &&
           memcmp(within->candidates[index].levels, levels, size) != 0)
        index++;
    if (index == within->candidate_count)
        memcpy(within->candidates[within->candidate_count++].levels, levels, size);
    for (int i = 0; i < within->entrant_count; i++)
        if (within->entrants[i].candidate == index)
            return;
    within->entrants[within->entrant_count++].candidate = index;
}

int kz_next_runs(const kz_search *self, int runs) {
    return (int)fmin(self->spec->replicates, runs ? 2 * runs : KZ_FIRST_ROUND_RUNS);
}

static bool queue(kz_search *self, double budget, const int *levels, int first_replicate,
                  kz_plan_runs *runs, int count, kz_error *error) {
    if (runs->count >= count)
        return true;
    kz_plan_score *scores = realloc(runs->scores, (size_t)count * sizeof *scores);
    if (!scores)
        return kz_fail(error, "out of memory");
    runs->scores = scores;
    for (; runs->count < count; runs->count++)
        if (!kz_plan_trials_add(self->trials, levels, budget, first_replicate + runs->count,
                                &scores[runs->count], error))
            return false;
    return true;
}

/* The first replicates are kept for the winner's score, so that its scenario repeats that. */
bool kz_queue_runs(kz_search *self, const kz_budget_search *within, int candidate, int runs,
                   kz_error *error) {
    kz_candidate_plan *plan = &within->candidates[candidate];
    return queue(self, within->budget, plan->levels, self->spec->replicates, &plan->runs, runs,
                 error);
}

bool kz_queue_fresh_runs(kz_search *self, const kz_budget_search *within, int candidate, int runs,
                         kz_error *error) {
    kz_candidate_plan *plan = &within->candidates[candidate];
    return queue(self, within->budget, plan->levels, 0, &plan->fresh, runs, error);
}

kz_ranked kz_rank(const kz_search *self, const kz_budget_search *within, int candidate, int runs) {
    kz_plan_runs first = {within->candidates[candidate].runs.scores, runs};
    kz_plan_value value = kz_value_of(self->goal, first);
    /* Of plans that never eradicate, the cheapest would lead a search away from those that do. */
    bool never = self->spec->goal == KZ_LEAST_PERSISTENCE && value.outcome == 1;
    return (kz_ranked){value.outcome, never ? kz_mean_left(first) : value.cost, candidate};
}

bool kz_ranks_before(kz_ranked one, kz_ranked other) {
    if (one.first != other.first)
        return one.first < other.first;
    return one.second != other.second ? one.second < other.second : one.candidate < other.candidate;
}

static int best_first(const void *a, const void *b) {
    const kz_ranked *left = a;
    const kz_ranked *right = b;
    return kz_ranks_before(*right, *left) - kz_ranks_before(*left, *right);
}

void kz_sort_entrants(kz_budget_search *within) {
    qsort(within->entrants, (size_t)within->entrant_count, sizeof *within->entrants, best_first);
}
