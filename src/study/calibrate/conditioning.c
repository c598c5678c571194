#include "study/calibrate/conditioning.h"

#include "stats/generator.h"
#include "world/observed.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DONORS = 32 };

/* `cell` is the one that stands for it. */
typedef struct kz_found_unit {
    uint32_t unit, cell;
} found_unit;

/* The cells of one unit in a state. */
typedef struct {
    const kz_state_cells *list;
    size_t first, end;
    uint32_t seen;
} unit_cells;

typedef struct {
    const kz_latest_surveys *surveys;
    const kz_state_cells *states;
    int count, own;
    kz_state_cells unconfirmed; /* the run's new cells, where the real survey found nothing */
    kz_state_cells *out;
    kz_generator generator;
    kz_error *error;
} conditioner;

static uint32_t unit_of(const kz_latest_surveys *surveys, size_t cell) {
    int latest = surveys->latest[cell];
    const uint32_t *centres = latest < 0 ? NULL : kz_region_centres(surveys->world, latest);
    return (uint32_t)(centres ? kz_grid_cells(&surveys->world->grid) + centres[cell] : cell);
}

/* How many were really found in the cell's unit, which was surveyed. */
static uint32_t really_found(const kz_latest_surveys *surveys, size_t cell) {
    int latest = surveys->latest[cell];
    const uint32_t *counts = surveys->world->observed_details->counts[latest];
    return counts ? counts[cell] : (kz_observed_at(surveys->world, latest, cell) & KZ_FOUND) != 0;
}

/* In the same step, a find outweighs an absence. */
static bool outweighs(const kz_latest_surveys *surveys, int index, size_t cell) {
    const kz_observation *observations = surveys->scenario->observations;
    int latest = surveys->latest[cell];
    if (latest < 0 || observations[index].step != observations[latest].step)
        return latest < 0 || observations[index].step > observations[latest].step;
    return (kz_observed_at(surveys->world, index, cell) & KZ_FOUND) &&
           (!really_found(surveys, cell) || observations[index].entry->counts);
}

static void add_observation(kz_latest_surveys *surveys, int index) {
    const kz_world *world = surveys->world;
    for (size_t cell = 0, cells = kz_grid_cells(&world->grid); cell < cells; cell++) {
        surveys->known[cell] |=
            (kz_observed(world, index)[cell] & (KZ_FOUND | KZ_IN_BASELINE)) != 0;
        if ((kz_observed_at(world, index, cell) & KZ_SURVEYED) && outweighs(surveys, index, cell))
            surveys->latest[cell] = (int16_t)index;
    }
}

static bool stands_for_find(const kz_latest_surveys *surveys, size_t cell) {
    int latest = surveys->latest[cell];
    return latest >= 0 && (kz_observed(surveys->world, latest)[cell] & KZ_FOUND);
}

static int by_unit(const void *a, const void *b) {
    const uint32_t *left = a;
    const uint32_t *right = b;
    int differs = left[0] == right[0];
    return (left[differs] > right[differs]) - (left[differs] < right[differs]);
}

static int by_cell(const void *a, const void *b) {
    uint32_t left = ((const kz_state_cell *)a)->cell;
    uint32_t right = ((const kz_state_cell *)b)->cell;
    return (left > right) - (left < right);
}

bool kz_latest_surveys_gather(kz_latest_surveys *surveys, kz_error *error) {
    const kz_scenario *scenario = surveys->scenario;
    size_t cells = kz_grid_cells(&surveys->world->grid);
    if (!(surveys->latest = kz_allocate(cells, sizeof *surveys->latest, error)) ||
        !(surveys->known = kz_allocate(cells, 1, error)))
        return false;
    for (size_t cell = 0; cell < cells; cell++)
        surveys->latest[cell] = -1;
    for (int i = 0; i < scenario->observation_count; i++)
        if (!scenario->observations[i].entry->validate &&
            scenario->observations[i].step <= surveys->step)
            add_observation(surveys, i);
    size_t count = 0;
    for (size_t cell = 0; cell < cells; cell++)
        count += stands_for_find(surveys, cell);
    if (!(surveys->found = kz_allocate(count, sizeof *surveys->found, error)))
        return false;
    for (size_t cell = 0; cell < cells; cell++)
        if (stands_for_find(surveys, cell))
            surveys->found[surveys->found_count++] =
                (found_unit){unit_of(surveys, cell), (uint32_t)cell};
    qsort(surveys->found, count, sizeof *surveys->found, by_unit);
    return true;
}

void kz_latest_surveys_free(kz_latest_surveys *surveys) {
    free(surveys->latest);
    free(surveys->known);
    free(surveys->found);
}

/* Zeroed. */
static kz_state_cell *append(kz_state_cells *list, kz_error *error) {
    if (list->count == list->room) {
        char *more = realloc(list->cells, (2 * list->room + 64) * list->bytes);
        if (!more) {
            kz_error_set(error, KZ_FAILED, "out of memory");
            return NULL;
        }
        list->cells = more;
        list->room = 2 * list->room + 64;
    }
    return memset(kz_state_cell_at(list, list->count++), 0, list->bytes);
}

static kz_state_cell *append_copy(kz_state_cells *list, const kz_state_cell *cell,
                                  kz_error *error) {
    kz_state_cell *copy = append(list, error);
    return copy ? memcpy(copy, cell, list->bytes) : NULL;
}

static void sort(kz_state_cells *list, int (*compare)(const void *, const void *)) {
    if (list->count)
        qsort(list->cells, list->count, list->bytes, compare);
}

bool kz_list_state(const kz_latest_surveys *surveys, const uint32_t *maps, const uint32_t *seen,
                   kz_state_cells *list, kz_error *error) {
    size_t cells = kz_grid_cells(&surveys->world->grid);
    size_t map_count = (size_t)surveys->map_count;
    *list = (kz_state_cells){.bytes = sizeof(kz_state_cell) + map_count * sizeof(uint32_t)};
    for (size_t cell = 0; cell < cells; cell++) {
        /* A cumulative find may have died since. */
        bool listed = seen[cell] && unit_of(surveys, cell) % cells == cell;
        for (size_t map = 0; map < map_count; map++)
            listed |= maps[map * cells + cell] > 0;
        if (!listed)
            continue;
        kz_state_cell *added = append(list, error);
        if (!added)
            return false;
        *added = (kz_state_cell){unit_of(surveys, cell), (uint32_t)cell, seen[cell]};
        for (size_t map = 0; map < map_count; map++)
            added->counts[map] = maps[map * cells + cell];
    }
    sort(list, by_unit);
    return true;
}

static unit_cells find_unit(const kz_state_cells *list, uint32_t unit) {
    size_t first = 0;
    /* Without branches, which would be mispredicted half the time. */
    for (size_t left = list->count + 1; left > 1; left -= left / 2)
        first += kz_state_cell_at(list, first + left / 2 - 1)->unit < unit ? left / 2 : 0;
    unit_cells found = {list, first, first, 0};
    for (; found.end < list->count && kz_state_cell_at(list, found.end)->unit == unit; found.end++)
        found.seen = kz_state_cell_at(list, found.end)->seen;
    return found;
}

/* In standard deviations of a Poisson count; INFINITY unless both are 0, or neither. */
static double mismatch(uint32_t seen, uint32_t found) {
    if (!seen || !found)
        return seen == found ? 0 : INFINITY;
    return fabs((double)seen - found) / sqrt(found);
}

static size_t pick(conditioner *self, size_t count) {
    return (size_t)(kz_generator_uniform(&self->generator) * (double)count);
}

/* The run's own cells if they agree, or else the first of some other runs' that do, or the best. */
static unit_cells find_donor(conditioner *self, uint32_t unit, uint32_t found) {
    unit_cells best = find_unit(&self->states[self->own], unit);
    if (mismatch(best.seen, found) <= 1)
        return best;
    size_t first = pick(self, (size_t)self->count);
    for (int i = 0; i < MOST_DONORS && i < self->count && mismatch(best.seen, found) > 1; i++) {
        unit_cells other = find_unit(&self->states[(first + i) % (size_t)self->count], unit);
        if (mismatch(other.seen, found) < mismatch(best.seen, found))
            best = other;
    }
    return best;
}

/* The first maps of a state: the top level's stages, on each kind of host. */
static int observed_maps(const kz_population *population) {
    return population->stage_count * (population->host_kinds ? population->host_kinds : 1);
}

static void scale_stages(const conditioner *self, kz_state_cell *cell, uint32_t stages,
                         double factor) {
    const kz_population *population = &self->surveys->scenario->population;
    for (int map = 0; map < observed_maps(population); map++)
        if (stages >> map % population->stage_count & 1 && cell->counts[map])
            cell->counts[map] =
                (uint32_t)fmin(fmax(round(cell->counts[map] * factor), factor > 0), UINT32_MAX - 1);
}

static bool copy_cells(conditioner *self, unit_cells from, uint32_t stages, double factor) {
    for (size_t i = from.first; i < from.end; i++) {
        kz_state_cell *copy = append_copy(self->out, kz_state_cell_at(from.list, i), self->error);
        if (!copy)
            return false;
        scale_stages(self, copy, stages, factor);
    }
    return true;
}

/* No run was found there. The cell becomes like one that the run invaded in its place. */
static bool occupy(conditioner *self, found_unit place, uint32_t stages, uint32_t found) {
    unit_cells own = find_unit(&self->states[self->own], place.unit);
    size_t first = self->out->count;
    if (!copy_cells(self, own, 0, 1))
        return false;
    kz_state_cell *cell = NULL;
    for (size_t i = first; i < self->out->count; i++)
        if (kz_state_cell_at(self->out, i)->cell == place.cell)
            cell = kz_state_cell_at(self->out, i);
    if (!cell && !(cell = append(self->out, self->error)))
        return false;
    cell->cell = place.cell;
    const kz_population *population = &self->surveys->scenario->population;
    int stage_count = population->stage_count;
    if (self->unconfirmed.count) {
        const kz_state_cell *like =
            kz_state_cell_at(&self->unconfirmed, pick(self, self->unconfirmed.count));
        memcpy(cell->counts, like->counts,
               (size_t)observed_maps(population) * sizeof *cell->counts);
        scale_stages(self, cell, UINT32_MAX, (double)found / like->seen);
    }
    /* The cell may lack any kind of host, so each has its share of the find. */
    int kinds = observed_maps(population) / stage_count;
    for (int map = 0; map < observed_maps(population); map += stage_count) {
        uint32_t *counts = cell->counts + map;
        double visible = 0;
        for (int stage = 0; stage < stage_count; stage++)
            visible += stages >> stage & 1 ? counts[stage] : 0;
        counts[__builtin_ctz(stages)] += (uint32_t)fmax(ceil((double)found / kinds) - visible, 0);
    }
    return true;
}

static bool condition_unit(conditioner *self, found_unit place) {
    const kz_latest_surveys *surveys = self->surveys;
    int latest = surveys->latest[place.cell];
    if (latest < 0)
        return copy_cells(self, find_unit(&self->states[self->own], place.unit), 0, 1);
    const kz_observation *observation = &surveys->scenario->observations[latest];
    uint32_t stages = observation->entry->stages;
    uint32_t found = really_found(surveys, place.cell);
    unit_cells donor = find_donor(self, place.unit, found);
    if (isfinite(mismatch(donor.seen, found)))
        return copy_cells(self, donor, UINT32_MAX, found ? (double)found / donor.seen : 1);
    if (found)
        return occupy(self, place, stages, found);
    /* Every run was found there. That stands if the absence is an old one, or follows a find. */
    bool stands = observation->step < surveys->step ||
                  surveys->known[kz_observed_cell(surveys->world, latest, place.cell)];
    return copy_cells(self, donor, stages, stands);
}

static bool list_unconfirmed(conditioner *self) {
    const kz_latest_surveys *surveys = self->surveys;
    const kz_state_cells *own = &self->states[self->own];
    for (size_t i = 0; i < own->count; i++) {
        const kz_state_cell *cell = kz_state_cell_at(own, i);
        if (cell->seen && !surveys->known[cell->cell] && !really_found(surveys, cell->cell) &&
            !append_copy(&self->unconfirmed, cell, self->error))
            return false;
    }
    return true;
}

static void drop_empty(kz_state_cells *list, int map_count) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const kz_state_cell *cell = kz_state_cell_at(list, i);
        bool holds = false;
        for (int map = 0; map < map_count; map++)
            holds |= cell->counts[map] > 0;
        if (holds)
            memmove(kz_state_cell_at(list, kept++), cell, list->bytes);
    }
    list->count = kept;
}

bool kz_condition_state(const kz_latest_surveys *surveys, const kz_state_cells *states, int count,
                        int state, kz_state_cells *conditioned, kz_error *error) {
    const kz_state_cells *own = &states[state];
    *conditioned = (kz_state_cells){.bytes = own->bytes};
    conditioner self = {surveys,
                        states,
                        count,
                        state,
                        {.bytes = own->bytes},
                        conditioned,
                        {surveys->scenario->seed, KZ_STREAM_BOOTSTRAP, (uint64_t)state << 36},
                        error};
    bool ok = list_unconfirmed(&self);
    const found_unit *found = surveys->found;
    const found_unit *end = found + surveys->found_count;
    for (size_t i = 0; ok && (i < own->count || found < end);) {
        const kz_state_cell *next = i < own->count ? kz_state_cell_at(own, i) : NULL;
        found_unit place = !next || (found < end && found->unit <= next->unit)
                               ? *found
                               : (found_unit){next->unit, next->cell};
        ok = condition_unit(&self, place);
        while (found < end && found->unit == place.unit)
            found++;
        while (i < own->count && kz_state_cell_at(own, i)->unit == place.unit)
            i++;
    }
    free(self.unconfirmed.cells);
    drop_empty(conditioned, surveys->map_count);
    sort(conditioned, by_cell);
    return ok;
}
