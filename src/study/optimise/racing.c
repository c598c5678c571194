/* Racing, for the best plan that reaches a chance of eradication. That plan lies next to those that
 * fall short, so halving on a few runs would lose it. Here a plan is only ruled out on evidence,
 * and the most promising of the others get twice as many runs, until none could beat the best. */
#include "base/numerics.h"
#include "study/optimise/search.h"

enum { ADVANCED_AT_ONCE = 8 };

/* Of the upper limit that rules a plan out. It is high, since a plan is tested after each round. */
static const double CONFIDENCE = 0.99;

static bool is_enough(const kz_search *self, int eradications) {
    return (double)eradications / self->spec->replicates >= self->spec->eradication;
}

bool kz_reaches_target(const kz_search *self, kz_plan_runs runs) {
    return is_enough(self, kz_eradications(runs));
}

static bool is_ruled_out(const kz_search *self, const kz_candidate_plan *plan) {
    int hits = kz_eradications(plan->runs);
    int misses = plan->runs.count - hits;
    return !is_enough(self, self->spec->replicates - misses) ||
           (plan->fresh.count && !kz_reaches_target(self, plan->fresh)) ||
           (misses && kz_inverse_beta(hits + 1, misses, CONFIDENCE) < self->spec->eradication);
}

static bool is_finished(const kz_search *self, const kz_candidate_plan *plan) {
    return plan->runs.count == self->spec->replicates;
}

/* The entrants become the unfinished plans that could beat the best one that reaches the target.
 * False if there is no such best, and no plan may yet become it. */
static bool enter_promising(const kz_search *self, kz_budget_search *within) {
    kz_ranked best = {INFINITY, INFINITY, -1};
    within->entrant_count = 0;
    for (int i = 0; i < within->candidate_count; i++) {
        const kz_candidate_plan *plan = &within->candidates[i];
        if (is_ruled_out(self, plan))
            continue;
        if (is_finished(self, plan)) {
            kz_ranked rank = kz_rank(self, within, i, plan->runs.count);
            best = kz_ranks_before(rank, best) ? rank : best;
        } else {
            kz_plan_value hope = kz_optimistic_value(self->goal, plan->runs);
            within->entrants[within->entrant_count++] = (kz_ranked){hope.outcome, hope.cost, i};
        }
    }
    kz_sort_entrants(within);
    int count = 0;
    while (count < within->entrant_count && count < ADVANCED_AT_ONCE &&
           kz_ranks_before(within->entrants[count], best))
        count++;
    within->entrant_count = count;
    within->best = best.candidate;
    return count > 0 || best.candidate >= 0;
}

/* The entrants become the unfinished among the few with the highest chance, or else with the fewest
 * individuals left. */
static void enter_closest(const kz_search *self, kz_budget_search *within) {
    for (int i = 0; i < within->candidate_count; i++) {
        kz_plan_runs runs = within->candidates[i].runs;
        within->entrants[i] =
            (kz_ranked){-(double)kz_eradications(runs) / runs.count, kz_mean_left(runs), i};
    }
    within->entrant_count = within->candidate_count;
    kz_sort_entrants(within);
    within->best = within->entrants[0].candidate;
    within->entrant_count = 0;
    for (int i = 0; i < within->candidate_count && i < KZ_FEWEST_SURVIVORS; i++)
        if (!is_finished(self, &within->candidates[within->entrants[i].candidate]))
            within->entrants[within->entrant_count++] = within->entrants[i];
}

/* In the first round, only new plans run. */
static bool run_round(kz_search *self, bool first, kz_error *error) {
    KZ_EACH_BUDGET (within, self)
        for (int i = 0; i < within->entrant_count; i++) {
            int candidate = within->entrants[i].candidate;
            int runs = kz_next_runs(self, first ? 0 : within->candidates[candidate].runs.count);
            if (!kz_queue_runs(self, within, candidate, runs, error))
                return false;
        }
    return kz_plan_trials_finish(self->trials, error);
}

bool kz_race(kz_search *self, kz_error *error) {
    for (bool first = true, goes_on = true; goes_on; first = false) {
        if (!run_round(self, first, error))
            return false;
        goes_on = false;
        KZ_EACH_BUDGET (within, self) {
            if (!enter_promising(self, within))
                enter_closest(self, within);
            goes_on |= within->entrant_count > 0;
        }
    }
    return true;
}
