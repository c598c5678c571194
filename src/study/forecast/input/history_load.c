/* The order in which a history is loaded, and its first records. */
#include "study/forecast/input/history_load.h"

#include "ensemble/footprint.h"
#include "study/forecast/input/origin.h"
#include "study/forecast/input/predictors.h"
#include "study/forecast/input/regions.h"
#include "study/forecast/input/rows.h"
#include "study/forecast/input/treated.h"
#include "study/forecast/input/visits.h"

#include <stdlib.h>
#include <string.h>

static bool begin(kz_loading *self) {
    const kz_grid *grid = &self->world->grid;
    self->loaded->history =
        (kz_history){.records = {grid->rows, grid->cols,
                                 .aspect = kz_grid_cell_height(grid) / kz_grid_cell_width(grid)},
                     .horizon = self->spec->horizon,
                     .cell_width = kz_grid_cell_width(grid)};
    if (self->scenario->grid.wrap)
        return kz_refuse(self->error, "%s: a forecast's map has edges; leave out edge = \"wrap\"",
                         self->scenario->grid.source);
    self->inside = kz_loading_keep(self, self->cells, 1);
    for (size_t cell = 0; self->inside && cell < self->cells; cell++)
        self->inside[cell] = !self->world->inside || self->world->inside[cell];
    return self->inside != NULL;
}

static bool check_memory(const kz_loading *self, bool visits) {
    const kz_forecast_spec *spec = self->spec;
    size_t periods = (size_t)(self->loaded->history.origin - self->oldest_used) + 1;
    size_t visited = 0;
    for (size_t i = 0; visits && i < self->row_count; i++)
        visited += self->rows[i].period >= self->oldest_used &&
                   self->rows[i].period <= self->loaded->history.origin + spec->horizon &&
                   (i == 0 || self->rows[i].period != self->rows[i - 1].period);
    size_t floats = (size_t)spec->covariate_count + 1;
    for (int i = 0; i < spec->effort_count; i++)
        floats += spec->effort[i].layer == KZ_NO_LAYER ? periods : 1;
    size_t needed = self->cells * (floats * sizeof(float) + (visited + 1) * sizeof(uint16_t));
    size_t available = kz_host_bytes_free();
    return needed <= available ||
           kz_refuse(self->error,
                     "%s: the maps of %zu steps need at least %.3g GB of memory, and %.3g GB are "
                     "free; use a larger grid.cell_size or a later `start`",
                     spec->source, periods, (double)needed / 1e9, (double)available / 1e9);
}

static bool find_later_records(kz_loading *self) {
    kz_history *history = &self->loaded->history;
    if (!self->last_is_partial || self->by_region)
        return true;
    uint8_t *later = kz_loading_keep(self, self->cells, 1);
    for (size_t i = self->known; later && i < self->row_count; i++)
        later[self->rows[i].cell] |=
            self->rows[i].present && history->records.first[self->rows[i].cell] == KZ_NEVER;
    history->recorded_later = later;
    return later;
}

static bool find_first_records(kz_loading *self) {
    kz_loaded_history *loaded = self->loaded;
    size_t units = kz_unit_count(self);
    int16_t *first = kz_loading_keep(self, self->cells, sizeof *first);
    int16_t *by_unit = first ? kz_allocate(units, sizeof *by_unit, self->error) : NULL;
    if (!by_unit)
        return false;
    for (size_t unit = 0; unit < units; unit++)
        by_unit[unit] = KZ_NEVER;
    for (const kz_history_row *row = self->rows; row < self->rows + self->known; row++)
        if (row->present && by_unit[kz_unit_of(self, row->cell)] == KZ_NEVER) {
            by_unit[kz_unit_of(self, row->cell)] = (int16_t)row->period;
            loaded->recorded++;
        }
    for (size_t cell = 0; cell < self->cells; cell++) {
        first[cell] = (int16_t)(self->inside[cell] ? by_unit[kz_unit_of(self, cell)] : KZ_NEVER);
        loaded->inside_cells += self->inside[cell];
    }
    free(by_unit);
    loaded->history.records.first = first;
    loaded->history.records.inside = loaded->inside_cells < self->cells ? self->inside : NULL;
    return find_later_records(self);
}

static bool list_sightings(kz_loading *self, bool visits) {
    kz_loaded_history *loaded = self->loaded;
    const kz_records *records = &self->records;
    if (self->by_region || !records->count)
        return true;
    kz_date after = loaded->periods.ahead.start;
    loaded->sightings = kz_loading_keep(self, records->count, sizeof *loaded->sightings);
    for (size_t i = 0; loaded->sightings && i < records->count; i++) {
        const kz_record *record = &records->records[i];
        if (record->when.last >= after || !(record->present || visits))
            continue;
        int period = kz_period_at(&loaded->periods, record->when.last);
        loaded->sightings[loaded->sighting_count++] =
            (kz_dated_sighting){record->x, record->y, period > 0 ? period : 0, record->present};
    }
    return loaded->sightings != NULL;
}

static void describe(const kz_loading *self, bool visits) {
    kz_loaded_history *loaded = self->loaded;
    char *text = loaded->description;
    size_t size = sizeof loaded->description;
    size_t present = 0;
    for (size_t i = 0; i < self->known; i++)
        present += self->rows[i].present;
    if (visits)
        kz_append(text, size, "%zu visit%s with ", self->known, kz_plural(self->known));
    if (visits || loaded->sightings)
        kz_append(text, size, "%zu sighting%s", present, kz_plural(present));
    else
        kz_append(text, size, "first records");
    char labels[2][KZ_DATE_TEXT];
    kz_append(text, size, " in %zu of %zu %s, from %s to %s", loaded->recorded,
              self->regions ? kz_unit_count(self) : loaded->inside_cells,
              self->regions ? "regions" : "cells", kz_period_label(&loaded->periods, 0, labels[0]),
              kz_period_label(&loaded->periods, loaded->history.origin, labels[1]));
}

static bool load(kz_loading *self) {
    if (!begin(self) || !kz_regions_read(self) || !kz_rows_read(self) || !kz_origin_find(self))
        return false;
    kz_rows_unmask(self);
    bool visits = kz_rows_are_visits(self);
    if (!check_memory(self, visits) || !kz_habitat_read(self) || !kz_regions_finish(self) ||
        !find_first_records(self) || !list_sightings(self, visits))
        return false;
    describe(self, visits);
    bool has_repeats = self->loaded->sightings && !self->regions;
    return (visits ? kz_visits_count(self) : !has_repeats || kz_repeats_count(self)) &&
           kz_covariates_read(self) && kz_effort_read(self) && kz_treated_find(self);
}

bool kz_history_load(kz_loaded_history *loaded, const kz_scenario *scenario, const kz_world *world,
                     const kz_notes *notes, kz_error *error) {
    *loaded = (kz_loaded_history){0};
    kz_loading self = {scenario, scenario->forecast, world, kz_grid_cells(&world->grid), loaded,
                       notes,    .error = error};
    bool ok = load(&self);
    kz_records_free(&self.records);
    free(self.rows);
    return ok;
}
