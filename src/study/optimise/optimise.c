/* Chooses the plans that compete: all of them, or where there are too many a random sample, after
 * which a pattern search tries the best one's neighbours, ever nearer, until none is better. */
#include "study/optimise/optimise.h"

#include "stats/generator.h"
#include "study/optimise/search.h"

#include <stdlib.h>

enum { MOST_MOVES = 50, MOST_REPLICATES = 1 << 18 };

/* Keys that share a budget trade against each other, so up to this many also move in pairs. */
enum { MOST_PAIRED_KEYS = 6 };

/* Each round costs about as much as the first. The last survivors get more, and then fresh runs. */
double kz_search_runs(const kz_scenario *scenario) {
    const kz_optimise_spec *spec = &scenario->optimise;
    double plans = 1;
    for (int key = 0; key < spec->parameters.count; key++)
        plans *= (double)spec->parameters.entries[key].levels.count;
    plans = fmin(plans, spec->plans);
    double rounds = 1 + fmax(0, log2((double)spec->replicates / KZ_FIRST_ROUND_RUNS)) / 2;
    double halving =
        plans * KZ_FIRST_ROUND_RUNS * rounds + KZ_FEWEST_SURVIVORS * (double)spec->replicates;
    return fmax(1, (double)spec->budgets.count) *
           (fmin(halving, plans * spec->replicates) +
            fmin(plans, KZ_FEWEST_SURVIVORS) * spec->replicates);
}

static int levels_of(const kz_search *self, int key) {
    return (int)self->spec->parameters.entries[key].levels.count;
}

static double combinations(const kz_search *self) {
    double count = 1;
    for (int key = 0; key < self->spec->parameters.count; key++)
        count *= levels_of(self, key);
    return count;
}

static void add_first_candidates(const kz_search *self, kz_budget_search *within) {
    bool all = combinations(self) <= self->spec->plans;
    kz_generator generator = {self->study->scenario->seed, KZ_STREAM_DESIGN, 0};
    for (int number = 0; number < fmin(combinations(self), self->spec->plans); number++) {
        kz_candidate_plan plan = {0};
        for (int key = self->spec->parameters.count - 1, rest = number; key >= 0; key--) {
            int levels = levels_of(self, key);
            plan.levels[key] =
                all ? rest % levels : (int)(kz_generator_uniform(&generator) * levels);
            rest /= levels;
        }
        kz_enter_candidate(within, plan.levels);
    }
}

static void move(const kz_search *self, kz_candidate_plan *plan, int key, double share) {
    int last = levels_of(self, key) - 1;
    double stride = copysign(fmax(1, round(fabs(share) * last)), share);
    plan->levels[key] = (int)fmax(0, fmin(last, plan->levels[key] + stride));
}

static void add_neighbours(const kz_search *self, kz_budget_search *within) {
    kz_candidate_plan centre = within->candidates[within->best];
    double share = within->share;
    int keys = self->spec->parameters.count;
    for (int first = 0; first < 2 * keys; first++) {
        kz_candidate_plan plan = centre;
        move(self, &plan, first / 2, first % 2 ? share : -share);
        kz_enter_candidate(within, plan.levels);
        for (int second = first / 2 * 2 + 2; keys <= MOST_PAIRED_KEYS && second < 2 * keys;
             second++) {
            kz_candidate_plan pair = plan;
            move(self, &pair, second / 2, second % 2 ? share : -share);
            kz_enter_candidate(within, pair.levels);
        }
    }
}

static bool choose_best(kz_search *self, kz_error *error) {
    return self->spec->eradication > 0 ? kz_race(self, error) : kz_halve(self, error);
}

static bool pattern_search(kz_search *self, kz_error *error) {
    int most_levels = 1;
    for (int key = 0; key < self->spec->parameters.count; key++)
        most_levels = (int)fmax(most_levels, levels_of(self, key));
    bool goes_on = true;
    for (int moves = 0; goes_on && moves < MOST_MOVES; moves++) {
        int centres[KZ_MAX_BUDGETS] = {0};
        KZ_EACH_BUDGET (within, self) {
            centres[within - self->searches] = within->best;
            if (within->share > 0)
                add_neighbours(self, within);
        }
        if (!choose_best(self, error))
            return false;
        goes_on = false;
        KZ_EACH_BUDGET (within, self) {
            if (within->best == centres[within - self->searches])
                within->share = within->share * (most_levels - 1) < 1.5 ? 0 : within->share / 2;
            goes_on |= within->share > 0;
        }
    }
    return true;
}

static bool search_budgets(kz_search *self, kz_optimum *optimum, kz_error *error) {
    KZ_EACH_BUDGET (within, self)
        add_first_candidates(self, within);
    return choose_best(self, error) &&
           (combinations(self) <= self->spec->plans || pattern_search(self, error)) &&
           kz_score_winners(self, optimum, error);
}

static bool has_quarantine(const kz_management *plan) {
    for (int i = 0; i < plan->zone_count; i++)
        if (plan->zones[i].quarantine)
            return true;
    return false;
}

static bool has_something_to_search(const kz_scenario *scenario, kz_error *error) {
    const kz_optimise_spec *spec = &scenario->optimise;
    const kz_management *plan = scenario->management;
    if (!plan || plan->treatment_count + plan->survey_count == 0)
        return kz_refuse(error, "%s needs an entry in `treatments` or `surveys`", spec->source);
    if ((spec->goal == KZ_LEAST_DAMAGE || spec->goal == KZ_LEAST_DAMAGE_AND_COST) &&
        plan->impact_count == 0)
        return kz_refuse(
            error, "%s needs an entry in `impacts` to tell the damage, or minimise = \"area\"",
            spec->source);
    if (spec->goal == KZ_LEAST_ESCAPE && !has_quarantine(plan))
        return kz_refuse(error,
                         "%s needs an entry in `zones` with quarantine = true to tell an escape",
                         spec->source);
    if (spec->budgets.count && !isfinite(plan->budget.amount))
        return kz_refuse(error,
                         "%s needs a `budget` to say whether `budgets` are per_step or per_year",
                         spec->source);
    return spec->replicates <= MOST_REPLICATES ||
           kz_refuse(error, "a search gives a plan at most %d replicates, not %d", MOST_REPLICATES,
                     spec->replicates);
}

static bool set_up_searches(kz_search *self, kz_error *error) {
    kz_numbers budgets = self->spec->budgets;
    if (!budgets.count)
        budgets = (kz_numbers){&self->study->scenario->management->budget.amount, 1};
    size_t neighbours =
        (size_t)2 * MOST_PAIRED_KEYS * MOST_PAIRED_KEYS + (size_t)2 * KZ_MAX_PLAN_KEYS;
    size_t room = (size_t)self->spec->plans + MOST_MOVES * neighbours;
    for (size_t i = 0; i < budgets.count; i++) {
        kz_budget_search *within = &self->searches[self->search_count++];
        *within = (kz_budget_search){budgets.values[i], .best = -1, .share = 0.25};
        if (!(within->candidates = kz_allocate(room, sizeof *within->candidates, error)) ||
            !(within->entrants = kz_allocate(room, sizeof *within->entrants, error)))
            return false;
    }
    self->goal.spec = self->spec;
    self->goal.scratch = kz_allocate(2 * (size_t)self->spec->replicates, sizeof(double), error);
    return self->goal.scratch;
}

/* A bound on the runs in a round, since each may take memory of its own. */
static int longest_list(const kz_search *self) {
    double plans = fmin(combinations(self), self->spec->plans);
    return (int)fmin(plans * self->spec->replicates * self->search_count, KZ_PLAN_BATCH);
}

static bool set_up(kz_search *self, kz_optimum *optimum, kz_error *error) {
    return has_something_to_search(self->study->scenario, error) &&
           (self->trials = kz_plan_trials_create(self->study, &optimum->runs, error)) &&
           kz_study_check_priors(self->study, &self->spec->parameters, error) &&
           set_up_searches(self, error) &&
           kz_plan_trials_open(self->trials, longest_list(self), error);
}

bool kz_optimise(kz_study *study, kz_optimum *optimum, kz_error *error) {
    kz_search self = {.study = study, .spec = &study->scenario->optimise};
    bool ok = set_up(&self, optimum, error);
    ok = kz_ranks_agree(study->ranks, ok, error) && ok && search_budgets(&self, optimum, error);
    kz_search_free(&self);
    return ok || study->stopped_early;
}
