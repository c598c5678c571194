/* Runs the model for the ABC sampler, generation by generation. */
#include "base/clock.h"
#include "study/calibrate/backtest.h"
#include "study/calibrate/calibration_findings.h"
#include "study/calibrate/kept_states.h"
#include "study/calibrate/replay.h"

#include <stdlib.h>

typedef struct {
    kz_study *study;
    const kz_priors *priors;
    kz_trials *trials;
    kz_summary_statistics *summaries;
    kz_abc *abc;
    double *values;
    int *replicates;
    kz_generation history[KZ_MAX_GENERATIONS];
    bool some_failed; /* runs that could not be finished */
    bool explaining;  /* the first of them is being run again */
    kz_error failure; /* its reason */
} calibration;

/* Far corners of a prior may overflow a count, which only makes them a poor fit. */
static bool measure(void *context, const kz_trial *trial, void *outcome, kz_error *error) {
    calibration *self = context;
    kz_series series;
    if (!kz_summary_statistics_measure(self->summaries, trial, outcome, error))
        return false;
    if (kz_run_series(trial->run, self->summaries->last_step, 1, &series, error))
        return true;
    if (kz_run_interruption(trial->run))
        return false;
    *(float *)outcome = NAN;
    if (self->explaining)
        self->failure = *error;
    return !trial->backend->failure[0];
}

static void show_progress(void *context, int done) {
    const calibration *self = context;
    if (self->study->progress)
        self->study->progress(self->study->listener, self->abc->done + done, self->abc->plan.runs);
}

static bool set_up(calibration *self, int most, kz_error *error) {
    const kz_study *study = self->study;
    const kz_calibration_spec *spec = &study->scenario->calibrate;
    self->summaries = kz_summary_statistics_create(study->scenario, study->world, study->backend,
                                                   kz_trials_workers(self->trials), error);
    if (!self->summaries)
        return false;
    kz_abc_plan plan = {self->priors->count,
                        self->summaries->count * self->summaries->each,
                        spec->runs,
                        spec->generations,
                        spec->samples,
                        study->scenario->seed,
                        self->summaries->observed};
    return (self->abc = kz_abc_create(plan, error)) &&
           (self->values = kz_allocate((size_t)most * plan.parameters, sizeof(double), error)) &&
           (self->replicates = kz_allocate((size_t)most, sizeof(int), error));
}

/* An outcome holds no message, and may come from another rank or from a checkpoint. So the first
 * run that failed is run again for its reason. */
static bool explain_first_failure(calibration *self, kz_trial_list list, kz_error *error) {
    float *statistics = list.outcomes;
    size_t run = 0;
    while (run < (size_t)list.count && !isnan(statistics[run * list.outcome_length]))
        run++;
    if (self->some_failed || run == (size_t)list.count)
        return true;
    list.count = 1;
    list.values += run * (size_t)self->priors->count;
    list.replicates += run;
    list.outcomes = statistics + run * list.outcome_length;
    list.progress = NULL;
    list.repeats = self->some_failed = self->explaining = true;
    kz_error_set(&self->failure, KZ_FAILED, "nothing before the stop");
    bool ok = kz_trials_run(self->trials, &list, error);
    self->explaining = false;
    return ok;
}

static bool run_generation(calibration *self, kz_error *error) {
    kz_abc *abc = self->abc;
    size_t keys = (size_t)self->priors->count;
    kz_ranks *ranks = self->study->ranks;
    if (!kz_ranks_agree(ranks, kz_abc_propose(abc, error), error))
        return false;
    /* Ranks on unlike machines might round a proposal differently. */
    double *points = abc->points + (size_t)abc->done * keys;
    kz_ranks_broadcast(ranks, points, (size_t)abc->next * keys * sizeof *points);
#pragma omp parallel for schedule(static) if (abc->next > 1000)
    for (size_t i = 0; i < (size_t)abc->next * keys; i++)
        self->values[i] = kz_prior_value(&self->priors->entries[i % keys], points[i]);
    for (int i = 0; i < abc->next; i++)
        self->replicates[i] = kz_calibration_replicate(abc->done + i);
    kz_trial_list list = {abc->next,
                          self->values,
                          self->replicates,
                          measure,
                          self,
                          abc->statistics + (size_t)abc->done * abc->plan.statistics,
                          KZ_FLOAT_TYPE,
                          (size_t)abc->plan.statistics,
                          self->study->stop,
                          .progress = show_progress};
    if (!kz_trials_run(self->trials, &list, error))
        return false;
    self->study->stopped_early = list.done < list.count;
    if (self->study->stopped_early)
        return true;
    if (!explain_first_failure(self, list, error))
        return false;
    if (kz_ranks_agree(ranks, kz_abc_learn(abc, error), error))
        return true;
    kz_error cause = *error;
    return !self->some_failed || cause.status != KZ_BAD_INPUT
               ? false
               : kz_refuse(error, "%.200s; narrow the priors. One said: %.700s", cause.message,
                           self->failure.message);
}

static bool run_generations(calibration *self, kz_error *error) {
    const kz_abc *abc = self->abc;
    double start = kz_seconds();
    while (abc->generation < abc->plan.generations) {
        if (!run_generation(self, error))
            return false;
        if (self->study->stopped_early)
            break;
        kz_generation *last = &self->history[abc->generation - 1];
        *last = (kz_generation){abc->done, abc->distances[abc->plan.samples - 1],
                                abc->effective_samples};
        kz_note(self->study->notes, KZ_NOTE,
                "generation %d of %d: %d runs in %.1f s, tolerance %.3g, %.0f effective samples",
                abc->generation, abc->plan.generations, abc->done, kz_seconds() - start,
                last->tolerance, last->effective_samples);
    }
    if (self->some_failed)
        kz_note(self->study->notes, KZ_WARNING,
                "some runs could not be finished, and count as no fit; one said: %s",
                self->failure.message);
    return !abc->generation ||
           kz_calibration_findings(self->study, abc, self->summaries, self->history, error);
}

/* Rank 0 alone has findings, and makes these few runs itself. */
static bool finish(const calibration *self, kz_error *error) {
    kz_study *study = self->study;
    if (study->stopped_early || study->ranks->rank > 0)
        return true;
    kz_fitted_states states;
    bool ok = kz_kept_states(study, self->trials, self->abc, self->summaries->last_step,
                             self->abc->plan.samples, &states, error) &&
              (!states.count || kz_fitted_states_describe(&states, study->findings, error));
    kz_fitted_states_free(&states);
    return ok && (study->stopped_early ||
                  kz_backtest_calibration(study, self->trials, self->abc, self->summaries, error));
}

bool kz_calibrate(kz_study *study, kz_error *error) {
    const kz_calibration_spec *spec = &study->scenario->calibrate;
    calibration self = {study, .priors = &spec->parameters};
    int most = spec->runs / spec->generations + 1;
    self.trials = kz_study_trials(study, self.priors, most, error);
    if (!self.trials)
        return false;
    bool ok = set_up(&self, most, error);
    ok = kz_ranks_agree(study->ranks, ok, error) && ok && run_generations(&self, error);
    kz_summary_statistics_release(self.summaries);
    ok = kz_ranks_agree(study->ranks, ok && finish(&self, error), error);
    kz_trials_free(self.trials);
    if (ok)
        kz_ranks_broadcast(study->ranks, &study->stopped_early, sizeof study->stopped_early);
    kz_summary_statistics_free(self.summaries);
    kz_abc_free(self.abc);
    free(self.values);
    free(self.replicates);
    return ok;
}
