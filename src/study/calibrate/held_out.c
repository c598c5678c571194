#include "study/calibrate/held_out.h"

#include "world/observed.h"

#include <math.h>
#include <stdlib.h>

static bool counts(const kz_held_out *self, int observation) {
    const kz_observation *observations = self->scenario->observations;
    return !observations[observation].entry->validate &&
           observations[observation].entry->regions == observations[self->last].entry->regions;
}

bool kz_is_held_out(const kz_held_out *self, int observation) {
    return counts(self, observation) &&
           self->scenario->observations[observation].step == self->steps[self->step_count - 1];
}

static void list_steps(kz_held_out *self) {
    const kz_scenario *scenario = self->scenario;
    const kz_observation *observations = scenario->observations;
    self->last = -1;
    for (int i = 0; i < scenario->observation_count; i++)
        if (!observations[i].entry->validate &&
            (self->last < 0 || observations[i].step > observations[self->last].step))
            self->last = i;
    self->step_count = 1;
    for (int step = 0; step < observations[self->last].step;) {
        int next = observations[self->last].step;
        for (int i = 0; i < scenario->observation_count; i++)
            if (counts(self, i) && observations[i].step > step && observations[i].step < next)
                next = observations[i].step;
        step = self->steps[self->step_count++] = next;
    }
}

static int period_of(const kz_held_out *self, int observation) {
    int period = 0;
    while (self->steps[period] < self->scenario->observations[observation].step)
        period++;
    return period;
}

bool kz_held_out_find(kz_held_out *self, const kz_scenario *scenario, const kz_world *world,
                      kz_error *error) {
    size_t cells = kz_grid_cells(&world->grid);
    *self = (kz_held_out){.scenario = scenario, .world = world};
    list_steps(self);
    if (!(self->first = kz_allocate(cells, sizeof *self->first, error)) ||
        !(self->scored = kz_allocate(cells, 1, error)) ||
        !(self->found = kz_allocate(cells, 1, error)))
        return false;
    for (size_t cell = 0; cell < cells; cell++)
        self->first[cell] = KZ_NEVER;
    for (int i = 0; i < scenario->observation_count; i++) {
        int period = counts(self, i) ? period_of(self, i) : -1;
        bool held_out = kz_is_held_out(self, i);
        for (size_t cell = 0; period >= 0 && cell < cells; cell++) {
            uint8_t mark = kz_observed_at(world, i, cell);
            int first = mark & KZ_IN_BASELINE ? 0 : mark & KZ_FOUND ? period : KZ_NEVER;
            if (first < self->first[cell])
                self->first[cell] = (int16_t)first;
            self->scored[cell] |= held_out && (kz_observed(world, i)[cell] & KZ_SURVEYED);
        }
    }
    int last = self->step_count - 1;
    for (size_t cell = 0; cell < cells; cell++) {
        self->scored_count += self->scored[cell] &= self->first[cell] >= last;
        self->found_count += self->found[cell] = self->scored[cell] && self->first[cell] == last;
    }
    return true;
}

void kz_held_out_free(kz_held_out *self) {
    free(self->first);
    free(self->scored);
    free(self->found);
}

/* Gives whether any period left out a cell or a region that the last observation could have had. */
static bool map_visits(const kz_held_out *self, const kz_first_records *records, uint16_t *maps) {
    size_t cells = kz_grid_cells(&self->world->grid);
    for (int i = 0; i < self->scenario->observation_count; i++) {
        uint16_t *map = counts(self, i) ? maps + period_of(self, i) * cells : NULL;
        for (size_t cell = 0; map && cell < cells; cell++)
            map[cell] |= kz_observed(self->world, i)[cell] & KZ_SURVEYED;
    }
    for (int period = 1; period < self->step_count; period++)
        for (size_t cell = 0; cell < cells; cell++) {
            bool counted = records->regions ? records->regions[cell] != KZ_NO_REGION
                                            : !records->inside || records->inside[cell];
            if (counted && !maps[period * cells + kz_observed_cell(self->world, self->last, cell)])
                return true;
        }
    return false;
}

/* Those that were ever surveyed. */
static int number_regions(const kz_held_out *self, int32_t *regions) {
    size_t cells = kz_grid_cells(&self->world->grid);
    int count = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        bool surveyed = false;
        for (int i = 0; i < self->scenario->observation_count; i++)
            surveyed |= counts(self, i) && (kz_observed(self->world, i)[cell] & KZ_SURVEYED);
        regions[cell] = surveyed ? count++ : KZ_NO_REGION;
    }
    for (size_t cell = 0; cell < cells; cell++)
        regions[cell] = regions[kz_observed_cell(self->world, self->last, cell)];
    return count;
}

static void scale_horizon(const kz_held_out *self, kz_rival_forecast *forecast) {
    int origin = self->step_count - 2;
    double parts =
        (double)(self->steps[origin + 1] - self->steps[origin]) * origin / self->steps[origin];
    if (parts == 1)
        return;
    for (size_t cell = 0, cells = kz_grid_cells(&self->world->grid); cell < cells; cell++)
        forecast->chances[cell] = (float)(1 - pow(1 - forecast->chances[cell], parts));
    forecast->low = forecast->high = NAN;
}

bool kz_held_out_rivals(const kz_held_out *self, kz_rival_forecast forecasts[KZ_RIVALS],
                        kz_error *error) {
    const kz_grid *grid = &self->world->grid;
    size_t cells = kz_grid_cells(grid);
    int origin = self->step_count - 2;
    kz_first_records records = {.rows = grid->rows,
                                .cols = grid->cols,
                                .aspect = grid->cell_height / grid->cell_width,
                                .inside = self->world->inside,
                                .first = self->first};
    int32_t *regions = NULL;
    if (kz_region_centres(self->world, self->last)) {
        if (!(records.regions = regions = kz_allocate(cells, sizeof *regions, error)))
            return false;
        records.region_count = number_regions(self, regions);
    }
    const uint16_t *visits[KZ_MAX_OBSERVATIONS + 1];
    uint16_t *maps = kz_allocate((size_t)self->step_count * cells, sizeof *maps, error);
    for (int period = 0; maps && period < self->step_count; period++)
        visits[period] = maps + period * cells;
    records.visits = maps && map_visits(self, &records, maps) ? visits : NULL;
    kz_rivals *rivals = maps ? kz_rivals_create(&records, 0, origin, error) : NULL;
    bool ok = rivals && kz_rivals_forecast(rivals, origin, 1, forecasts, error);
    for (int rival = 0; ok && rival < KZ_RIVALS; rival++)
        scale_horizon(self, &forecasts[rival]);
    kz_rivals_free(rivals);
    free(maps);
    free(regions);
    return ok;
}
