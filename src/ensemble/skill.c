#include "ensemble/skill.h"

#include "ensemble/scoring/run_rivals.h"
#include "ensemble/scoring/skill_table.h"
#include "stats/count_interval.h"
#include "world/observed.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const kz_ensemble *ensemble;
    const kz_scenario *scenario;
    const kz_world *world;
    int replicates;
    const uint8_t *marks;
    int observation;
    double *forecast;
    kz_dated_rivals *rivals;
    kz_error no_rivals; /* why, if they are NULL */
} scorer;

static bool read_shares(const scorer *self, int observation, kz_error *error) {
    const kz_grid *grid = &self->world->grid;
    size_t cells = kz_grid_cells(grid);
    uint64_t *counts = kz_allocate(cells, sizeof *counts, error);
    bool ok = counts && kz_ensemble_read(self->ensemble, KZ_COUNT_SEEN, observation, 0, grid->rows,
                                         counts, error);
    for (size_t cell = 0; ok && cell < cells; cell++)
        self->forecast[cell] = (double)counts[cell] / self->replicates;
    free(counts);
    return ok;
}

static bool find_interval(const scorer *self, int observation, kz_scored_map *map,
                          kz_error *error) {
    size_t count = (size_t)kz_counted_replicates(self->scenario);
    double *new_cells = kz_allocate(count, sizeof *new_cells, error);
    bool ok = new_cells &&
              kz_ensemble_read_new_cells(self->ensemble, observation, new_cells, &count, error);
    if (ok)
        kz_replicate_interval(new_cells, count, &map->low, &map->high);
    free(new_cells);
    return ok;
}

/* The files are read again for this. If that fails the run is still good, so it only says why. */
static void find_rivals(scorer *self, int observation) {
    const kz_observation *own = &self->scenario->observations[observation];
    if (observation > 0 && own[-1].entry == own->entry &&
        kz_origin_of(self->scenario, self->world, observation - 1) ==
            kz_origin_of(self->scenario, self->world, observation))
        return;
    kz_dated_rivals_free(self->rivals);
    self->rivals = NULL;
    if (!self->scenario->calendar.given)
        kz_error_set(&self->no_rivals, KZ_BAD_INPUT, "the run has no calendar");
    else if (kz_region_centres(self->world, observation))
        kz_error_set(&self->no_rivals, KZ_BAD_INPUT, "the observation is by region");
    else
        self->rivals = kz_run_rivals(self->scenario, self->world, observation, &self->no_rivals);
}

static bool score_observation(scorer *self, int observation, kz_skill_row *row, kz_error *error) {
    const kz_calendar *calendar = &self->scenario->calendar;
    int step = self->scenario->observations[observation].step;
    self->marks = kz_observed(self->world, observation);
    find_rivals(self, observation);
    kz_scored_map map = {.grid = &self->world->grid,
                         .marks = self->marks,
                         .chances = self->forecast,
                         .replicates = self->replicates,
                         .rivals = step ? self->rivals : NULL,
                         .no_rivals = step ? self->no_rivals.message : "it is of the start",
                         .end = calendar->given ? kz_first_day(calendar, step + 1) : KZ_NO_DATE};
    return read_shares(self, observation, error) && find_interval(self, observation, &map, error) &&
           kz_score_map(&map, row, error);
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

/* Reliability is that of the observations which were held back, if any were. */
static bool add_scores(kz_arrays *arrays, const kz_scenario *scenario, const kz_skill_row *rows,
                       kz_error *error) {
    int count = scenario->observation_count;
    bool held_back[KZ_MAX_OBSERVATIONS] = {0};
    bool any = false;
    for (int i = 0; i < count; i++) {
        held_back[i] = scenario->observations[i].entry->validate;
        any = any || held_back[i];
    }
    kz_describe_observations(arrays, scenario, NULL, count);
    return kz_add_skill(arrays, rows, count, any ? held_back : NULL, error);
}

bool kz_write_skill(kz_writer *writer, const kz_ensemble *ensemble, const kz_scenario *scenario,
                    const kz_world *world, int replicates, kz_error *error) {
    int count = scenario->observation_count;
    if (!count)
        return true;
    scorer self = {ensemble, scenario, world, .replicates = replicates};
    kz_skill_row *rows = kz_allocate((size_t)count, sizeof *rows, error);
    self.forecast = kz_allocate(kz_grid_cells(&world->grid), sizeof(double), error);
    bool ok = rows && self.forecast;
    for (int i = 0; ok && i < count; i++)
        ok = score_observation(&self, i, &rows[i], error) &&
             (!scenario->output.maps ||
              write_maps(writer, &self, &scenario->observations[i], i, error));
    ok = ok && add_scores(kz_writer_arrays(writer), scenario, rows, error);
    kz_dated_rivals_free(self.rivals);
    free(self.forecast);
    free(rows);
    return ok;
}
