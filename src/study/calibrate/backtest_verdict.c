#include "study/calibrate/backtest_verdict.h"

#include "base/text.h"
#include "result/reliability.h"
#include "stats/count_interval.h"
#include "stats/smoothed_shares.h"
#include "world/observed.h"

#include <math.h>
#include <stdlib.h>

enum { MODEL, DISTANCE = 1 + KZ_RIVAL_DISTANCE, METHODS = 1 + KZ_RIVALS };

/* With fewer new cells, found and expected, or fewer free ones, nothing can be told. */
enum { FEWEST_CELLS = 5, VERDICT_SIZE = 768 };

/* What happened is unlike the forecast if under this share of its runs go as far, and it is off by
 * this much: on a large map even a trifle is beyond chance. */
static const double rare = 0.01, material = 0.1;

/* Distance's lead must be as material, and as large on under this share of the runs. */
static const double rare_lead = 0.05;

typedef struct {
    const kz_study *study;
    const kz_held_out *held_out;
    const kz_forecast_finds *runs;
    int count, finished;
    float *chances[METHODS];
    kz_probability_scores scores[METHODS];
    double low[METHODS], high[METHODS];
} judge;

/* Shares of the runs, each scored as if it were what happened. */
typedef struct {
    double as_few, as_many, as_badly_forecast, as_far_behind;
    double mean_log_loss;
} extremes;

static void add_verdict(kz_arrays *arrays, const char *kind, const char *verdict) {
    kz_arrays_axis(arrays, "verdict", "of the backtest", 1, &verdict);
    kz_arrays_texts(arrays, "verdict_kind",
                    "reliable, unreliable, worse_than_distance or unchecked", "verdict", &kind);
}

void kz_leave_unchecked(const kz_study *study, const char *reason) {
    char verdict[VERDICT_SIZE] = "";
    kz_append(verdict, sizeof verdict,
              "The probabilities of a forecast from this posterior could not be checked, as %s.",
              reason);
    add_verdict(study->findings, "unchecked", verdict);
}

static bool find_chances(judge *self, kz_error *error) {
    const kz_grid *grid = &self->held_out->world->grid;
    size_t cells = kz_grid_cells(grid);
    double *shares = kz_allocate(cells + (size_t)self->count, sizeof *shares, error);
    if (!shares)
        return false;
    double *new_cells = shares + cells;
    for (const kz_forecast_finds *run = self->runs; run < self->runs + self->count; run++) {
        for (size_t i = 0; i < run->count; i++)
            shares[run->cells[i]]++;
        if (run->cells)
            *new_cells++ = (double)run->count;
    }
    for (size_t cell = 0; cell < cells; cell++)
        shares[cell] = self->held_out->first[cell] < self->held_out->step_count - 1
                           ? 1
                           : shares[cell] / self->finished;
    kz_replicate_interval(shares + cells, (size_t)self->finished, &self->low[MODEL],
                          &self->high[MODEL]);
    bool ok = kz_smooth_shares(grid, shares, self->finished, self->chances[MODEL], error);
    free(shares);
    return ok;
}

static bool score_methods(judge *self, kz_error *error) {
    const kz_held_out *held_out = self->held_out;
    size_t cells = kz_grid_cells(&held_out->world->grid);
    kz_rival_forecast rivals[KZ_RIVALS];
    for (int rival = 0; rival < KZ_RIVALS; rival++)
        rivals[rival].chances = self->chances[1 + rival];
    bool ok = find_chances(self, error) && kz_held_out_rivals(held_out, rivals, error);
    for (int method = 0; ok && method < METHODS; method++) {
        float *chances = self->chances[method];
        for (size_t cell = 0; cell < cells; cell++)
            chances[cell] = held_out->scored[cell] ? chances[cell] : NAN;
        ok = kz_score_probabilities(cells, chances, held_out->found, &self->scores[method], error);
        if (method != MODEL) {
            self->low[method] = rivals[method - 1].low;
            self->high[method] = rivals[method - 1].high;
        }
    }
    return ok;
}

/* For one of the runs. Its own part in the model's chance is taken out. */
static double loss_at(const judge *self, int method, size_t cell, bool found) {
    double chance = self->chances[method][cell];
    if (method == MODEL)
        chance = (chance * (self->finished + 1) - found) / self->finished;
    chance = kz_clip_chance(chance);
    return -log(found ? chance : 1 - chance);
}

static double log_loss_of(const judge *self, int method, const kz_forecast_finds *run,
                          double of_no_finds) {
    double sum = of_no_finds;
    for (size_t i = 0; i < run->count; i++)
        sum += loss_at(self, method, run->cells[i], true) -
               loss_at(self, method, run->cells[i], false);
    return sum / (double)self->held_out->scored_count;
}

static extremes find_extremes(const judge *self) {
    const kz_held_out *held_out = self->held_out;
    double of_no_finds[METHODS] = {0};
    for (size_t cell = 0, cells = kz_grid_cells(&held_out->world->grid); cell < cells; cell++)
        for (int method = MODEL; held_out->scored[cell] && method <= DISTANCE; method++)
            of_no_finds[method] += loss_at(self, method, cell, false);
    double real = self->scores[MODEL].log_loss;
    double share = 1.0 / self->finished;
    extremes found = {0};
    for (const kz_forecast_finds *run = self->runs; run < self->runs + self->count; run++) {
        if (!run->cells)
            continue;
        double model = log_loss_of(self, MODEL, run, of_no_finds[MODEL]);
        double distance = log_loss_of(self, DISTANCE, run, of_no_finds[DISTANCE]);
        found.as_few += share * (run->count <= held_out->found_count);
        found.as_many += share * (run->count >= held_out->found_count);
        found.as_badly_forecast += share * (model >= real);
        found.as_far_behind += share * (model - distance >= real - self->scores[DISTANCE].log_loss);
        found.mean_log_loss += share * model;
    }
    return found;
}

static void add_scores(const judge *self) {
    static const char *const methods[METHODS] = {"model", "distance", "blur"};
    static const char *const tables[][2] = {
        {"backtest_log_loss", "mean log loss, in nats"},
        {"backtest_brier", "mean squared error of the chances"},
        {"backtest_auc", "chance that a new cell outranks another"},
        {"backtest_expected", "new cells expected"},
        {"backtest_low", "5% point of the new cells"},
        {"backtest_high", "95% point of the new cells"}};
    const kz_held_out *held_out = self->held_out;
    kz_arrays *arrays = self->study->findings;
    char label[KZ_OBSERVATION_LABEL];
    const char *time =
        kz_observation_label(&held_out->scenario->observations[held_out->last], label);
    kz_arrays_axis(arrays, "backtest", "forecast of the last observation", 1, NULL);
    kz_arrays_axis(arrays, "method", "way to forecast", METHODS, methods);
    kz_arrays_texts(arrays, "backtest_time", "date or step that was held out", "backtest", &time);
    kz_arrays_numbers(arrays, "backtest_cells", "scored", "backtest", NULL,
                      &(double){(double)held_out->scored_count}, 1);
    kz_arrays_numbers(arrays, "backtest_new_cells", "of those, then found", "backtest", NULL,
                      &(double){(double)held_out->found_count}, 1);
    kz_reliability reliability[METHODS];
    double values[METHODS][sizeof tables / sizeof *tables];
    for (int method = 0; method < METHODS; method++) {
        const kz_probability_scores *scores = &self->scores[method];
        const double own[] = {scores->log_loss, scores->brier,     scores->auc,
                              scores->expected, self->low[method], self->high[method]};
        memcpy(values[method], own, sizeof own);
        reliability[method] = scores->reliability;
    }
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        kz_arrays_numbers(arrays, tables[i][0], tables[i][1], "backtest", "method", *values + i,
                          sizeof tables / sizeof *tables);
    kz_arrays_reliability(arrays, "method", reliability);
}

static void give_verdict(const judge *self) {
    const kz_held_out *held_out = self->held_out;
    const kz_probability_scores *model = &self->scores[MODEL];
    double distance = self->scores[DISTANCE].log_loss;
    double found = (double)held_out->found_count;
    extremes shares = find_extremes(self);
    bool miscounts = fmin(shares.as_few, shares.as_many) < rare / 2 &&
                     fabs(found - model->expected) > material * model->expected;
    bool misplaces =
        shares.as_badly_forecast < rare && model->log_loss > (1 + material) * shares.mean_log_loss;
    bool loses = model->log_loss > (1 + material) * distance && shares.as_far_behind < rare_lead;
    bool unreliable = miscounts || misplaces;
    const char *units = kz_region_centres(held_out->world, held_out->last) ? "regions" : "cells";
    char label[KZ_OBSERVATION_LABEL];
    char verdict[VERDICT_SIZE] = "";
    kz_append(verdict, sizeof verdict,
              "This model's probabilities %s. Fitted without %s, it forecast %.0f to %.0f new %s, "
              "and there were %.0f. Its log loss was %.3g, against %.3g for distance alone",
              unreliable && loses ? "are unreliable, and worse than distance alone"
              : unreliable        ? "are unreliable"
              : loses             ? "are worse than distance alone"
                                  : "passed one backtest",
              kz_observation_label(&held_out->scenario->observations[held_out->last], label),
              self->low[MODEL], self->high[MODEL], units, found, model->log_loss, distance);
    if (misplaces)
        kz_append(verdict, sizeof verdict, " and about %.3g if the model were right",
                  shares.mean_log_loss);
    if (unreliable || loses) {
        kz_append(verdict, sizeof verdict,
                  ". For a map of risk from sightings, use kudzu forecast");
        kz_note(self->study->notes, KZ_WARNING, "t%s", verdict + 1);
    }
    kz_append(verdict, sizeof verdict, ".");
    add_verdict(self->study->findings,
                unreliable ? "unreliable"
                : loses    ? "worse_than_distance"
                           : "reliable",
                verdict);
}

bool kz_judge_backtest(const kz_study *study, const kz_held_out *held_out,
                       const kz_forecast_finds *runs, int count, kz_error *error) {
    judge self = {study, held_out, runs, .count = count};
    for (int i = 0; i < count; i++)
        self.finished += runs[i].cells != NULL;
    if (2 * self.finished < count) {
        kz_leave_unchecked(study, "most runs of its backtest could not be finished");
        return true;
    }
    size_t cells = kz_grid_cells(&held_out->world->grid);
    float *maps = kz_allocate(METHODS * cells, sizeof *maps, error);
    for (int method = 0; maps && method < METHODS; method++)
        self.chances[method] = maps + method * cells;
    bool ok = maps && score_methods(&self, error);
    if (ok)
        add_scores(&self);
    if (ok && (held_out->scored_count < FEWEST_CELLS ||
               fmax((double)held_out->found_count, self.scores[MODEL].expected) < FEWEST_CELLS))
        kz_leave_unchecked(study,
                           "too few new finds were made or expected in the last observation");
    else if (ok)
        give_verdict(&self);
    free(maps);
    return ok;
}
