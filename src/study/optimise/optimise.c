/* Successive halving: candidate plans run on the same replicates, and after each round the worse
 * half is dropped, and the rest get twice as many. Where there are too many plans to try, it begins
 * with a random sample, and a pattern search then tries the best one's neighbours, ever nearer,
 * until none is better. The searches within all budgets go in step, so that each round has runs
 * enough to fill a GPU. */
#include "study/optimise/optimise.h"

#include "stats/generator.h"

#include <stdlib.h>

enum { FIRST_ROUND_RUNS = 8, MOST_ROUNDS = 16, FEWEST_SURVIVORS = 4, MOST_MOVES = 50 };
enum { MOST_REPLICATES = FIRST_ROUND_RUNS << (MOST_ROUNDS - 1) };

/* Keys that share a budget trade against each other, so up to this many also move in pairs. */
enum { MOST_PAIRED_KEYS = 6 };

typedef struct {
    int levels[KZ_MAX_PLAN_KEYS];
    int rounds;
    kz_plan_score sums[MOST_ROUNDS]; /* over the replicates up to each round's last */
} candidate;

typedef struct {
    kz_plan_score sum;
    int candidate;
} ranked;

/* The search within one budget. */
typedef struct {
    double budget;
    candidate *candidates;
    int candidate_count;
    ranked *survivors; /* still in the successive halving */
    int survivor_count;
    ranked best;  /* of no candidate at first */
    double share; /* of each key's levels, by which the pattern search moves; 0 once it has ended */
} budget_search;

typedef struct {
    kz_study *study;
    const kz_optimise_spec *spec;
    kz_optimum *optimum;
    budget_search searches[KZ_MAX_BUDGETS];
    int search_count;
    kz_plan_trials *trials;
} search;

static int runs_after(const search *self, int rounds) {
    return rounds ? (int)fmin(self->spec->replicates, FIRST_ROUND_RUNS << (rounds - 1)) : 0;
}

static int best_first(const void *a, const void *b) {
    const ranked *left = a;
    const ranked *right = b;
    if (left->sum.outcome != right->sum.outcome)
        return left->sum.outcome < right->sum.outcome ? -1 : 1;
    if (left->sum.cost != right->sum.cost)
        return left->sum.cost < right->sum.cost ? -1 : 1;
    return left->candidate - right->candidate;
}

/* The first replicates are kept for the winner's score, so that its scenario repeats that. */
static bool enqueue_round(search *self, const budget_search *within, int round, kz_error *error) {
    for (int i = 0; i < within->survivor_count; i++) {
        candidate *plan = &within->candidates[within->survivors[i].candidate];
        if (plan->rounds > round)
            continue;
        plan->sums[plan->rounds++] = round ? plan->sums[round - 1] : (kz_plan_score){0};
        for (int run = runs_after(self, round); run < runs_after(self, round + 1); run++)
            if (!kz_plan_trials_add(self->trials, plan->levels, within->budget,
                                    self->spec->replicates + run, &plan->sums[round], error))
                return false;
    }
    return true;
}

static void keep_better_half(budget_search *within, int round) {
    for (int i = 0; i < within->survivor_count; i++)
        within->survivors[i].sum = within->candidates[within->survivors[i].candidate].sums[round];
    qsort(within->survivors, (size_t)within->survivor_count, sizeof *within->survivors, best_first);
    if (within->survivor_count > FEWEST_SURVIVORS)
        within->survivor_count = (int)fmax(FEWEST_SURVIVORS, ceil(within->survivor_count / 2.0));
}

static bool successive_halving(search *self, kz_error *error) {
    for (int round = 0; runs_after(self, round) < self->spec->replicates; round++) {
        for (int i = 0; i < self->search_count; i++)
            if (!enqueue_round(self, &self->searches[i], round, error))
                return false;
        if (!kz_plan_trials_finish(self->trials, error))
            return false;
        for (int i = 0; i < self->search_count; i++)
            keep_better_half(&self->searches[i], round);
    }
    return true;
}

/* Ends a successive halving, whose last survivor becomes the best if it is better, or the first. */
static bool take_survivor(budget_search *within) {
    int incumbent = within->best.candidate;
    if (within->survivor_count > 0 &&
        (incumbent < 0 || best_first(within->survivors, &within->best) < 0))
        within->best = within->survivors[0];
    within->survivor_count = 0;
    return within->best.candidate != incumbent;
}

static void add_candidate(budget_search *within, const candidate *plan) {
    int index = 0;
    while (index < within->candidate_count &&
           memcmp(within->candidates[index].levels, plan->levels, sizeof plan->levels) != 0)
        index++;
    if (index == within->candidate_count) {
        within->candidates[within->candidate_count++] = (candidate){0};
        memcpy(within->candidates[index].levels, plan->levels, sizeof plan->levels);
    }
    for (int i = 0; i < within->survivor_count; i++)
        if (within->survivors[i].candidate == index)
            return;
    within->survivors[within->survivor_count++].candidate = index;
}

/* Each round costs about as much as the first. The last survivors and the winner get more. */
double kz_search_runs(const kz_scenario *scenario) {
    const kz_optimise_spec *spec = &scenario->optimise;
    double plans = 1;
    for (int key = 0; key < spec->parameters.count; key++)
        plans *= (double)spec->parameters.entries[key].levels.count;
    plans = fmin(plans, spec->plans);
    double rounds = 1 + fmax(0, log2((double)spec->replicates / FIRST_ROUND_RUNS)) / 2;
    double halving =
        plans * FIRST_ROUND_RUNS * rounds + FEWEST_SURVIVORS * (double)spec->replicates;
    return fmax(1, (double)spec->budgets.count) *
           (fmin(halving, plans * spec->replicates) + spec->replicates);
}

static int levels_of(const search *self, int key) {
    return (int)self->spec->parameters.entries[key].levels.count;
}

static double combinations(const search *self) {
    double count = 1;
    for (int key = 0; key < self->spec->parameters.count; key++)
        count *= levels_of(self, key);
    return count;
}

static void add_first_candidates(const search *self, budget_search *within) {
    bool all = combinations(self) <= self->spec->plans;
    kz_generator generator = {self->study->scenario->seed, KZ_STREAM_DESIGN, 0};
    for (int number = 0; number < fmin(combinations(self), self->spec->plans); number++) {
        candidate plan = {0};
        for (int key = self->spec->parameters.count - 1, rest = number; key >= 0; key--) {
            int levels = levels_of(self, key);
            plan.levels[key] =
                all ? rest % levels : (int)(kz_generator_uniform(&generator) * levels);
            rest /= levels;
        }
        add_candidate(within, &plan);
    }
}

static void move(const search *self, candidate *plan, int key, double share) {
    int last = levels_of(self, key) - 1;
    double stride = copysign(fmax(1, round(fabs(share) * last)), share);
    plan->levels[key] = (int)fmax(0, fmin(last, plan->levels[key] + stride));
}

static void add_neighbours(const search *self, budget_search *within) {
    candidate centre = within->candidates[within->best.candidate];
    double share = within->share;
    int keys = self->spec->parameters.count;
    for (int first = 0; first < 2 * keys; first++) {
        candidate plan = centre;
        move(self, &plan, first / 2, first % 2 ? share : -share);
        add_candidate(within, &plan);
        for (int second = first / 2 * 2 + 2; keys <= MOST_PAIRED_KEYS && second < 2 * keys;
             second++) {
            candidate pair = plan;
            move(self, &pair, second / 2, second % 2 ? share : -share);
            add_candidate(within, &pair);
        }
    }
}

static bool pattern_search(search *self, kz_error *error) {
    int most_levels = 1;
    for (int key = 0; key < self->spec->parameters.count; key++)
        most_levels = (int)fmax(most_levels, levels_of(self, key));
    budget_search *end = self->searches + self->search_count;
    bool goes_on = true;
    for (int moves = 0; goes_on && moves < MOST_MOVES; moves++) {
        for (budget_search *within = self->searches; within < end; within++)
            if (within->share > 0)
                add_neighbours(self, within);
        if (!successive_halving(self, error))
            return false;
        goes_on = false;
        for (budget_search *within = self->searches; within < end; within++) {
            if (!take_survivor(within))
                within->share = within->share * (most_levels - 1) < 1.5 ? 0 : within->share / 2;
            goes_on |= within->share > 0;
        }
    }
    return true;
}

static bool note_tried(const search *self, const budget_search *within, kz_error *error) {
    kz_optimum *optimum = self->optimum;
    kz_tried_plan *tried = realloc(
        optimum->tried, ((size_t)optimum->tried_count + within->candidate_count) * sizeof *tried);
    if (!tried)
        return kz_fail(error, "out of memory");
    optimum->tried = tried;
    for (const candidate *plan = within->candidates;
         plan < within->candidates + within->candidate_count; plan++) {
        int runs = runs_after(self, plan->rounds);
        kz_plan_score sum = plan->sums[plan->rounds - 1];
        kz_tried_plan *entry = &tried[optimum->tried_count++];
        *entry = (kz_tried_plan){{0}, within->budget, runs, sum.outcome / runs, sum.cost / runs};
        kz_plan_values(self->spec, plan->levels, entry->values);
    }
    return true;
}

/* `scores` has one for each replicate. */
static bool note_winner(const search *self, const budget_search *within,
                        const kz_plan_score *scores, kz_error *error) {
    kz_optimum *optimum = self->optimum;
    size_t count = (size_t)self->spec->replicates;
    double *outcomes = kz_allocate(2 * count, sizeof *outcomes, error);
    if (!outcomes)
        return false;
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = scores[i].outcome;
        outcomes[count + i] = scores[i].cost;
    }
    optimum->winners[optimum->winner_count++] =
        (kz_winner){optimum->tried_count + within->best.candidate,
                    kz_estimate_mean(outcomes, count), kz_estimate_mean(outcomes + count, count)};
    free(outcomes);
    return note_tried(self, within, error);
}

static bool score_winners(search *self, kz_error *error) {
    size_t count = (size_t)self->spec->replicates;
    kz_plan_score *scores = kz_allocate((size_t)self->search_count * count, sizeof *scores, error);
    bool ok = scores;
    for (size_t i = 0; ok && i < (size_t)self->search_count * count; i++) {
        const budget_search *within = &self->searches[i / count];
        ok = kz_plan_trials_add(self->trials, within->candidates[within->best.candidate].levels,
                                within->budget, (int)(i % count), &scores[i], error);
    }
    ok = ok && kz_plan_trials_finish(self->trials, error);
    for (int i = 0; ok && i < self->search_count; i++)
        ok = note_winner(self, &self->searches[i], scores + i * count, error);
    free(scores);
    return ok;
}

static bool search_budgets(search *self, kz_error *error) {
    for (int i = 0; i < self->search_count; i++)
        add_first_candidates(self, &self->searches[i]);
    if (!successive_halving(self, error))
        return false;
    for (int i = 0; i < self->search_count; i++)
        take_survivor(&self->searches[i]);
    return (combinations(self) <= self->spec->plans || pattern_search(self, error)) &&
           score_winners(self, error);
}

static bool has_something_to_search(const kz_scenario *scenario, kz_error *error) {
    const kz_optimise_spec *spec = &scenario->optimise;
    const kz_management *plan = scenario->management;
    if (!plan || plan->treatment_count == 0)
        return kz_refuse(error, "%s needs an entry in `treatments`", spec->source);
    if (spec->goal != KZ_LEAST_AREA && plan->impact_count == 0)
        return kz_refuse(
            error, "%s needs an entry in `impacts` to tell the damage, or minimise = \"area\"",
            spec->source);
    if (spec->budgets.count && !isfinite(plan->budget.amount))
        return kz_refuse(error,
                         "%s needs a `budget` to say whether `budgets` are per_step or per_year",
                         spec->source);
    return spec->replicates <= MOST_REPLICATES ||
           kz_refuse(error, "a search gives a plan at most %d replicates, not %d", MOST_REPLICATES,
                     spec->replicates);
}

static bool set_up_searches(search *self, kz_error *error) {
    kz_numbers budgets = self->spec->budgets;
    if (!budgets.count)
        budgets = (kz_numbers){&self->study->scenario->management->budget.amount, 1};
    size_t neighbours =
        (size_t)2 * MOST_PAIRED_KEYS * MOST_PAIRED_KEYS + (size_t)2 * KZ_MAX_PLAN_KEYS;
    size_t room = (size_t)self->spec->plans + MOST_MOVES * neighbours;
    for (size_t i = 0; i < budgets.count; i++) {
        budget_search *within = &self->searches[self->search_count++];
        *within = (budget_search){budgets.values[i], .best.candidate = -1, .share = 0.25};
        if (!(within->candidates = kz_allocate(room, sizeof *within->candidates, error)) ||
            !(within->survivors = kz_allocate(room, sizeof *within->survivors, error)))
            return false;
    }
    return true;
}

/* A bound on the runs in a round, since each may take memory of its own. */
static int longest_list(const search *self) {
    double plans = fmin(combinations(self), self->spec->plans);
    if (combinations(self) > plans)
        return (int)fmin(plans * self->spec->replicates * self->search_count, KZ_PLAN_BATCH);
    double most = self->spec->replicates;
    for (int round = 0; runs_after(self, round) < self->spec->replicates; round++) {
        most = fmax(most, plans * (runs_after(self, round + 1) - runs_after(self, round)));
        plans = fmin(plans, fmax(FEWEST_SURVIVORS, ceil(plans / 2)));
    }
    return (int)fmin(most * self->search_count, KZ_PLAN_BATCH);
}

static bool set_up(search *self, kz_error *error) {
    return has_something_to_search(self->study->scenario, error) &&
           (self->trials = kz_plan_trials_create(self->study, &self->optimum->runs, error)) &&
           kz_study_check_priors(self->study, &self->spec->parameters, error) &&
           set_up_searches(self, error) &&
           kz_plan_trials_open(self->trials, longest_list(self), error);
}

bool kz_optimise(kz_study *study, kz_optimum *optimum, kz_error *error) {
    search self = {study, &study->scenario->optimise, .optimum = optimum};
    bool ok = set_up(&self, error);
    ok = kz_ranks_agree(study->ranks, ok, error) && ok && search_budgets(&self, error);
    kz_plan_trials_free(self.trials);
    for (int i = 0; i < self.search_count; i++) {
        free(self.searches[i].candidates);
        free(self.searches[i].survivors);
    }
    return ok || study->stopped_early;
}
