/* Successive halving: candidate plans run on the same replicates, and after each round the worse
 * half is dropped, and the rest get twice as many. Where there are too many plans to try, it begins
 * with a random sample, and a pattern search then tries the best one's neighbours, ever nearer,
 * until none is better. */
#include "study/optimise/optimise.h"

#include "stats/generator.h"

#include <stdlib.h>

enum {
    FIRST_ROUND_RUNS = 8,
    MOST_ROUNDS = 16,
    FEWEST_SURVIVORS = 4,
    MOST_MOVES = 50,
    BATCH = 1 << 14
};
enum { MOST_REPLICATES = FIRST_ROUND_RUNS << (MOST_ROUNDS - 1) };

/* Keys that share a budget trade against each other, so up to this many also move in pairs. */
enum { MOST_PAIRED_KEYS = 6 };

typedef struct {
    double outcome, cost;
} score;

typedef struct {
    int levels[KZ_MAX_PLAN_KEYS];
    int rounds;
    score sums[MOST_ROUNDS]; /* over the replicates up to each round's last */
} candidate;

typedef struct {
    score sum;
    int candidate;
} ranked;

typedef struct {
    kz_study *study;
    const kz_optimise_spec *spec;
    const kz_parameter_draws *posterior;
    kz_optimum *optimum;
    kz_trials *trials;
    const char *keys[KZ_MAX_VARIED_KEYS]; /* the posterior's, the plan's, and the budget's */
    int key_count, drawn_count;
    double budget;
    candidate *candidates; /* for this budget */
    int candidate_count;
    ranked *survivors; /* still in the successive halving */
    int survivor_count;
    double *values; /* of a batch */
    int *replicates, *owners;
    score *scores;
    int queued;
} search;

const char *kz_budget_key(const kz_scenario *scenario) {
    return scenario->management->budget.yearly ? "budget.per_year" : "budget.per_step";
}

static bool score_trial(void *self, const kz_trial *trial, void *outcome, kz_error *error) {
    (void)self;
    const kz_scenario *scenario = trial->scenario;
    const kz_grid *grid = &trial->world->grid;
    size_t count = (size_t)kz_account_count(scenario, trial->world);
    kz_account *accounts = kz_allocate((scenario->steps + 1) * count, sizeof *accounts, error);
    kz_series last;
    bool ok = accounts && kz_trial_advance(trial, scenario->steps, &last, error) &&
              kz_run_accounts(trial->run, accounts, error);
    score *result = outcome;
    for (int step = 0; ok && step <= scenario->steps; step++) {
        const kz_account *row = accounts + step * count;
        result->cost += row[KZ_ACCOUNT_COST].amount;
        for (int i = 0; step > 0 && i < scenario->management->impact_count; i++)
            result->outcome += row[KZ_ACCOUNT_IMPACTS + i].amount;
    }
    free(accounts);
    if (ok && scenario->optimise.goal == KZ_LEAST_AREA)
        result->outcome =
            (double)last.occupied * kz_grid_cell_width(grid) * kz_grid_cell_height(grid) / 1e6;
    if (scenario->optimise.goal == KZ_LEAST_DAMAGE_AND_COST)
        result->outcome += result->cost;
    return ok;
}

static void show_progress(void *context, int done) {
    const search *self = context;
    if (self->study->progress)
        self->study->progress(self->study->listener, done, self->queued);
}

static void fill_values(const search *self, const candidate *plan, double *values) {
    for (int i = 0; i < self->spec->parameters.count; i++)
        values[i] = self->spec->parameters.entries[i].levels.values[plan->levels[i]];
}

static void enqueue(search *self, int owner, int replicate) {
    double *values = self->values + (size_t)self->queued * self->key_count;
    if (self->posterior)
        memcpy(values,
               self->posterior->values +
                   (size_t)(replicate % self->posterior->count) * self->drawn_count,
               self->drawn_count * sizeof *values);
    fill_values(self, &self->candidates[owner], values + self->drawn_count);
    if (self->spec->budgets.count)
        values[self->key_count - 1] = self->budget;
    self->owners[self->queued] = owner;
    self->replicates[self->queued++] = replicate;
}

/* False also when it was stopped. */
static bool run_queue(search *self, kz_error *error) {
    kz_trial_list list = {self->queued,
                          self->values,
                          self->replicates,
                          score_trial,
                          self,
                          self->scores,
                          KZ_DOUBLE_TYPE,
                          sizeof(score) / sizeof(double),
                          self->study->stop,
                          .progress = show_progress};
    bool ok = kz_trials_run(self->trials, &list, error);
    self->optimum->runs += list.done;
    self->study->stopped_early = ok && list.done < list.count;
    return ok && !self->study->stopped_early;
}

static bool add_queue_to_sums(search *self, int round, kz_error *error) {
    if (!run_queue(self, error))
        return false;
    for (int i = 0; i < self->queued; i++) {
        score *sum = &self->candidates[self->owners[i]].sums[round];
        sum->outcome += self->scores[i].outcome;
        sum->cost += self->scores[i].cost;
    }
    self->queued = 0;
    return true;
}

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
static bool run_round(search *self, int round, kz_error *error) {
    for (int i = 0; i < self->survivor_count; i++) {
        candidate *plan = &self->candidates[self->survivors[i].candidate];
        if (plan->rounds > round)
            continue;
        plan->sums[plan->rounds++] = round ? plan->sums[round - 1] : (score){0};
        for (int run = runs_after(self, round); run < runs_after(self, round + 1); run++) {
            if (self->queued == BATCH && !add_queue_to_sums(self, round, error))
                return false;
            enqueue(self, self->survivors[i].candidate, self->spec->replicates + run);
        }
    }
    if (!add_queue_to_sums(self, round, error))
        return false;
    for (int i = 0; i < self->survivor_count; i++)
        self->survivors[i].sum = self->candidates[self->survivors[i].candidate].sums[round];
    qsort(self->survivors, (size_t)self->survivor_count, sizeof *self->survivors, best_first);
    return true;
}

/* The last survivor replaces `best` if it is better, or if `best` has no candidate yet. */
static bool successive_halving(search *self, ranked *best, kz_error *error) {
    for (int round = 0; runs_after(self, round) < self->spec->replicates; round++) {
        if (!run_round(self, round, error))
            return false;
        if (self->survivor_count > FEWEST_SURVIVORS)
            self->survivor_count = (int)fmax(FEWEST_SURVIVORS, ceil(self->survivor_count / 2.0));
    }
    if (self->survivor_count > 0 && (best->candidate < 0 || best_first(self->survivors, best) < 0))
        *best = self->survivors[0];
    self->survivor_count = 0;
    return true;
}

static void add_candidate(search *self, const candidate *plan) {
    int index = 0;
    while (index < self->candidate_count &&
           memcmp(self->candidates[index].levels, plan->levels, sizeof plan->levels) != 0)
        index++;
    if (index == self->candidate_count) {
        self->candidates[self->candidate_count++] = (candidate){0};
        memcpy(self->candidates[index].levels, plan->levels, sizeof plan->levels);
    }
    for (int i = 0; i < self->survivor_count; i++)
        if (self->survivors[i].candidate == index)
            return;
    self->survivors[self->survivor_count++].candidate = index;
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

static void add_first_candidates(search *self) {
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
        add_candidate(self, &plan);
    }
}

static void move(const search *self, candidate *plan, int key, double share) {
    int last = levels_of(self, key) - 1;
    double stride = copysign(fmax(1, round(fabs(share) * last)), share);
    plan->levels[key] = (int)fmax(0, fmin(last, plan->levels[key] + stride));
}

static void add_neighbours(search *self, candidate centre, double share) {
    int keys = self->spec->parameters.count;
    for (int first = 0; first < 2 * keys; first++) {
        candidate plan = centre;
        move(self, &plan, first / 2, first % 2 ? share : -share);
        add_candidate(self, &plan);
        for (int second = first / 2 * 2 + 2; keys <= MOST_PAIRED_KEYS && second < 2 * keys;
             second++) {
            candidate pair = plan;
            move(self, &pair, second / 2, second % 2 ? share : -share);
            add_candidate(self, &pair);
        }
    }
}

static bool pattern_search(search *self, ranked *best, kz_error *error) {
    int most_levels = 1;
    for (int key = 0; key < self->spec->parameters.count; key++)
        most_levels = (int)fmax(most_levels, levels_of(self, key));
    double share = 0.25;
    for (int moves = 0; moves < MOST_MOVES; moves++) {
        int incumbent = best->candidate;
        add_neighbours(self, self->candidates[incumbent], share);
        if (!successive_halving(self, best, error))
            return false;
        if (best->candidate == incumbent && share * (most_levels - 1) < 1.5)
            break;
        share /= best->candidate == incumbent ? 2 : 1;
    }
    return true;
}

static bool note_tried(search *self, kz_error *error) {
    kz_optimum *optimum = self->optimum;
    kz_tried_plan *tried = realloc(
        optimum->tried, ((size_t)optimum->tried_count + self->candidate_count) * sizeof *tried);
    if (!tried)
        return kz_fail(error, "out of memory");
    optimum->tried = tried;
    for (const candidate *plan = self->candidates; plan < self->candidates + self->candidate_count;
         plan++) {
        int runs = runs_after(self, plan->rounds);
        score sum = plan->sums[plan->rounds - 1];
        kz_tried_plan *entry = &tried[optimum->tried_count++];
        *entry = (kz_tried_plan){{0}, self->budget, runs, sum.outcome / runs, sum.cost / runs};
        fill_values(self, plan, entry->values);
    }
    return true;
}

static bool score_winner(search *self, int owner, kz_winner *winner, kz_error *error) {
    size_t count = (size_t)self->spec->replicates;
    double *outcomes = kz_allocate(2 * count, sizeof *outcomes, error);
    bool ok = outcomes;
    for (size_t done = 0; ok && done < count; self->queued = 0) {
        while (self->queued < BATCH && done + self->queued < count)
            enqueue(self, owner, (int)done + self->queued);
        ok = run_queue(self, error);
        for (int i = 0; ok && i < self->queued; i++, done++) {
            outcomes[done] = self->scores[i].outcome;
            outcomes[count + done] = self->scores[i].cost;
        }
    }
    if (ok)
        *winner = (kz_winner){self->optimum->tried_count + owner, kz_estimate_mean(outcomes, count),
                              kz_estimate_mean(outcomes + count, count)};
    free(outcomes);
    return ok;
}

static bool search_budget(search *self, kz_error *error) {
    kz_optimum *optimum = self->optimum;
    ranked best = {.candidate = -1};
    self->candidate_count = 0;
    add_first_candidates(self);
    if (!successive_halving(self, &best, error) ||
        (combinations(self) > self->spec->plans && !pattern_search(self, &best, error)) ||
        !score_winner(self, best.candidate, &optimum->winners[optimum->winner_count], error))
        return false;
    optimum->winner_count++;
    return note_tried(self, error);
}

/* Later keys override earlier ones, so a plan overrides a posterior. */
static bool list_keys(search *self, kz_error *error) {
    const kz_priors *parameters = &self->spec->parameters;
    self->drawn_count = self->posterior ? self->posterior->variation.key_count : 0;
    if (self->drawn_count + parameters->count >= KZ_MAX_VARIED_KEYS)
        return kz_refuse(error, "the posterior and the plan together have more than %d keys",
                         KZ_MAX_VARIED_KEYS - 1);
    for (int i = 0; i < self->drawn_count; i++)
        self->keys[self->key_count++] = self->posterior->variation.keys[i];
    for (int i = 0; i < parameters->count; i++)
        self->keys[self->key_count++] = parameters->keys[i];
    if (self->spec->budgets.count)
        self->keys[self->key_count++] = kz_budget_key(self->study->scenario);
    return true;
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

static bool set_up(search *self, kz_error *error) {
    const kz_study *study = self->study;
    size_t neighbours =
        (size_t)2 * MOST_PAIRED_KEYS * MOST_PAIRED_KEYS + (size_t)2 * KZ_MAX_PLAN_KEYS;
    size_t room = (size_t)self->spec->plans + MOST_MOVES * neighbours;
    if (!has_something_to_search(study->scenario, error) || !list_keys(self, error) ||
        !kz_study_check_priors(study, &self->spec->parameters, error))
        return false;
    kz_variation variation = {study->scenario, study->world, self->keys, self->key_count, 0};
    double most = fmin(combinations(self), self->spec->plans) * self->spec->replicates;
    return (self->candidates = kz_allocate(room, sizeof *self->candidates, error)) &&
           (self->survivors = kz_allocate(room, sizeof *self->survivors, error)) &&
           (self->values = kz_allocate((size_t)BATCH * self->key_count, sizeof(double), error)) &&
           (self->replicates = kz_allocate(BATCH, sizeof(int), error)) &&
           (self->owners = kz_allocate(BATCH, sizeof(int), error)) &&
           (self->scores = kz_allocate(BATCH, sizeof(score), error)) &&
           (self->trials = kz_trials_create(&variation, study->backend, study->ranks,
                                            study->journal, (int)fmin(most, BATCH), error));
}

bool kz_optimise(kz_study *study, kz_optimum *optimum, kz_error *error) {
    const kz_scenario *scenario = study->scenario;
    kz_numbers budgets = scenario->optimise.budgets;
    search self = {study, &scenario->optimise, study->posterior, .optimum = optimum};
    bool ok = set_up(&self, error);
    ok = kz_ranks_agree(study->ranks, ok, error) && ok;
    for (size_t i = 0; ok && (i == 0 || i < budgets.count); i++) {
        self.budget = budgets.count ? budgets.values[i] : scenario->management->budget.amount;
        if (budgets.count > 1)
            kz_note(study->notes, KZ_NOTE, "searching within %.10g, budget %zu of %zu", self.budget,
                    i + 1, budgets.count);
        ok = search_budget(&self, error);
    }
    kz_trials_free(self.trials);
    free(self.candidates);
    free(self.survivors);
    free(self.values);
    free(self.replicates);
    free(self.owners);
    free(self.scores);
    return ok || study->stopped_early;
}
