#include "study/optimise/plan_trials.h"

#include <stdlib.h>

struct kz_plan_trials {
    kz_study *study;
    int *runs;
    kz_trials *trials;
    const char *keys[KZ_MAX_VARIED_KEYS]; /* the posterior's, the plan's, and the budget's */
    int key_count, drawn_count;
    int queued;
    double *values;
    int replicates[KZ_PLAN_BATCH];
    kz_plan_score scores[KZ_PLAN_BATCH];
    kz_plan_score *sums[KZ_PLAN_BATCH]; /* that each score is to be added to */
};

const char *kz_budget_key(const kz_scenario *scenario) {
    return scenario->management->budget.yearly ? "budget.per_year" : "budget.per_step";
}

void kz_plan_values(const kz_optimise_spec *spec, const int *levels, double *values) {
    for (int i = 0; i < spec->parameters.count; i++)
        values[i] = spec->parameters.entries[i].levels.values[levels[i]];
}

/* Later keys override earlier ones, so a plan overrides a posterior. */
static bool list_keys(kz_plan_trials *self, kz_error *error) {
    const kz_optimise_spec *spec = &self->study->scenario->optimise;
    const kz_priors *parameters = &spec->parameters;
    const kz_parameter_draws *posterior = self->study->posterior;
    self->drawn_count = posterior ? posterior->variation.key_count : 0;
    if (self->drawn_count + parameters->count >= KZ_MAX_VARIED_KEYS)
        return kz_refuse(error, "the posterior and the plan together have more than %d keys",
                         KZ_MAX_VARIED_KEYS - 1);
    for (int i = 0; i < self->drawn_count; i++)
        self->keys[self->key_count++] = posterior->variation.keys[i];
    for (int i = 0; i < parameters->count; i++)
        self->keys[self->key_count++] = parameters->keys[i];
    if (spec->budgets.count)
        self->keys[self->key_count++] = kz_budget_key(self->study->scenario);
    return true;
}

kz_plan_trials *kz_plan_trials_create(kz_study *study, int *runs, kz_error *error) {
    kz_plan_trials *self = kz_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->study = study;
    self->runs = runs;
    if (list_keys(self, error))
        return self;
    free(self);
    return NULL;
}

bool kz_plan_trials_open(kz_plan_trials *self, int longest, kz_error *error) {
    const kz_study *study = self->study;
    kz_variation variation = {study->scenario, study->world, self->keys,
                              .key_count = self->key_count};
    return (self->values =
                kz_allocate((size_t)KZ_PLAN_BATCH * self->key_count, sizeof(double), error)) &&
           (self->trials = kz_trials_create(&variation, study->backend, study->ranks,
                                            study->journal, longest, error));
}

void kz_plan_trials_free(kz_plan_trials *self) {
    if (!self)
        return;
    kz_trials_free(self->trials);
    free(self->values);
    free(self);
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
    kz_plan_score *result = outcome;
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
    const kz_plan_trials *self = context;
    if (self->study->progress)
        self->study->progress(self->study->listener, done, self->queued);
}

bool kz_plan_trials_finish(kz_plan_trials *self, kz_error *error) {
    kz_trial_list list = {self->queued,
                          self->values,
                          self->replicates,
                          score_trial,
                          self,
                          self->scores,
                          KZ_DOUBLE_TYPE,
                          sizeof(kz_plan_score) / sizeof(double),
                          self->study->stop,
                          .progress = show_progress};
    bool ok = kz_trials_run(self->trials, &list, error);
    *self->runs += list.done;
    self->study->stopped_early = ok && list.done < list.count;
    if (!ok || self->study->stopped_early)
        return false;
    for (int i = 0; i < self->queued; i++) {
        self->sums[i]->outcome += self->scores[i].outcome;
        self->sums[i]->cost += self->scores[i].cost;
    }
    self->queued = 0;
    return true;
}

bool kz_plan_trials_add(kz_plan_trials *self, const int *levels, double budget, int replicate,
                        kz_plan_score *sum, kz_error *error) {
    if (self->queued == KZ_PLAN_BATCH && !kz_plan_trials_finish(self, error))
        return false;
    const kz_optimise_spec *spec = &self->study->scenario->optimise;
    const kz_parameter_draws *posterior = self->study->posterior;
    double *values = self->values + (size_t)self->queued * self->key_count;
    if (posterior)
        memcpy(values,
               posterior->values + (size_t)(replicate % posterior->count) * self->drawn_count,
               self->drawn_count * sizeof *values);
    kz_plan_values(spec, levels, values + self->drawn_count);
    if (spec->budgets.count)
        values[self->key_count - 1] = budget;
    self->sums[self->queued] = sum;
    self->replicates[self->queued++] = replicate;
    return true;
}
