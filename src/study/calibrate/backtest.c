#include "study/calibrate/backtest.h"

#include "ensemble/fitted_start.h"
#include "study/calibrate/backtest_verdict.h"
#include "study/calibrate/kept_states.h"
#include "study/calibrate/replay.h"
#include "world/observed.h"

#include <math.h>
#include <stdlib.h>

/* The forecast has a run for every so many of the calibration's, within bounds. */
enum { RUNS_FOR_EACH = 25, FEWEST_RUNS = 100, MOST_RUNS = 1000, RUNS_FOR_STATE = 2 };

typedef struct {
    kz_study *study;
    kz_trials *trials;
    kz_held_out held_out;
    kz_abc *abc; /* fitted without it */
    kz_fitted_states states;
    int count;
    kz_forecast_finds *runs;
} backtest;

static kz_abc *fit_earlier(const kz_abc *abc, const kz_summary_statistics *summaries,
                           const kz_scenario *scenario, int last_step, kz_error *error) {
    bool *unused = kz_allocate((size_t)abc->plan.statistics, sizeof *unused, error);
    for (int i = 0; unused && i < abc->plan.statistics; i++)
        unused[i] =
            scenario->observations[summaries->indices[i / summaries->each]].step > last_step;
    kz_abc *earlier = unused ? kz_abc_without(abc, unused, error) : NULL;
    free(unused);
    return earlier;
}

static bool list_finds(void *context, const kz_trial *trial, uint8_t *sightings, kz_error *error) {
    const backtest *self = context;
    const kz_held_out *held_out = &self->held_out;
    size_t cells = kz_grid_cells(&trial->world->grid);
    uint32_t *seen = kz_allocate(cells, sizeof *seen, error);
    uint8_t *found = seen ? kz_allocate(cells, 1, error) : NULL;
    bool ok = found;
    size_t count = 0;
    for (int i = 0; ok && i < trial->scenario->observation_count; i++) {
        if (!kz_is_held_out(held_out, i))
            continue;
        ok = kz_read_sightings(trial, sightings, i, seen, error);
        const uint8_t *marks = kz_observed(held_out->world, i);
        for (size_t cell = 0; ok && cell < cells; cell++)
            if (seen[cell] && held_out->scored[cell] && (marks[cell] & KZ_SURVEYED) &&
                !found[cell]) {
                found[cell] = 1;
                count++;
            }
    }
    kz_forecast_finds *finds = &self->runs[trial->index];
    ok = ok && (finds->cells = kz_allocate(count, sizeof *finds->cells, error));
    for (size_t cell = 0; ok && cell < cells; cell++)
        if (found[cell])
            finds->cells[finds->count++] = (uint32_t)cell;
    free(seen);
    free(found);
    return ok;
}

/* Systematic resampling gives each sample its share of the runs. */
static bool forecast(backtest *self, kz_error *error) {
    const kz_abc *abc = self->abc;
    size_t keys = (size_t)abc->plan.parameters;
    size_t count = (size_t)self->count;
    double *points = kz_allocate(count * keys, sizeof *points, error);
    int *replicates = points ? kz_allocate(2 * count, sizeof *replicates, error) : NULL;
    if (!replicates) {
        free(points);
        return false;
    }
    int *samples = replicates + count;
    int sample = 0;
    double reached = abc->weights[0];
    for (int i = 0; i < self->count; i++) {
        while (reached < (i + 0.5) / self->count && sample + 1 < abc->plan.samples)
            reached += abc->weights[++sample];
        memcpy(points + i * keys, abc->kept_points + sample * keys, keys * sizeof *points);
        replicates[i] = kz_calibration_replicate(abc->plan.runs + i);
        samples[replicates[i] % self->count] = sample;
    }
    kz_fitted_start start;
    kz_fitted_start_init(&start, &self->states, self->study->scenario, samples, self->count);
    kz_world world = *self->study->world;
    world.start = &start.start;
    int last_step = self->held_out.steps[self->held_out.step_count - 1];
    kz_replay replay = {self->trials, &world,    self->count, points,
                        replicates,   last_step, list_finds,  self};
    bool ok = kz_replay_runs(self->study, &replay, error);
    free(points);
    free(replicates);
    return ok;
}

static bool run_backtest(backtest *self, const kz_abc *abc, const kz_summary_statistics *summaries,
                         kz_error *error) {
    kz_study *study = self->study;
    const kz_held_out *held_out = &self->held_out;
    if (held_out->step_count < 3 || !held_out->scored_count) {
        kz_leave_unchecked(study, held_out->step_count < 3
                                      ? "that takes observations of two steps after the start"
                                      : "the last observation has no cell that was still free");
        return true;
    }
    if (!kz_can_be_a_state(study->scenario)) {
        kz_leave_unchecked(study, "no states are kept where a stage has a `duration`");
        return true;
    }
    int origin = held_out->steps[held_out->step_count - 2];
    self->count = (int)fmin(fmax((double)abc->plan.runs / RUNS_FOR_EACH, FEWEST_RUNS), MOST_RUNS);
    if (!(self->abc = fit_earlier(abc, summaries, study->scenario, origin, error)) ||
        !kz_kept_states(study, self->trials, self->abc, origin, self->count / RUNS_FOR_STATE,
                        &self->states, error))
        return false;
    if (!self->states.count)
        return true;
    return (self->runs = kz_allocate((size_t)self->count, sizeof *self->runs, error)) &&
           forecast(self, error) &&
           (study->stopped_early ||
            kz_judge_backtest(study, held_out, self->runs, self->count, error));
}

bool kz_backtest_calibration(kz_study *study, kz_trials *trials, const kz_abc *abc,
                             const kz_summary_statistics *summaries, kz_error *error) {
    backtest self = {study, .trials = trials};
    bool ok = kz_held_out_find(&self.held_out, study->scenario, study->world, error) &&
              run_backtest(&self, abc, summaries, error);
    for (int i = 0; self.runs && i < self.count; i++)
        free(self.runs[i].cells);
    free(self.runs);
    kz_fitted_states_free(&self.states);
    kz_abc_free(self.abc);
    kz_held_out_free(&self.held_out);
    return ok;
}
