#include "study/optimise/plan_trials.h"

#include "scenario/step_events.h"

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
    kz_plan_score *places[KZ_PLAN_BATCH]; /* where each score is wanted */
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

/* Stages that the analysis leaves out count too, and other species do not. Most individuals are
 * counted twice, which changes neither a 0 nor which of two plans leaves more. */
static double left_at_end(const kz_scenario *scenario, const kz_series *last) {
    double left = (double)last->total;
    for (int i = 0; i < kz_subtotal_count(scenario); i++) {
        int other = i - kz_listed_stages(scenario);
        if (other < 0 || scenario->others[other].is_host_kind)
            left += (double)last->subtotals[i];
    }
    return left;
}

static bool is_beyond_quarantine(const kz_trial *trial, const kz_account *row) {
    for (int i = 0; i < trial->world->zone_count; i++)
        if (trial->scenario->management->zones[i].quarantine &&
            row[trial->world->zones[i].first_account].count > 0)
            return true;
    return false;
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
    double cost = 0;
    double present_cost = 0;
    double damage = 0;
    bool escaped = false;
    for (int step = 0; ok && step <= scenario->steps; step++) {
        const kz_account *row = accounts + step * count;
        cost += row[KZ_ACCOUNT_COST].amount;
        present_cost += row[KZ_ACCOUNT_COST].amount *
                        kz_discount_factor(scenario, scenario->optimise.cost_discount, step);
        for (int i = 0; step > 0 && i < scenario->management->impact_count; i++)
            damage += row[KZ_ACCOUNT_IMPACTS + i].amount;
        escaped = escaped || is_beyond_quarantine(trial, row);
    }
    free(accounts);
    if (!ok)
        return false;
    double left = left_at_end(scenario, &last);
    const double outcomes[] = {[KZ_LEAST_DAMAGE] = damage,
                               [KZ_LEAST_AREA] = (double)last.occupied * kz_grid_cell_width(grid) *
                                                 kz_grid_cell_height(grid) / 1e6,
                               [KZ_LEAST_DAMAGE_AND_COST] = damage + present_cost,
                               [KZ_LEAST_COST] = cost,
                               [KZ_LEAST_PERSISTENCE] = left > 0,
                               [KZ_LEAST_ESCAPE] = escaped};
    *(kz_plan_score *)outcome = (kz_plan_score){outcomes[scenario->optimise.goal], cost, left};
    return true;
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
    for (int i = 0; i < self->queued; i++)
        *self->places[i] = self->scores[i];
    self->queued = 0;
    return true;
}

bool kz_plan_trials_add(kz_plan_trials *self, const int *levels, double budget, int replicate,
                        kz_plan_score *score, kz_error *error) {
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
    self->places[self->queued] = score;
    self->replicates[self->queued++] = replicate;
    return true;
}
