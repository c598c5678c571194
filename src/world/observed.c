#include "world/observed.h"

#include "io/records/records_screening.h"
#include "world/arrival_cells.h"
#include "world/fitted_model.h"
#include "world/imprecise_arrivals.h"
#include "world/observed_counts.h"
#include "world/regions/observed_regions.h"

#include <stdio.h>
#include <stdlib.h>

enum { RUN = 1024 };

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_landscape *landscape;
    kz_records records; /* of the current entry, on the map */
    bool lists_visits;  /* only the cells with records were surveyed */
    uint32_t *centres;  /* of the current entry's regions, or NULL */
    const kz_notes *notes;
    kz_error *error;
} loader;

char *kz_observation_label(const kz_observation *observation, char text[KZ_OBSERVATION_LABEL]) {
    if (observation->period.last != KZ_NO_DATE)
        return kz_date_text(observation->period.last, text);
    snprintf(text, KZ_OBSERVATION_LABEL, "step %d", observation->step);
    return text;
}

static void mark_quantity(const loader *self, const kz_quantity *quantity, double least,
                          uint8_t bit, uint8_t *marks) {
    size_t cells = kz_grid_cells(&self->world->grid);
    for (size_t first = 0; first < cells; first += RUN) {
        double values[RUN];
        size_t count = cells - first < RUN ? cells - first : RUN;
        kz_landscape_values(self->landscape, quantity, first, count, values);
        for (size_t i = 0; i < count; i++)
            marks[first + i] |= values[i] > 0 && values[i] >= least ? bit : 0;
    }
}

/* Where an imprecise record starts differs between replicates, so it is in no baseline. */
static bool mark_arrivals(const loader *self, int introduction, uint8_t *marks) {
    kz_arrivals list = self->world->arrivals[introduction];
    const kz_imprecise_arrivals *imprecise = list.imprecise;
    if (imprecise && !kz_arrivals_list(self->scenario, self->world,
                                       &self->scenario->population.introductions[introduction],
                                       imprecise->points, imprecise->exact, &list, self->error))
        return false;
    for (size_t i = 0; i < list.count; i++)
        marks[(size_t)list.cells[i].row * (size_t)self->world->grid.cols +
              (size_t)list.cells[i].col] |= KZ_IN_BASELINE;
    if (imprecise)
        free(list.cells);
    return true;
}

static bool mark_start(const loader *self, uint8_t *marks) {
    if (!kz_landscape_seek(self->landscape, 0, self->error))
        return false;
    const kz_fitted_model *fitted = self->world->fitted;
    for (size_t cell = 0; fitted && cell < kz_grid_cells(&self->world->grid); cell++)
        marks[cell] |= fitted->recorded[cell] ? KZ_IN_BASELINE : 0;
    for (int i = 0; i < self->scenario->population.introduction_count; i++) {
        const kz_introduction *entry = &self->scenario->population.introductions[i];
        if (entry->step > 0 || entry->rate.given || entry->count == 0)
            continue;
        if (entry->kind == KZ_AT_LAYER)
            mark_quantity(self, &entry->amount, 0.5, KZ_IN_BASELINE, marks);
        else if (!mark_arrivals(self, i, marks))
            return false;
    }
    return true;
}

/* Gives the number of cells that are unsurveyed only because the layer has no data there. */
static size_t mark_layer(const loader *self, const kz_observation_entry *entry, uint8_t *marks) {
    const float *maps[KZ_MAX_FACTORS] = {0};
    kz_landscape_terms(self->landscape, &entry->found, maps);
    const float *values = maps[0];
    const uint8_t *inside = self->world->inside;
    size_t gaps = 0;
    for (size_t cell = 0, cells = kz_grid_cells(&self->world->grid); cell < cells; cell++) {
        if (!entry->surveyed.given)
            marks[cell] |= KZ_SURVEYED;
        if (isnan(values[cell])) {
            gaps += (marks[cell] & KZ_SURVEYED) && (!inside || inside[cell]);
            marks[cell] &= (uint8_t)~KZ_SURVEYED;
        }
        marks[cell] |= values[cell] > 0 ? KZ_FOUND : 0;
    }
    return gaps;
}

static bool find_centres(loader *self, const kz_observation_entry *entry,
                         const kz_records_spec *spec) {
    return !self->centres ||
           kz_find_region_centres(self->scenario, self->world, entry, spec, &self->records,
                                  self->centres, self->notes, self->error);
}

/* Once for all the entry's dates, of which `first` is the earliest. */
static bool read_records(loader *self, const kz_observation *first) {
    const kz_observation *end = self->scenario->observations + self->scenario->observation_count;
    const kz_observation *last = first;
    while (last + 1 < end && last[1].entry == first->entry)
        last++;
    kz_records_spec spec = first->entry->records;
    if (first->period.last != KZ_NO_DATE) {
        spec.until = spec.has_until ? spec.until : last->period.last;
        spec.from = spec.has_from ? spec.from : first->period.first;
        spec.has_from = spec.has_from || !first->entry->cumulative;
        spec.has_until = true;
    }
    spec.several_dates = last != first;
    kz_records_free(&self->records);
    if (!find_centres(self, first->entry, &spec))
        return false;
    if (!kz_lists_regions(first->entry) &&
        !(kz_records_read(&self->records, &spec, self->notes, self->error) &&
          kz_records_place(&self->records, &spec, &self->world->grid, self->world->replaced_crs,
                           self->notes, self->error)))
        return false;
    bool has_absences = false;
    bool has_counts = false;
    for (size_t i = 0; i < self->records.count; i++) {
        has_absences |= !self->records.records[i].present;
        has_counts |= self->records.records[i].count > 0;
    }
    self->lists_visits = has_absences || first->entry->counts;
    if (!self->scenario->begun_by_0_1 &&
        !kz_records_drop_imprecise(&self->records, spec.file, &self->world->grid, self->error))
        return false;
    char account[512];
    kz_records_describe(&self->records, account, sizeof account);
    if (!self->records.count)
        return kz_refuse(self->error, "%s: nothing is left to compare with: %s", spec.file,
                         account);
    if (first->entry->counts && !has_counts)
        return kz_refuse(self->error,
                         "%s has no counts above 0; name their column with columns = { count = "
                         "\"NAME\"; }, or leave out `counts`",
                         spec.file);
    if (first->entry->counts && !has_absences && !first->entry->surveyed.given)
        kz_note(self->notes, KZ_WARNING,
                "%s: no count is 0. If samples that found nothing were left out, the population "
                "is overestimated: add them, or say with `surveyed` where samples were taken",
                first->entry->source);
    kz_note(self->notes, KZ_NOTE, "%s: %s%s", first->entry->source, account,
            has_absences && !first->entry->surveyed.given
                ? ". Some are absences, so only cells with records count as surveyed"
                : "");
    return true;
}

/* An old presence stands in a cumulative observation, but an old absence says nothing of now. */
static bool belongs(const kz_record *record, const kz_observation *observation) {
    const kz_observation_entry *entry = observation->entry;
    if (observation->period.last == KZ_NO_DATE)
        return true;
    return (entry->records.has_until || record->when.last <= observation->period.last) &&
           (entry->records.has_from || (entry->cumulative && record->present) ||
            record->when.first >= observation->period.first);
}

static bool is_present(const kz_record *record, const kz_observation *observation) {
    return observation->period.last == KZ_NO_DATE
               ? record->present
               : kz_is_present_on(record, observation->period.last);
}

static void mark_records(const loader *self, const kz_observation *observation, uint8_t *marks) {
    const kz_grid *grid = &self->world->grid;
    bool stated = observation->entry->surveyed.given;
    for (size_t cell = 0; !stated && !self->lists_visits && cell < kz_grid_cells(grid); cell++)
        marks[cell] |= KZ_SURVEYED;
    for (size_t i = 0; i < self->records.count; i++) {
        const kz_record *record = &self->records.records[i];
        int row = 0;
        int col = 0;
        if (belongs(record, observation) && kz_grid_cell_at(grid, record->x, record->y, &row, &col))
            marks[(size_t)row * (size_t)grid->cols + (size_t)col] |=
                (stated ? 0 : KZ_SURVEYED) | (is_present(record, observation) ? KZ_FOUND : 0);
    }
}

static bool count_records(const loader *self, const kz_observation *observation, uint8_t *marks,
                          uint32_t *counts) {
    kz_record *own = kz_allocate(self->records.count, sizeof *own, self->error);
    if (!own)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < self->records.count; i++)
        if (belongs(&self->records.records[i], observation)) {
            own[count] = self->records.records[i];
            own[count++].present = is_present(&self->records.records[i], observation);
        }
    kz_count_records(own, count, &self->world->grid, counts);
    free(own);
    size_t uncounted = 0;
    for (size_t cell = 0, cells = kz_grid_cells(&self->world->grid); cell < cells; cell++)
        if (counts[cell] == KZ_UNCOUNTED) {
            marks[cell] &= KZ_IN_BASELINE;
            counts[cell] = 0;
            uncounted++;
        }
    char label[KZ_OBSERVATION_LABEL];
    if (uncounted)
        kz_note(self->notes, KZ_WARNING,
                "%s, %s: %zu cells have a presence without a count, and are left out",
                observation->entry->source, kz_observation_label(observation, label), uncounted);
    return true;
}

static bool count_layer(const loader *self, const kz_observation_entry *entry, const uint8_t *marks,
                        uint32_t *counts) {
    const float *maps[KZ_MAX_FACTORS] = {0};
    kz_landscape_terms(self->landscape, &entry->found, maps);
    const kz_grid *grid = &self->world->grid;
    for (size_t cell = 0, cells = kz_grid_cells(grid); cell < cells; cell++) {
        double value = marks[cell] & KZ_SURVEYED ? maps[0][cell] : 0;
        if (value < 0 || value >= UINT32_MAX || (value > 0 && value < 0.5))
            return kz_refuse(self->error,
                             "the layer holds %g at row %zu, col %zu, which is no count. For a "
                             "density, give the layer `times`; for a mark of no data, `nodata`",
                             value, cell / (size_t)grid->cols, cell % (size_t)grid->cols);
        counts[cell] = (uint32_t)round(value);
    }
    return true;
}

static bool load_counts(const loader *self, int index, uint8_t *marks) {
    const kz_observation *observation = &self->scenario->observations[index];
    uint32_t *counts = self->world->observed_details->counts[index] =
        kz_allocate(kz_grid_cells(&self->world->grid), sizeof *counts, self->error);
    return counts && (observation->entry->records.file
                          ? count_records(self, observation, marks, counts)
                          : count_layer(self, observation->entry, marks, counts));
}

/* A centre takes the marks of all its region's cells. */
static void gather_regions(const loader *self, uint8_t *marks) {
    for (size_t cell = 0, cells = kz_grid_cells(&self->world->grid); cell < cells; cell++) {
        uint32_t centre = self->centres[cell];
        if (centre != KZ_NO_CENTRE)
            marks[centre] |= marks[cell];
        if (centre != cell)
            marks[cell] &= KZ_IN_BASELINE;
    }
}

/* Leaves out what is outside or unsurveyed, and says what is left. */
static bool finish_marks(const loader *self, const kz_observation *observation, size_t gaps,
                         uint8_t *marks) {
    const uint8_t *inside = self->world->inside;
    size_t surveyed = 0;
    size_t found = 0;
    size_t beyond_baseline = 0;
    size_t ignored = 0;
    for (size_t cell = 0, cells = kz_grid_cells(&self->world->grid); cell < cells; cell++) {
        uint8_t kept = marks[cell] & KZ_SURVEYED ? marks[cell] : marks[cell] & KZ_IN_BASELINE;
        kept = !inside || inside[cell] ? kept : 0;
        ignored += (marks[cell] & ~kept & KZ_FOUND) && !(kept & KZ_IN_BASELINE);
        surveyed += kept & KZ_SURVEYED;
        found += (kept & KZ_FOUND) != 0;
        beyond_baseline += (kept & (KZ_FOUND | KZ_IN_BASELINE)) == KZ_FOUND;
        marks[cell] = kept;
    }
    char label[KZ_OBSERVATION_LABEL];
    kz_observation_label(observation, label);
    if (!surveyed)
        return kz_refuse(self->error, "no cell was surveyed for %s; check the dates and `surveyed`",
                         label);
    kz_note(self->notes, KZ_NOTE,
            "%s, %s: found in %zu of %zu surveyed %s, %zu beyond the baseline",
            observation->entry->source, label, found, surveyed, self->centres ? "regions" : "cells",
            beyond_baseline);
    /* Two maps of one coast differ in a few cells. */
    if (ignored)
        kz_note(self->notes, 100 * ignored > found ? KZ_WARNING : KZ_NOTE,
                "%s, %s: %zu cells with sightings are left out, as unsurveyed or without data",
                observation->entry->source, label, ignored);
    return found < surveyed || gaps == 0 ||
           kz_refuse_doubtful(self->notes, self->error,
                              "for %s the layer has no absences, and no data in %zu cells. If "
                              "nothing was found there, give the layer fill = 0; if nobody looked, "
                              "name it as `surveyed` too",
                              label, gaps);
}

static bool begin_entry(loader *self, int index) {
    const kz_observation *first = &self->scenario->observations[index];
    self->centres = NULL;
    if (first->entry->regions != KZ_NO_LAYER &&
        !(self->world->observed_details->centres[index] = self->centres =
              kz_allocate(kz_grid_cells(&self->world->grid), sizeof *self->centres, self->error)))
        return false;
    return first->entry->records.file ? read_records(self, first)
                                      : find_centres(self, first->entry, NULL);
}

static bool load(loader *self, int index, uint8_t *marks) {
    const kz_observation *observation = &self->scenario->observations[index];
    const kz_observation_entry *entry = observation->entry;
    bool new_entry = index == 0 || observation[-1].entry != entry;
    if ((new_entry && !begin_entry(self, index)) ||
        (!entry->baseline.given && !mark_start(self, marks)) ||
        !kz_landscape_seek(self->landscape, observation->step, self->error))
        return false;
    if (entry->baseline.given)
        mark_quantity(self, &entry->baseline, 0, KZ_IN_BASELINE, marks);
    if (entry->surveyed.given)
        mark_quantity(self, &entry->surveyed, 0, KZ_SURVEYED, marks);
    size_t gaps = 0;
    if (entry->records.file)
        mark_records(self, observation, marks);
    else
        gaps = mark_layer(self, entry, marks);
    self->world->observed_details->centres[index] = self->centres;
    if (self->centres)
        gather_regions(self, marks);
    return (!entry->counts || load_counts(self, index, marks)) &&
           finish_marks(self, observation, gaps, marks);
}

bool kz_observed_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                      kz_error *error) {
    if (!scenario->observation_count)
        return true;
    size_t cells = kz_grid_cells(&world->grid);
    world->observed = kz_allocate((size_t)scenario->observation_count, cells, error);
    world->observed_details = kz_allocate(1, sizeof(kz_observed_details), error);
    loader self = {scenario, world, .notes = notes, .error = error};
    self.landscape = world->observed && world->observed_details
                         ? kz_landscape_open_all(scenario, world, NULL, error)
                         : NULL;
    bool ok = self.landscape;
    for (int i = 0; ok && i < scenario->observation_count; i++) {
        ok = load(&self, i, world->observed + (size_t)i * cells);
        if (!ok)
            kz_error_prefix(error, "%s", scenario->observations[i].entry->source);
    }
    for (int i = 0; ok && i < scenario->observation_count; i++) {
        uint32_t *centres = world->observed_details->centres[i];
        for (size_t cell = 0; centres && cell < cells; cell++)
            centres[cell] = centres[cell] == KZ_NO_CENTRE ? (uint32_t)cell : centres[cell];
    }
    kz_records_free(&self.records);
    kz_landscape_close(self.landscape);
    return ok;
}

void kz_observed_free(kz_world *world) {
    kz_observed_details *details = world->observed_details;
    for (int i = KZ_MAX_OBSERVATIONS - 1; details && i >= 0; i--) {
        free(details->counts[i]);
        if (i == 0 || details->centres[i] != details->centres[i - 1])
            free(details->centres[i]);
    }
    free(details);
    free(world->observed);
}

uint8_t *kz_starting_cells(const kz_scenario *scenario, const kz_world *world, kz_error *error) {
    uint8_t *marks = kz_allocate(kz_grid_cells(&world->grid), 1, error);
    loader self = {scenario, world, .error = error};
    self.landscape = marks ? kz_landscape_open(scenario, world, error) : NULL;
    bool ok = self.landscape && mark_start(&self, marks);
    kz_landscape_close(self.landscape);
    if (ok)
        return marks;
    free(marks);
    return NULL;
}

void kz_add_to_baseline(kz_world *world, int observation, size_t cell) {
    uint8_t *marks = world->observed + (size_t)observation * kz_grid_cells(&world->grid);
    if (world->inside && !world->inside[cell])
        return;
    marks[cell] |= KZ_IN_BASELINE;
    marks[kz_observed_cell(world, observation, cell)] |= KZ_IN_BASELINE;
}
