#include "ensemble/scoring/run_rivals.h"

#include "scenario/quantity.h"
#include "world/layers/layer_reader.h"
#include "world/observed.h"
#include "world/start_states.h"

#include <stdlib.h>

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    const uint8_t *marks;
    kz_dated_cells dated;
    bool has_years; /* a layer gave them */
} history;

/* The layer's file as it is, without the curve or classes that made a range of it. */
static bool read_plainly(const kz_layer_spec *layer, const kz_grid *grid, float *values,
                         kz_error *error) {
    kz_layer_spec plain = *layer;
    plain.range.count = plain.classes.count = plain.curve.count = 0;
    plain.times = 1;
    plain.fill = NAN;
    plain.role = (kz_layer_role){.warp = KZ_WARP_NEAREST};
    kz_layer_reader reader = {.layer = &plain, .grid = grid};
    kz_slice slice = {.file = plain.file, .band = plain.band ? plain.band : 1};
    bool ok = kz_layer_read(&reader, plain.attribute ? NULL : &slice, values, NULL, error);
    kz_layer_reader_close(&reader);
    return ok;
}

/* The latest year of the baseline, or else the year before the start's, ends where the run starts.
 * That holds in whichever month the years begin. */
static void take_years(history *self, const float *values) {
    size_t cells = kz_grid_cells(&self->world->grid);
    kz_date start = self->dated.start;
    double least = INFINITY;
    double greatest = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        if (!(self->marks[cell] & KZ_IN_BASELINE) || !(values[cell] > 0))
            continue;
        if (values[cell] != floorf(values[cell]))
            return;
        least = fmin(least, values[cell]);
        greatest = fmax(greatest, values[cell]);
    }
    int start_year = kz_civil_of(start).year;
    self->has_years = kz_may_be_years(least, greatest) && greatest <= start_year;
    double last_year = fmax(greatest, start_year - 1);
    for (size_t cell = 0; self->has_years && cell < cells; cell++) {
        if (!(self->marks[cell] & KZ_IN_BASELINE) || !(values[cell] > 0))
            continue;
        kz_date midyear = start - (kz_date)((last_year - values[cell] + 0.5) * 365.25);
        if (midyear < self->dated.first[cell])
            self->dated.first[cell] = midyear;
    }
}

static bool date_by_layer(history *self, const kz_quantity *quantity, kz_error *error) {
    int index = kz_first_layer(quantity);
    if (self->has_years || index == KZ_NO_LAYER || !self->scenario->layers[index].file)
        return true;
    float *values = kz_layer_allocate(&self->world->grid, error);
    if (!values)
        return false;
    /* What cannot be read in this way, such as plain polygons, holds no years. */
    kz_error unreadable;
    if (read_plainly(&self->scenario->layers[index], &self->world->grid, values, &unreadable))
        take_years(self, values);
    free(values);
    return true;
}

static bool date_by_introductions(history *self, kz_error *error) {
    for (int i = 0; i < self->scenario->population.introduction_count; i++) {
        const kz_introduction *entry = &self->scenario->population.introductions[i];
        if (entry->step > 0 || entry->rate.given)
            continue;
        kz_dating_records source = {entry->place.records, self->world->replaced_crs,
                                    .as_presences = true, .starts_run = true};
        if ((entry->kind == KZ_AT_LAYER && !date_by_layer(self, &entry->amount, error)) ||
            (entry->kind == KZ_AT_CELLS && entry->place.kind == KZ_BY_RECORDS &&
             !kz_date_by_records(&self->dated, &source, error)))
            return false;
    }
    return true;
}

static bool is_surveyed_everywhere(const history *self) {
    const uint8_t *inside = self->world->inside;
    for (size_t cell = 0, cells = kz_grid_cells(&self->world->grid); cell < cells; cell++)
        if ((!inside || inside[cell]) && !(self->marks[cell] & KZ_SURVEYED))
            return false;
    return true;
}

static bool date_by_observation(history *self, const kz_observation_entry *entry, kz_date end,
                                kz_error *error) {
    if (entry->baseline.given && !date_by_layer(self, &entry->baseline, error))
        return false;
    if (!entry->records.file)
        return date_by_layer(self, &entry->found, error);
    kz_dating_records source = {entry->records, self->world->replaced_crs, .as_presences = true,
                                .as_visits =
                                    !entry->surveyed.given && !is_surveyed_everywhere(self)};
    source.spec.has_until = true;
    source.spec.until = end - 1;
    source.spec.several_dates = true;
    return kz_date_by_records(&self->dated, &source, error);
}

int kz_origin_of(const kz_scenario *scenario, const kz_world *world, int observation) {
    int step = world->start ? world->start->step : 0;
    return scenario->observations[observation].step > step ? step : 0;
}

kz_dated_rivals *kz_run_rivals(const kz_scenario *scenario, const kz_world *world, int observation,
                               kz_error *error) {
    const kz_observation_entry *entry = scenario->observations[observation].entry;
    size_t cells = kz_grid_cells(&world->grid);
    kz_date start =
        kz_first_day(&scenario->calendar, kz_origin_of(scenario, world, observation) + 1);
    kz_date end = kz_first_day(&scenario->calendar, scenario->steps + 1);
    history self = {scenario, world, .marks = kz_observed(world, observation)};
    uint8_t *known = kz_allocate(cells, 1, error);
    bool ok = known && kz_dated_cells_create(&self.dated, &world->grid, start, error) &&
              date_by_introductions(&self, error) && date_by_observation(&self, entry, end, error);
    /* A baseline of the user's own may hold cells that were found after the start. */
    for (size_t cell = 0; ok && cell < cells; cell++)
        known[cell] = (self.marks[cell] & KZ_IN_BASELINE) &&
                      (!entry->baseline.given || self.dated.first[cell] < start);
    kz_dated_rivals *rivals =
        ok ? kz_dated_rivals_create(&self.dated, known, world->inside, end, error) : NULL;
    kz_dated_cells_free(&self.dated);
    free(known);
    return rivals;
}
