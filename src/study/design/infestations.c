#include "study/design/infestations.h"

#include "engine/occupied_cells.h"
#include "kernels/cpu/host.h"

#include <stdlib.h>

/* These show how much memory all would take. */
enum { FIRST_REPLICATES = 8 };

/* Of one trial. */
typedef struct {
    const kz_design_problem *problem;
    kz_trial_words *words;
    size_t room;
    uint32_t listed;    /* cells, since it was last zeroed */
    kz_trial_words own; /* the cells that the scenario's surveys have found */
    size_t own_room;
    int own_step; /* of the first, or -1 */
} collector;

static bool add_word(kz_trial_words *to, size_t *room, uint32_t word, kz_error *error) {
    if (to->count == *room) {
        *room = 2 * *room + 256;
        uint32_t *words = realloc(to->words, *room * sizeof *words);
        if (!words)
            return kz_fail(error, "out of memory");
        to->words = words;
    }
    to->words[to->count++] = word;
    return true;
}

static bool list_cell(void *context, size_t cell, uint32_t count, kz_error *error) {
    collector *self = context;
    if (self->problem->known[cell])
        return true;
    self->listed++;
    return add_word(self->words, &self->room, (uint32_t)cell, error) &&
           add_word(self->words, &self->room, count, error);
}

static bool at_visit(void *context, kz_run *run, kz_error *error) {
    collector *self = context;
    size_t start = self->words->count;
    self->listed = 0;
    if (!add_word(self->words, &self->room, 0, error) ||
        !kz_each_occupied_cell(run, self->problem->spec->stages, list_cell, self, error))
        return false;
    self->words->words[start] = self->listed;
    return true;
}

static bool list_find(void *context, size_t cell, uint32_t count, kz_error *error) {
    (void)count;
    collector *self = context;
    return self->problem->known[cell] ||
           add_word(&self->own, &self->own_room, (uint32_t)cell, error);
}

static bool after_surveys(void *context, kz_run *run, kz_error *error) {
    collector *self = context;
    if (self->own_step >= 0 && self->problem->spec->goal != KZ_MOST_NEW_CELLS)
        return true;
    if (!kz_each_found_cell(run, list_find, self, error))
        return false;
    self->own_step = self->own.count && self->own_step < 0 ? kz_run_step(run) : self->own_step;
    return true;
}

static bool count_cell(void *context, size_t cell, uint32_t count, kz_error *error) {
    (void)count, (void)error;
    collector *self = context;
    self->listed += !self->problem->known[cell];
    return true;
}

/* Gives how many there are. A new trap gains nothing by them. */
static size_t drop_own_cells(collector *self) {
    kz_trial_words *own = &self->own;
    if (!own->count)
        return 0;
    qsort(own->words, own->count, sizeof(uint32_t), kz_compare_cells);
    size_t distinct = 1;
    for (size_t i = 1; i < own->count; i++)
        distinct += own->words[i] != own->words[i - 1];
    const uint32_t *next = self->words->words;
    uint32_t *to = self->words->words;
    for (int visit = 0; visit < self->problem->visit_count; visit++) {
        kz_visit_cells cells = kz_next_visit(&next);
        uint32_t *length = to++;
        for (const kz_infested_cell *at = cells.first; at < cells.end; at++)
            if (!bsearch(&at->cell, own->words, own->count, sizeof(uint32_t), kz_compare_cells)) {
                memmove(to, at, sizeof *at);
                to += 2;
            }
        *length = (uint32_t)(to - length - 1) / 2;
    }
    self->words->count = (uint64_t)(to - self->words->words);
    return distinct;
}

/* Runs it to its end, and gives the loss of a detection in each step. */
static bool follow_run(collector *self, const kz_trial *trial, double *losses, kz_error *error) {
    const kz_design_problem *problem = self->problem;
    const kz_grid *grid = &trial->world->grid;
    kz_design_goal goal = problem->spec->goal;
    int steps = trial->scenario->steps;
    bool counts_cells = goal == KZ_SMALLEST_DETECTION && problem->known_count;
    kz_series *series = kz_allocate((size_t)steps + 1, sizeof *series, error);
    bool ok = series;
    for (int step = 0; ok && step <= steps; step++) {
        ok = step == 0 || kz_run_advance(trial->run, error);
        self->listed = 0;
        ok = ok &&
             (!counts_cells ||
              kz_each_occupied_cell(trial->run, kz_analysed_stages(&trial->scenario->population),
                                    count_cell, self, error));
        losses[step] = goal == KZ_EARLIEST_DETECTION ? step : (double)self->listed;
    }
    ok = ok && kz_run_series(trial->run, 0, steps + 1, series, error);
    double square_km = kz_grid_cell_width(grid) * kz_grid_cell_height(grid) / 1e6;
    for (int step = 0; ok && goal == KZ_SMALLEST_DETECTION && step <= steps; step++)
        losses[step] =
            fmax(step ? losses[step - 1] : 0,
                 (counts_cells ? losses[step] : (double)series[step].occupied) * square_km);
    free(series);
    return ok;
}

typedef struct {
    const kz_design_problem *problem;
    kz_study *study;
    kz_trial_words *words; /* of the list */
    int first, all;
} simulation;

static bool run_trial(void *context, const kz_trial *trial, void *outcome, kz_error *error) {
    const simulation *plan = context;
    const kz_design_problem *problem = plan->problem;
    collector self = {problem, &plan->words[trial->index], .own_step = -1};
    int steps = trial->scenario->steps;
    double *figures = outcome;
    double *losses = kz_allocate((size_t)steps + 1, sizeof *losses, error);
    bool ok =
        losses &&
        kz_run_visit(trial->run,
                     (kz_trap_visits){&problem->spec->schedule, at_visit, after_surveys, &self},
                     error) &&
        follow_run(&self, trial, losses, error);
    if (ok) {
        figures[KZ_FINAL_LOSS] = problem->spec->goal == KZ_LIKELIEST_DETECTION
                                     ? self.own_step < 0
                                     : losses[self.own_step < 0 ? steps : self.own_step];
        for (int visit = 0; visit < problem->visit_count; visit++)
            figures[KZ_VISIT_LOSSES + visit] =
                fmin(losses[problem->visit_steps[visit]], figures[KZ_FINAL_LOSS]);
        if (problem->spec->goal == KZ_MOST_NEW_CELLS)
            figures[KZ_OWN_CELLS] = (double)drop_own_cells(&self);
        uint32_t *trimmed = realloc(self.words->words, self.words->count * sizeof *trimmed + 1);
        self.words->words = trimmed ? trimmed : self.words->words;
    }
    free(self.own.words);
    free(losses);
    return ok;
}

static void show_progress(void *context, int done) {
    const simulation *plan = context;
    if (plan->study->progress)
        plan->study->progress(plan->study->listener, plan->first + done, plan->all);
}

static bool run_replicates(kz_infestations *all, simulation *plan, kz_trials *trials, int count,
                           kz_error *error) {
    kz_study *study = plan->study;
    const kz_parameter_draws *posterior = study->posterior;
    size_t keys = posterior ? (size_t)posterior->variation.key_count : 0;
    int *replicates = kz_allocate((size_t)count, sizeof *replicates, error);
    double *values = kz_allocate((size_t)count * keys, sizeof *values, error);
    bool ok = kz_ranks_agree(study->ranks, replicates && values, error) && replicates && values;
    for (int i = 0; ok && i < count; i++) {
        replicates[i] = plan->first + i;
        if (keys)
            memcpy(values + i * keys, posterior->values + replicates[i] % posterior->count * keys,
                   keys * sizeof *values);
    }
    plan->words = all->words + plan->first;
    kz_trial_list list = {count,
                          keys ? values : NULL,
                          replicates,
                          run_trial,
                          plan,
                          (double *)kz_figures_of(all, plan->first),
                          KZ_DOUBLE_TYPE,
                          KZ_VISIT_LOSSES + (size_t)all->visits,
                          study->stop,
                          show_progress,
                          .words = plan->words};
    ok = ok && kz_trials_run(trials, &list, error);
    study->stopped_early = ok && list.done < count;
    plan->first += count;
    free(replicates);
    free(values);
    return ok;
}

bool kz_design_fits(double bytes, const kz_design_problem *problem, kz_error *error) {
    return bytes <= 0.8 * kz_host_memory() ||
           kz_refuse(
               error,
               "%s: needs about %.3g GB, and this machine has %.3g GB. Use fewer `replicates`, "
               "fewer visits, fewer `candidates` or larger cells",
               problem->spec->source, bytes / 1e9, kz_host_memory() / 1e9);
}

/* They are copied once for a checkpoint, and once more to be sorted. */
static bool will_fit(const kz_infestations *all, int done, const kz_design_problem *problem,
                     kz_error *error) {
    double words = 0;
    for (int i = 0; i < done; i++)
        words += (double)all->words[i].count;
    return kz_design_fits(3 * sizeof(uint32_t) * words / done * all->replicates, problem, error);
}

bool kz_simulate_infestations(kz_infestations *all, kz_study *study,
                              const kz_design_problem *problem, kz_error *error) {
    int count = 2 * problem->spec->replicates;
    *all = (kz_infestations){count, .visits = problem->visit_count};
    kz_variation variation = study->posterior ? study->posterior->variation : (kz_variation){0};
    variation.scenario = study->scenario;
    variation.world = study->world;
    variation.options.found = true;
    size_t figures = (size_t)count * (KZ_VISIT_LOSSES + all->visits);
    kz_trials *trials = NULL;
    bool ok = kz_design_fits((double)figures * sizeof(double) + 1000.0 * count, problem, error) &&
              (all->figures = kz_allocate(figures, sizeof(double), error)) &&
              (all->words = kz_allocate((size_t)count, sizeof *all->words, error)) &&
              (trials = kz_trials_create(&variation, study->backend, study->ranks, study->journal,
                                         count, error));
    simulation plan = {problem, study, .all = count};
    int first = count < FIRST_REPLICATES ? count : FIRST_REPLICATES;
    ok = kz_ranks_agree(study->ranks, ok, error) && ok &&
         run_replicates(all, &plan, trials, first, error) &&
         (study->stopped_early || first == count ||
          (kz_ranks_agree(study->ranks, will_fit(all, first, problem, error), error) &&
           run_replicates(all, &plan, trials, count - first, error)));
    kz_trials_free(trials);
    return ok;
}

void kz_infestations_free(kz_infestations *all) {
    for (int i = 0; all->words && i < all->replicates; i++)
        free(all->words[i].words);
    free(all->words);
    free(all->figures);
}

kz_infestations kz_half_of(const kz_infestations *all, bool second) {
    int first = second ? all->replicates / 2 : 0;
    return (kz_infestations){all->replicates / 2, all->visits, (double *)kz_figures_of(all, first),
                             all->words + first};
}
