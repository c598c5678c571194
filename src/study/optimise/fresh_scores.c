/* The best of many noisy means is biased low, so the winners, and the plans that the search could
 * not tell from them, are scored on replicates that it never saw. */
#include "study/optimise/search.h"

#include <stdlib.h>

/* An outbreak that gets away may be worse than any that was seen, by this share of the worst one's
 * distance from the mean. With none, the most skewed of the Oregon plans is covered only 90% of the
 * time. */
static const double BEYOND_WORST = 0.5;

static bool best_falls_short(const kz_search *self, const kz_budget_search *within) {
    return !kz_reaches_target(self, within->candidates[within->best].fresh);
}

/* A best plan that falls short on the fresh replicates is ruled out, and the race goes on. */
static bool confirm_best(kz_search *self, kz_error *error) {
    for (bool goes_on = true; goes_on;) {
        KZ_EACH_BUDGET (within, self)
            if (!kz_queue_fresh_runs(self, within, within->best, self->spec->replicates, error))
                return false;
        if (!kz_plan_trials_finish(self->trials, error) ||
            (self->spec->eradication > 0 && !kz_race(self, error)))
            return false;
        goes_on = false;
        KZ_EACH_BUDGET (within, self)
            goes_on |= !within->candidates[within->best].fresh.count;
    }
    return true;
}

static bool is_clearly_short(const kz_search *self, kz_plan_runs runs) {
    return kz_eradication_interval(runs).high < self->spec->eradication;
}

/* Those that the search followed furthest come first, and then the nearest. */
static void enter_contenders(const kz_search *self, kz_budget_search *within) {
    within->entrant_count = 0;
    if (best_falls_short(self, within))
        return;
    for (int i = 0; i < within->candidate_count; i++) {
        kz_plan_runs runs = within->candidates[i].runs;
        kz_plan_gap gap = kz_gap_between(self->goal, runs, within->candidates[within->best].runs);
        if (i != within->best && !gap.is_worse && !is_clearly_short(self, runs))
            within->entrants[within->entrant_count++] = (kz_ranked){-runs.count, fabs(gap.mean), i};
    }
    kz_sort_entrants(within);
}

static bool is_beaten(const kz_search *self, const kz_budget_search *within, int candidate) {
    kz_plan_runs fresh = within->candidates[candidate].fresh;
    return fresh.count &&
           (kz_gap_between(self->goal, fresh, within->candidates[within->best].fresh).is_worse ||
            is_clearly_short(self, fresh));
}

static bool run_unbeaten(kz_search *self, int runs, kz_error *error) {
    KZ_EACH_BUDGET (within, self)
        for (int i = 0; i < within->entrant_count && i < KZ_MAX_TIES; i++) {
            int candidate = within->entrants[i].candidate;
            if (!is_beaten(self, within, candidate) &&
                !kz_queue_fresh_runs(self, within, candidate, runs, error))
                return false;
        }
    return kz_plan_trials_finish(self->trials, error);
}

/* Many contenders only had too few runs, and a quarter of the fresh ones beats them. */
static bool run_contenders(kz_search *self, kz_error *error) {
    KZ_EACH_BUDGET (within, self)
        enter_contenders(self, within);
    int quarter = self->spec->replicates / 4;
    bool in_two = quarter > KZ_FIRST_ROUND_RUNS && kz_enough_to_rank(self->spec, quarter);
    return (!in_two || run_unbeaten(self, quarter, error)) &&
           run_unbeaten(self, self->spec->replicates, error);
}

typedef struct {
    kz_plan_value least, most;
} extremes;

static extremes extremes_of(const kz_candidate_plan *plan) {
    extremes seen = {{NAN, NAN}, {NAN, NAN}};
    for (int i = 0; i < plan->runs.count + plan->fresh.count; i++) {
        kz_plan_score score =
            i < plan->runs.count ? plan->runs.scores[i] : plan->fresh.scores[i - plan->runs.count];
        seen.least = (kz_plan_value){fmin(seen.least.outcome, score.outcome),
                                     fmin(seen.least.cost, score.cost)};
        seen.most = (kz_plan_value){fmax(seen.most.outcome, score.outcome),
                                    fmax(seen.most.cost, score.cost)};
    }
    return seen;
}

/* Runs that all did no harm do not show that none can. A failure is taken to be as bad as the worst
 * run of the mildest plan that had one. NaN if none had. */
static double mildest_failure(const kz_budget_search *within) {
    double mildest = NAN;
    for (int i = 0; i < within->candidate_count; i++) {
        double worst = extremes_of(&within->candidates[i]).most.outcome;
        mildest = worst > 0 ? fmin(mildest, worst) : mildest;
    }
    return mildest;
}

/* The lowest share of its own mean that any plan's run cost. A plan that spends its whole budget in
 * all these runs may yet end early in a rare one, as other plans show. */
static double deepest_saving(const kz_search *self, const kz_budget_search *within) {
    double share = 1;
    for (int i = 0; i < within->candidate_count; i++) {
        const kz_candidate_plan *plan = &within->candidates[i];
        extremes seen = extremes_of(plan);
        if (seen.least.cost < seen.most.cost)
            share = fmin(share, seen.least.cost / kz_value_of(self->goal, plan->runs).cost);
    }
    return share;
}

static kz_scored_plan score(const kz_search *self, const kz_budget_search *within, int candidate,
                            int first_plan) {
    const kz_candidate_plan *plan = &within->candidates[candidate];
    extremes seen = extremes_of(plan);
    double saving = deepest_saving(self, within);
    if (saving < 1)
        seen.least.cost = fmin(seen.least.cost, saving * kz_value_of(self->goal, plan->fresh).cost);
    if (self->spec->goal == KZ_LEAST_COST)
        seen.least.outcome = seen.least.cost;
    else if (seen.most.outcome == 0)
        seen.most.outcome = mildest_failure(within);
    else if (seen.least.outcome < seen.most.outcome)
        seen.most.outcome += BEYOND_WORST * (seen.most.outcome - kz_mean_outcome(plan->fresh));
    return (kz_scored_plan){
        first_plan + candidate,
        kz_goal_interval(self->goal, plan->fresh, seen.least.outcome, seen.most.outcome),
        kz_cost_interval(self->goal, plan->fresh, seen.least.cost, seen.most.cost),
        kz_eradication_interval(plan->fresh)};
}

static kz_winner winner_of(const kz_search *self, const kz_budget_search *within, int first_plan) {
    kz_winner winner = {.best = score(self, within, within->best, first_plan),
                        .falls_short = best_falls_short(self, within)};
    for (int i = 0; i < within->entrant_count; i++) {
        int candidate = within->entrants[i].candidate;
        if (is_beaten(self, within, candidate))
            continue;
        if (within->candidates[candidate].fresh.count && winner.tie_count < KZ_MAX_TIES)
            winner.ties[winner.tie_count++] = score(self, within, candidate, first_plan);
        else
            winner.untested++;
    }
    return winner;
}

static bool note_tried(const kz_search *self, const kz_budget_search *within, kz_optimum *optimum,
                       kz_error *error) {
    kz_tried_plan *tried = realloc(
        optimum->tried, ((size_t)optimum->tried_count + within->candidate_count) * sizeof *tried);
    if (!tried)
        return kz_fail(error, "out of memory");
    optimum->tried = tried;
    for (int i = 0; i < within->candidate_count; i++) {
        const kz_candidate_plan *plan = &within->candidates[i];
        kz_plan_value value = kz_value_of(self->goal, plan->runs);
        kz_tried_plan *entry = &tried[optimum->tried_count++];
        *entry = (kz_tried_plan){.budget = within->budget,
                                 .runs = plan->runs.count,
                                 .outcome = value.outcome,
                                 .cost = value.cost,
                                 .eradication = kz_eradication_interval(plan->runs).mean};
        kz_plan_values(self->spec, plan->levels, entry->values);
    }
    return true;
}

bool kz_score_winners(kz_search *self, kz_optimum *optimum, kz_error *error) {
    if (!confirm_best(self, error) || !run_contenders(self, error))
        return false;
    KZ_EACH_BUDGET (within, self) {
        optimum->winners[optimum->winner_count++] = winner_of(self, within, optimum->tried_count);
        if (!note_tried(self, within, optimum, error))
            return false;
    }
    return true;
}
