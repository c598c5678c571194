/* Plans race each other on the same replicates: after each heat the worse half drops out, and the
 * rest get twice as many. Where there are too many to try, a sample races, and then the winner's
 * neighbours, ever nearer, until none beats it. */
#include "study/optimise/optimise.h"

#include "stats/generator.h"

#include <stdlib.h>

enum { FIRST_HEAT_RUNS = 8, MOST_HEATS = 16, FINALISTS = 4, MOST_MOVES = 50, BATCH = 1 << 14 };
enum { MOST_REPLICATES = FIRST_HEAT_RUNS << (MOST_HEATS - 1) };

/* Keys that share a budget trade against each other, so up to this many also move in pairs. */
enum { MOST_PAIRED_KEYS = 6 };

typedef struct {
    double outcome, cost;
} score;

typedef struct {
    int levels[KZ_MAX_PLAN_KEYS];
    int heats;
    score sums[MOST_HEATS]; /* over the replicates up to each heat's last */
} entrant;

typedef struct {
    score sum;
    int entrant;
} standing;

typedef struct {
    kz_study *study;
    const kz_optimise_spec *spec;
    const kz_parameter_draws *posterior;
    kz_optimum *optimum;
    kz_trials *trials;
    const char *keys[KZ_MAX_VARIED_KEYS]; /* the posterior's, the plan's, and the budget's */
    int key_count, drawn_count;
    double budget;
    entrant *entrants; /* for this budget */
    int entrant_count;
    standing *field; /* of the race in worker */
    int field_count;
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

static void fill_values(const search *self, const entrant *plan, double *values) {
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
    fill_values(self, &self->entrants[owner], values + self->drawn_count);
    if (self->spec->budgets.count)
        values[self->key_count - 1] = self->budget;
    self->owners[self->queued] = owner;
    self->replicates[self->queued++] = replicate;
}

/* False also when it was halted. */
static bool run_queue(search *self, kz_error *error) {
    kz_trial_list list = {
        self->queued,  self->values,      self->replicates,         score_trial, self, self->scores,
        sizeof(score), self->study->stop, .progress = show_progress};
    bool ok = kz_trials_run(self->trials, &list, error);
    self->optimum->runs += list.done;
    self->study->stopped_early = ok && list.done < list.count;
    return ok && !self->study->stopped_early;
}

static bool credit_queue(search *self, int heat, kz_error *error) {
    if (!run_queue(self, error))
        return false;
    for (int i = 0; i < self->queued; i++) {
        score *sum = &self->entrants[self->owners[i]].sums[heat];
        sum->outcome += self->scores[i].outcome;
        sum->cost += self->scores[i].cost;
    }
    self->queued = 0;
    return true;
}

static int runs_after(const search *self, int heats) {
    return heats ? (int)fmin(self->spec->replicates, FIRST_HEAT_RUNS << (heats - 1)) : 0;
}

static int by_merit(const void *a, const void *b) {
    const standing *left = a;
    const standing *right = b;
    if (left->sum.outcome != right->sum.outcome)
        return left->sum.outcome < right->sum.outcome ? -1 : 1;
    if (left->sum.cost != right->sum.cost)
        return left->sum.cost < right->sum.cost ? -1 : 1;
    return left->entrant - right->entrant;
}

/* The first replicates are kept for the winner's score, so that its scenario repeats that. */
static bool run_heat(search *self, int heat, kz_error *error) {
    for (int i = 0; i < self->field_count; i++) {
        entrant *plan = &self->entrants[self->field[i].entrant];
        if (plan->heats > heat)
            continue;
        plan->sums[plan->heats++] = heat ? plan->sums[heat - 1] : (score){0};
        for (int run = runs_after(self, heat); run < runs_after(self, heat + 1); run++) {
            if (self->queued == BATCH && !credit_queue(self, heat, error))
                return false;
            enqueue(self, self->field[i].entrant, self->spec->replicates + run);
        }
    }
    if (!credit_queue(self, heat, error))
        return false;
    for (int i = 0; i < self->field_count; i++)
        self->field[i].sum = self->entrants[self->field[i].entrant].sums[heat];
    qsort(self->field, (size_t)self->field_count, sizeof *self->field, by_merit);
    return true;
}

/* The field challenges `best`, which is negative at first. */
static bool race(search *self, standing *best, kz_error *error) {
    for (int heat = 0; runs_after(self, heat) < self->spec->replicates; heat++) {
        if (!run_heat(self, heat, error))
            return false;
        if (self->field_count > FINALISTS)
            self->field_count = (int)fmax(FINALISTS, ceil(self->field_count / 2.0));
    }
    if (self->field_count > 0 && (best->entrant < 0 || by_merit(self->field, best) < 0))
        *best = self->field[0];
    self->field_count = 0;
    return true;
}

static void enter(search *self, const entrant *plan) {
    int index = 0;
    while (index < self->entrant_count &&
           memcmp(self->entrants[index].levels, plan->levels, sizeof plan->levels) != 0)
        index++;
    if (index == self->entrant_count) {
        self->entrants[self->entrant_count++] = (entrant){0};
        memcpy(self->entrants[index].levels, plan->levels, sizeof plan->levels);
    }
    for (int i = 0; i < self->field_count; i++)
        if (self->field[i].entrant == index)
            return;
    self->field[self->field_count++].entrant = index;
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

static void enter_first_field(search *self) {
    bool all = combinations(self) <= self->spec->plans;
    kz_generator generator = {self->study->scenario->seed, KZ_STREAM_DESIGN, 0};
    for (int number = 0; number < fmin(combinations(self), self->spec->plans); number++) {
        entrant plan = {0};
        for (int key = self->spec->parameters.count - 1, rest = number; key >= 0; key--) {
            int levels = levels_of(self, key);
            plan.levels[key] =
                all ? rest % levels : (int)(kz_generator_uniform(&generator) * levels);
            rest /= levels;
        }
        enter(self, &plan);
    }
}

static void move(const search *self, entrant *plan, int key, double share) {
    int last = levels_of(self, key) - 1;
    double stride = copysign(fmax(1, round(fabs(share) * last)), share);
    plan->levels[key] = (int)fmax(0, fmin(last, plan->levels[key] + stride));
}

static void enter_neighbours(search *self, entrant centre, double share) {
    int keys = self->spec->parameters.count;
    for (int first = 0; first < 2 * keys; first++) {
        entrant plan = centre;
        move(self, &plan, first / 2, first % 2 ? share : -share);
        enter(self, &plan);
        for (int second = first / 2 * 2 + 2; keys <= MOST_PAIRED_KEYS && second < 2 * keys;
             second++) {
            entrant pair = plan;
            move(self, &pair, second / 2, second % 2 ? share : -share);
            enter(self, &pair);
        }
    }
}

static bool refine(search *self, standing *best, kz_error *error) {
    int most_levels = 1;
    for (int key = 0; key < self->spec->parameters.count; key++)
        most_levels = (int)fmax(most_levels, levels_of(self, key));
    double share = 0.25;
    for (int moves = 0; moves < MOST_MOVES; moves++) {
        int holder = best->entrant;
        enter_neighbours(self, self->entrants[holder], share);
        if (!race(self, best, error))
            return false;
        if (best->entrant == holder && share * (most_levels - 1) < 1.5)
            break;
        share /= best->entrant == holder ? 2 : 1;
    }
    return true;
}

static bool note_tried(search *self, kz_error *error) {
    kz_optimum *optimum = self->optimum;
    kz_tried_plan *tried = realloc(
        optimum->tried, ((size_t)optimum->tried_count + self->entrant_count) * sizeof *tried);
    if (!tried)
        return kz_fail(error, "out of memory");
    optimum->tried = tried;
    for (const entrant *plan = self->entrants; plan < self->entrants + self->entrant_count;
         plan++) {
        int runs = runs_after(self, plan->heats);
        score sum = plan->sums[plan->heats - 1];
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
    standing best = {.entrant = -1};
    self->entrant_count = 0;
    enter_first_field(self);
    if (!race(self, &best, error) ||
        (combinations(self) > self->spec->plans && !refine(self, &best, error)) ||
        !score_winner(self, best.entrant, &optimum->winners[optimum->winner_count], error))
        return false;
    optimum->winner_count++;
    return note_tried(self, error);
}

/* Later keys have the last word, so a plan overrides a posterior. */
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
    return (self->entrants = kz_allocate(room, sizeof *self->entrants, error)) &&
           (self->field = kz_allocate(room, sizeof *self->field, error)) &&
           (self->values = kz_allocate((size_t)BATCH * self->key_count, sizeof(double), error)) &&
           (self->replicates = kz_allocate(BATCH, sizeof(int), error)) &&
           (self->owners = kz_allocate(BATCH, sizeof(int), error)) &&
           (self->scores = kz_allocate(BATCH, sizeof(score), error)) &&
           (self->trials = kz_trials_create(&variation, study->backend, study->ranks,
                                            (kz_run_options){0}, (int)fmin(most, BATCH), error));
}

bool kz_optimise(kz_study *study, const kz_parameter_draws *posterior, kz_optimum *optimum,
                 kz_error *error) {
    const kz_scenario *scenario = study->scenario;
    kz_numbers budgets = scenario->optimise.budgets;
    search self = {study, &scenario->optimise, posterior, .optimum = optimum};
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
    free(self.entrants);
    free(self.field);
    free(self.values);
    free(self.replicates);
    free(self.owners);
    free(self.scores);
    return ok || study->stopped_early;
}
