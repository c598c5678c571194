#include "ensemble/skill.h"

#include "geo/distance.h"
#include "stats/scores.h"
#include "world/observed.h"

#include <stdio.h>
#include <stdlib.h>

enum { FORECASTS = 2 };
enum { AUC, BRIER, MCC, BEST_MCC, BEST_CUT, HITS, MISSES, FALSE_ALARMS, ABSENCES, CELLS, SCORES };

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
};

typedef struct {
    const kz_world *world;
    size_t cells;
    const uint8_t *marks;
    int observation;
    uint64_t *counts;
    double *forecast, *truth; /* the truth is NaN in the cells that are not scored */
} scorer;

typedef struct {
    double forecast;
    bool found;
} scored_cell;

static int likeliest_first(const void *a, const void *b) {
    double left = ((const scored_cell *)a)->forecast;
    double right = ((const scored_cell *)b)->forecast;
    return (left < right) - (left > right);
}

static bool find_best_cut(const scorer *self, double *scores, kz_error *error) {
    scored_cell *cases = kz_allocate(self->cells, sizeof *cases, error);
    if (!cases)
        return false;
    size_t count = 0;
    kz_scores table = {0};
    for (size_t cell = 0; cell < self->cells; cell++) {
        table.misses += self->truth[cell] == 1;
        table.correct_absences += self->truth[cell] == 0;
        if (!isnan(self->truth[cell]) && self->forecast[cell] > 0)
            cases[count++] = (scored_cell){self->forecast[cell], self->truth[cell] == 1};
    }
    qsort(cases, count, sizeof *cases, likeliest_first);
    scores[BEST_MCC] = scores[BEST_CUT] = NAN;
    for (size_t i = 0; i < count; i++) {
        *(cases[i].found ? &table.hits : &table.false_alarms) += 1;
        *(cases[i].found ? &table.misses : &table.correct_absences) -= 1;
        if (i + 1 < count && cases[i + 1].forecast == cases[i].forecast)
            continue;
        kz_score_table(&table);
        if (!isnan(table.mcc) && !(table.mcc <= scores[BEST_MCC])) {
            scores[BEST_MCC] = table.mcc;
            scores[BEST_CUT] = cases[i].forecast;
        }
    }
    free(cases);
    return true;
}

static bool score_at(const scorer *self, double cut, double *scores, kz_error *error) {
    kz_scores table;
    if (!kz_score(&(kz_comparison){self->cells, self->forecast, self->truth, cut, 0, NULL, NULL},
                  &table, error))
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

static bool score_model(const scorer *self, int replicates, double *scores, kz_error *error) {
    uint64_t seen = 0;
    for (size_t cell = 0; cell < self->cells; cell++) {
        uint8_t mark = self->marks[cell];
        bool scored = (mark & KZ_SURVEYED) && !(mark & KZ_IN_BASELINE);
        self->truth[cell] = scored ? (double)((mark & KZ_FOUND) != 0) : NAN;
        self->forecast[cell] = (double)self->counts[cell] / replicates;
        seen += scored ? self->counts[cell] : 0;
    }
    scores[CELLS] = (double)seen / replicates;
    return find_best_cut(self, scores, error) && score_at(self, 0.5, scores, error);
}

/* Cells are ranked by 1 / (1 + metres), rounded so that equal distances tie. */
static bool score_distance(const scorer *self, double *scores, kz_error *error) {
    const kz_grid *grid = &self->world->grid;
    kz_distances *distances = kz_distances_create(grid, self->marks, KZ_IN_BASELINE, error);
    if (!distances)
        return false;
    for (int col = 0; col < grid->cols; col++) {
        const double *metres = kz_distances_column(distances, col);
        for (int row = 0; row < grid->rows; row++)
            self->forecast[(size_t)row * (size_t)grid->cols + (size_t)col] =
                1 / (1.0 + (float)metres[row]);
    }
    kz_distances_free(distances);
    if (!find_best_cut(self, scores, error) ||
        !score_at(self, isnan(scores[BEST_CUT]) ? 1 : scores[BEST_CUT], scores, error))
        return false;
    scores[BEST_CUT] = (float)(1 / scores[BEST_CUT] - 1);
    scores[BRIER] = scores[CELLS] = NAN;
    return true;
}

static bool read_predicted(void *source, int first_row, int rows, void *cells, kz_error *error) {
    (void)error;
    const scorer *self = source;
    const uint8_t *inside = self->world->inside;
    size_t first = (size_t)first_row * (size_t)self->world->grid.cols;
    for (size_t i = 0; i < (size_t)rows * (size_t)self->world->grid.cols; i++)
        ((float *)cells)[i] =
            !inside || inside[first + i]
                ? (float)self->forecast[kz_observed_cell(self->world, self->observation, first + i)]
                : NAN;
    return true;
}

static bool read_observed(void *source, int first_row, int rows, void *cells, kz_error *error) {
    (void)error;
    const scorer *self = source;
    size_t first = (size_t)first_row * (size_t)self->world->grid.cols;
    for (size_t i = 0; i < (size_t)rows * (size_t)self->world->grid.cols; i++) {
        uint8_t mark = kz_observed_at(self->world, self->observation, first + i);
        ((uint8_t *)cells)[i] = mark & KZ_SURVEYED ? (mark & KZ_FOUND) != 0 : UINT8_MAX;
    }
    return true;
}

static bool write_maps(kz_writer *writer, scorer *self, const kz_observation *observation,
                       int index, kz_error *error) {
    char label[KZ_OBSERVATION_LABEL];
    kz_observation_label(observation, label);
    self->observation = index;
    kz_result_map observed = {.type = KZ_UINT8};
    kz_result_map predicted = {.type = KZ_FLOAT32};
    snprintf(observed.name, KZ_RESULT_NAME_SIZE, "observed_%d", index);
    snprintf(observed.description, KZ_RESULT_NAME_SIZE, "found where surveyed, %s", label);
    snprintf(predicted.name, KZ_RESULT_NAME_SIZE, "predicted_%d", index);
    snprintf(predicted.description, KZ_RESULT_NAME_SIZE, "chance of being found, %s", label);
    return kz_writer_map(writer, &observed, read_observed, self, error) &&
           kz_writer_map(writer, &predicted, read_predicted, self, error);
}

void kz_describe_observations(kz_arrays *arrays, const kz_scenario *scenario, const int *indices,
                              int count) {
    char texts[KZ_MAX_OBSERVATIONS][KZ_OBSERVATION_LABEL];
    const char *labels[KZ_MAX_OBSERVATIONS];
    const char *uses[KZ_MAX_OBSERVATIONS];
    double steps[KZ_MAX_OBSERVATIONS];
    double entries[KZ_MAX_OBSERVATIONS];
    for (int i = 0; i < count; i++) {
        const kz_observation *observation = &scenario->observations[indices ? indices[i] : i];
        labels[i] = kz_observation_label(observation, texts[i]);
        uses[i] = observation->entry->validate ? "validate" : "fit";
        steps[i] = observation->step;
        entries[i] = observation->entry->index;
    }
    kz_arrays_axis(arrays, "observation", "step or date of an entry", (size_t)count, NULL);
    kz_arrays_numbers(arrays, "observation_entry", "its entry", "observation", NULL, entries, 1);
    kz_arrays_numbers(arrays, "observation_step", "its step", "observation", NULL, steps, 1);
    kz_arrays_texts(arrays, "observation_time", "its date or step", "observation", labels);
    kz_arrays_texts(arrays, "observation_use", "fit or validate", "observation", uses);
}

static void add_scores(kz_arrays *arrays, const kz_scenario *scenario, const double *scores) {
    static const char *const forecasts[FORECASTS] = {"model", "distance"};
    kz_describe_observations(arrays, scenario, NULL, scenario->observation_count);
    kz_arrays_axis(arrays, "forecast", "the run, or distance from the baseline", FORECASTS,
                   forecasts);
    for (int i = 0; i < SCORES; i++)
        kz_arrays_numbers(arrays, score_names[i][0], score_names[i][1], "observation", "forecast",
                          scores + i, SCORES);
}

bool kz_write_skill(kz_writer *writer, const kz_ensemble *ensemble, const kz_scenario *scenario,
                    const kz_world *world, int replicates, kz_error *error) {
    int count = scenario->observation_count;
    if (!count)
        return true;
    scorer self = {world, .cells = kz_grid_cells(&world->grid)};
    double *scores = kz_allocate((size_t)count * FORECASTS * SCORES, sizeof *scores, error);
    bool ok = scores && (self.counts = kz_allocate(self.cells, sizeof *self.counts, error)) &&
              (self.forecast = kz_allocate(self.cells, sizeof(double), error)) &&
              (self.truth = kz_allocate(self.cells, sizeof(double), error));
    for (int i = 0; ok && i < count; i++) {
        double *own = scores + (size_t)i * FORECASTS * SCORES;
        self.marks = kz_observed(world, i);
        ok =
            kz_ensemble_read(ensemble, KZ_COUNT_SEEN, i, 0, world->grid.rows, self.counts, error) &&
            score_model(&self, replicates, own, error) &&
            (!scenario->output.maps ||
             write_maps(writer, &self, &scenario->observations[i], i, error)) &&
            score_distance(&self, own + SCORES, error);
    }
    if (ok)
        add_scores(kz_writer_arrays(writer), scenario, scores);
    free(scores);
    free(self.counts);
    free(self.forecast);
    free(self.truth);
    return ok;
}
