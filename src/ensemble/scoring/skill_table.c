#include "ensemble/scoring/skill_table.h"

#include "geo/distance.h"
#include "stats/best_cut.h"
#include "stats/smoothed_shares.h"
#include "world/observed.h"

#include <stdio.h>
#include <stdlib.h>

enum { MODEL, DISTANCE = 1 + KZ_RIVAL_DISTANCE, BLUR = 1 + KZ_RIVAL_BLUR };

/* clang-format off */
enum {
    AUC, BRIER, MCC, BEST_MCC, BEST_CUT, HITS, MISSES, FALSE_ALARMS, ABSENCES, EXPECTED,
    LOG_LOSS, LOW, HIGH, HELD, SCORES
};
/* clang-format on */

_Static_assert((int)SCORES == (int)KZ_SKILL_SCORES, "a row has room for every score");

static const char *const score_names[SCORES][2] = {
    {"score_auc", "chance that an invaded cell outranks a free one"},
    {"score_brier", "mean squared error of the probability"},
    {"score_mcc", "Matthews correlation, at even odds or the best buffer"},
    {"score_best_mcc", "Matthews correlation at the best cut, chosen in hindsight"},
    {"score_best_cut", "that cut: a probability, or a buffer in metres"},
    {"score_hits", "cells forecast and observed"},
    {"score_misses", "cells observed but not forecast"},
    {"score_false_alarms", "cells forecast but not observed"},
    {"score_correct_absences", "cells neither forecast nor observed"},
    {"score_expected_cells", "sum of the probabilities"},
    {"score_log_loss", "mean log loss, in nats"},
    {"score_low", "5% point of the new cells"},
    {"score_high", "95% point of the new cells"},
    {"score_held", "1 if the new cells were within that interval, or else 0"},
};

typedef struct {
    const kz_scored_map *map;
    kz_skill_row *row;
    size_t cells;
    uint8_t *scored, *found;
    double *truth; /* NaN in the cells that are not scored */
    double *ranks;
    float *chances[KZ_RIVALS];
} scorer;

/* `cut` is NaN for the best one. */
static bool score_at_cut(const scorer *self, const double *forecast, double cut, double *scores,
                         kz_error *error) {
    if (!kz_find_best_cut(self->cells, forecast, self->truth, &scores[BEST_CUT], &scores[BEST_MCC],
                          error))
        return false;
    cut = !isnan(cut) ? cut : isnan(scores[BEST_CUT]) ? 1 : scores[BEST_CUT];
    kz_scores table;
    if (!kz_score(&(kz_comparison){self->cells, forecast, self->truth, cut, 0, NULL, NULL}, &table,
                  error))
        return false;
    scores[AUC] = table.auc;
    scores[BRIER] = table.brier;
    scores[MCC] = table.mcc;
    scores[HITS] = (double)table.hits;
    scores[MISSES] = (double)table.misses;
    scores[FALSE_ALARMS] = (double)table.false_alarms;
    scores[ABSENCES] = (double)table.correct_absences;
    return true;
}

static bool score_chances(const scorer *self, float *chances, kz_probability_scores *proper,
                          kz_error *error) {
    for (size_t cell = 0; cell < self->cells; cell++)
        chances[cell] = self->scored[cell] ? chances[cell] : NAN;
    return kz_score_probabilities(self->cells, chances, self->found, proper, error);
}

static void keep(kz_skill_row *row, int forecast, const kz_probability_scores *proper, double low,
                 double high) {
    double *scores = row->scores[forecast];
    scores[LOG_LOSS] = proper->log_loss;
    scores[EXPECTED] = proper->expected;
    scores[LOW] = low;
    scores[HIGH] = high;
    scores[HELD] = isnan(low) ? NAN : (double)(low <= row->new_cells && row->new_cells <= high);
    row->reliability[forecast] = proper->reliability;
}

static bool score_model(const scorer *self, kz_error *error) {
    const kz_scored_map *map = self->map;
    double *scores = self->row->scores[MODEL];
    float *chances = self->chances[0];
    long double expected = 0;
    for (size_t cell = 0; cell < self->cells; cell++) {
        chances[cell] = (float)map->chances[cell];
        expected += self->scored[cell] ? map->chances[cell] : 0;
    }
    kz_probability_scores proper;
    if (!score_at_cut(self, map->chances, 0.5, scores, error) ||
        !score_chances(self, chances, &proper, error))
        return false;
    keep(self->row, MODEL, &proper, map->low, map->high);
    scores[EXPECTED] = (double)expected;
    if (!map->replicates)
        return true;
    if (!kz_smooth_shares(map->grid, map->chances, map->replicates, chances, error) ||
        !score_chances(self, chances, &proper, error))
        return false;
    scores[LOG_LOSS] = proper.log_loss;
    scores[AUC] = proper.auc;
    return true;
}

/* This needs no fit. Cells are ranked by 1 / (1 + metres), rounded so that equal distances tie. */
static bool score_buffers(const scorer *self, kz_error *error) {
    const kz_grid *grid = self->map->grid;
    double *scores = self->row->scores[DISTANCE];
    kz_distances *distances = kz_distances_create(grid, self->map->marks, KZ_IN_BASELINE, error);
    if (!distances)
        return false;
    for (int col = 0; col < grid->cols; col++) {
        const double *metres = kz_distances_column(distances, col);
        for (int row = 0; row < grid->rows; row++)
            self->ranks[(size_t)row * (size_t)grid->cols + (size_t)col] =
                1 / (1.0 + (float)metres[row]);
    }
    kz_distances_free(distances);
    if (!score_at_cut(self, self->ranks, NAN, scores, error))
        return false;
    scores[BEST_CUT] = (float)(1 / scores[BEST_CUT] - 1);
    scores[BRIER] = NAN;
    return true;
}

static bool score_rivals(const scorer *self, kz_error *error) {
    const kz_scored_map *map = self->map;
    snprintf(self->row->rivals, sizeof self->row->rivals, "%s%s", map->rivals ? "" : "not fitted: ",
             map->rivals ? kz_dated_rivals_account(map->rivals) : map->no_rivals);
    if (!map->rivals || !kz_dated_rivals_are_fitted(map->rivals))
        return true;
    kz_rival_forecast forecasts[KZ_RIVALS] = {{.chances = self->chances[0]},
                                              {.chances = self->chances[1]}};
    if (!kz_dated_rivals_forecast(map->rivals, map->end, self->scored, forecasts, error))
        return false;
    for (int rival = 0; rival < KZ_RIVALS; rival++) {
        kz_probability_scores proper;
        if (!score_chances(self, self->chances[rival], &proper, error))
            return false;
        keep(self->row, 1 + rival, &proper, forecasts[rival].low, forecasts[rival].high);
        self->row->scores[1 + rival][BRIER] = proper.brier;
    }
    for (size_t cell = 0; cell < self->cells; cell++)
        self->ranks[cell] = self->chances[KZ_RIVAL_BLUR][cell];
    return score_at_cut(self, self->ranks, 0.5, self->row->scores[BLUR], error);
}

bool kz_score_map(const kz_scored_map *map, kz_skill_row *row, kz_error *error) {
    *row = (kz_skill_row){0};
    for (int forecast = 0; forecast < KZ_SCORED_FORECASTS; forecast++)
        for (int score = 0; score < SCORES; score++)
            row->scores[forecast][score] = NAN;
    size_t cells = kz_grid_cells(map->grid);
    scorer self = {map, row, .cells = cells};
    bool ok = (self.scored = kz_allocate(cells, 1, error)) &&
              (self.found = kz_allocate(cells, 1, error)) &&
              (self.truth = kz_allocate(cells, sizeof(double), error)) &&
              (self.ranks = kz_allocate(cells, sizeof(double), error)) &&
              (self.chances[0] = kz_allocate(cells, sizeof(float), error)) &&
              (self.chances[1] = kz_allocate(cells, sizeof(float), error));
    for (size_t cell = 0; ok && cell < cells; cell++) {
        self.scored[cell] = kz_is_scored(map->marks[cell]);
        self.found[cell] = self.scored[cell] && (map->marks[cell] & KZ_FOUND);
        self.truth[cell] = self.scored[cell] ? (double)self.found[cell] : NAN;
        row->cells += self.scored[cell];
        row->new_cells += self.found[cell];
    }
    ok = ok && score_model(&self, error) && score_buffers(&self, error) &&
         score_rivals(&self, error);
    free(self.scored);
    free(self.found);
    free(self.truth);
    free(self.ranks);
    free(self.chances[0]);
    free(self.chances[1]);
    return ok;
}

static void add_counts(kz_arrays *arrays, const kz_skill_row *rows, int count, double *values,
                       const char **texts) {
    const char *const axis = "observation";
    for (int i = 0; i < count; i++) {
        values[i] = rows[i].cells;
        values[count + i] = rows[i].new_cells;
        texts[i] = rows[i].rivals;
    }
    kz_arrays_numbers(arrays, "observation_cells", "scored", axis, NULL, values, 1);
    kz_arrays_numbers(arrays, "observation_new_cells", "of those, found", axis, NULL,
                      values + count, 1);
    kz_arrays_texts(arrays, "observation_rivals", "what the rivals were fitted to", axis, texts);
}

bool kz_add_skill(kz_arrays *arrays, const kz_skill_row *rows, int count, const bool *judged,
                  kz_error *error) {
    static const char *const forecasts[KZ_SCORED_FORECASTS] = {"model", "distance", "blur"};
    double *values = kz_allocate((size_t)count * KZ_SCORED_FORECASTS, sizeof *values, error);
    const char **texts = (const char **)kz_allocate((size_t)count, sizeof(char *), error);
    bool ok = values && texts;
    if (ok) {
        add_counts(arrays, rows, count, values, texts);
        kz_arrays_axis(arrays, "forecast", "the model, or a rival", KZ_SCORED_FORECASTS, forecasts);
        for (int score = 0; score < SCORES; score++) {
            for (int i = 0; i < count * KZ_SCORED_FORECASTS; i++)
                values[i] = rows[i / KZ_SCORED_FORECASTS].scores[i % KZ_SCORED_FORECASTS][score];
            kz_arrays_numbers(arrays, score_names[score][0], score_names[score][1], "observation",
                              "forecast", values, 1);
        }
        kz_reliability sums[KZ_SCORED_FORECASTS] = {0};
        for (int i = 0; i < count; i++)
            for (int own = 0; (!judged || judged[i]) && own < KZ_SCORED_FORECASTS; own++)
                kz_reliability_add(&sums[own], &rows[i].reliability[own]);
        kz_arrays_reliability(arrays, "forecast", sums);
    }
    free(values);
    free((void *)texts);
    return ok && kz_arrays_is_sound(arrays, error);
}
