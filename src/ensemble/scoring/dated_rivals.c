#include "ensemble/scoring/dated_rivals.h"

#include "geo/distance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* On a large map only the latest years are fitted to, which bounds the time and the memory. */
enum { MOST_CELL_YEARS = 1 << 27, FEWEST_YEARS_KEPT = 2 };

struct kz_dated_rivals {
    kz_date start;
    int origin; /* the period of the last year before the start */
    int16_t *first;
    uint8_t *inside;
    uint16_t **visits;
    int visit_maps;
    kz_first_records records;
    kz_rivals *rivals; /* NULL if they are not fitted */
    char account[KZ_RIVALS_ACCOUNT];
};

/* So that 52 weeks, and a leap year, are a year. */
static double years_until(kz_date start, kz_date end) {
    double years = (end - start) / 365.25;
    return fabs(years - round(years)) < 0.01 * years ? round(years) : years;
}

/* A cell that was known, but has no earlier record, counts as of the last year. */
static int age_of(const kz_dated_cells *dated, size_t cell) {
    kz_date first = dated->first[cell];
    return first < dated->start ? -1 - kz_years_from(dated->start, first) : 0;
}

/* Returns what stands in the way of a fit, or NULL. */
static const char *find_periods(kz_dated_rivals *self, const kz_dated_cells *dated,
                                const uint8_t *known) {
    size_t cells = kz_grid_cells(dated->grid);
    size_t known_count = 0;
    size_t dated_count = 0;
    int oldest = 0;
    int newest = INT32_MAX;
    for (size_t cell = 0; cell < cells; cell++) {
        if (!known[cell])
            continue;
        int age = age_of(dated, cell);
        known_count++;
        dated_count += dated->first[cell] < dated->start;
        oldest = age > oldest ? age : oldest;
        newest = age < newest ? age : newest;
    }
    if (!known_count)
        return "no cell was known at the start";
    if (2 * dated_count < known_count)
        return "the cells known at the start have no dates of earlier records";
    double room = fmax(floor((double)MOST_CELL_YEARS / (double)cells), FEWEST_YEARS_KEPT);
    self->origin = (int)fmin(oldest, fmin(room, KZ_PAST_YEARS - 1));
    if (newest >= self->origin)
        return "the records before the start show no spread from one year to a later one";
    for (size_t cell = 0; cell < cells; cell++)
        self->first[cell] =
            (int16_t)(known[cell] ? fmax(self->origin - age_of(dated, cell), 0) : KZ_NEVER);
    return NULL;
}

static bool was_visited(const kz_dated_rivals *self, const kz_dated_cells *dated, size_t cell,
                        int period) {
    int year = period - self->origin - 1;
    return self->first[cell] == period ||
           (year < KZ_COMING_YEARS && dated->visited[cell] >> (KZ_PAST_YEARS + year) & 1);
}

/* Where the earlier years list little but finds, they would teach that every visit finds. */
static bool has_earlier_absences(const kz_dated_rivals *self, const kz_dated_cells *dated) {
    size_t absences = 0;
    size_t finds = 0;
    for (size_t cell = 0, cells = kz_grid_cells(dated->grid); cell < cells; cell++) {
        finds += self->first[cell] > 0 && self->first[cell] != KZ_NEVER;
        for (int period = 1; dated->visited[cell] && period <= self->origin; period++)
            absences += period < self->first[cell] && was_visited(self, dated, cell, period);
    }
    return 4 * absences >= finds;
}

/* A year with any number of records is one visit, since a find brings more of them. */
static bool map_visits(kz_dated_rivals *self, const kz_dated_cells *dated, kz_date last_end,
                       kz_error *error) {
    size_t cells = kz_grid_cells(dated->grid);
    int count = self->origin + 1 + (int)ceil((last_end - self->start) / 365.0);
    self->visits = (uint16_t **)kz_allocate((size_t)count, sizeof *self->visits, error);
    if (!self->visits)
        return false;
    self->visit_maps = count;
    for (int period = 1; period < count; period++) {
        uint16_t *map = self->visits[period] = kz_allocate(cells, sizeof *map, error);
        if (!map)
            return false;
        for (size_t cell = 0; cell < cells; cell++)
            if (was_visited(self, dated, cell, period))
                map[cell] = 1;
    }
    return true;
}

static bool prepare(kz_dated_rivals *self, const kz_dated_cells *dated, const uint8_t *known,
                    const uint8_t *inside, kz_date last_end, kz_error *error) {
    const kz_grid *grid = dated->grid;
    size_t cells = kz_grid_cells(grid);
    self->start = dated->start;
    self->first = kz_allocate(cells, sizeof *self->first, error);
    self->inside = kz_allocate(cells, 1, error);
    if (!self->first || !self->inside)
        return false;
    const char *obstacle = find_periods(self, dated, known);
    if (obstacle) {
        snprintf(self->account, sizeof self->account, "not fitted: %s", obstacle);
        return true;
    }
    for (size_t cell = 0; cell < cells; cell++)
        self->inside[cell] = !inside || inside[cell];
    if (dated->visited && has_earlier_absences(self, dated) &&
        !map_visits(self, dated, last_end, error))
        return false;
    snprintf(self->account, sizeof self->account, "fitted to the %s of %d earlier years",
             self->visits ? "visits" : "records", self->origin + 1);
    self->records = (kz_first_records){.rows = grid->rows,
                                       .cols = grid->cols,
                                       .aspect = kz_cell_aspect(grid),
                                       .inside = self->inside,
                                       .first = self->first,
                                       .visits = (const uint16_t *const *)self->visits};
    self->rivals = kz_rivals_create(&self->records, 0, self->origin, error);
    return self->rivals;
}

kz_dated_rivals *kz_dated_rivals_create(const kz_dated_cells *dated, const uint8_t *known,
                                        const uint8_t *inside, kz_date last_end, kz_error *error) {
    kz_dated_rivals *self = kz_allocate(1, sizeof *self, error);
    if (self && prepare(self, dated, known, inside, last_end, error))
        return self;
    kz_dated_rivals_free(self);
    return NULL;
}

void kz_dated_rivals_free(kz_dated_rivals *rivals) {
    if (!rivals)
        return;
    kz_rivals_free(rivals->rivals);
    for (int period = 0; period < rivals->visit_maps; period++)
        free(rivals->visits[period]);
    free((void *)rivals->visits);
    free(rivals->first);
    free(rivals->inside);
    free(rivals);
}

bool kz_dated_rivals_are_fitted(const kz_dated_rivals *rivals) {
    return rivals->rivals;
}

const char *kz_dated_rivals_account(const kz_dated_rivals *rivals) {
    return rivals->account;
}

bool kz_dated_rivals_forecast(const kz_dated_rivals *rivals, kz_date end, const uint8_t *chosen,
                              kz_rival_forecast forecasts[KZ_RIVALS], kz_error *error) {
    return kz_rivals_forecast_cells(rivals->rivals, rivals->origin, years_until(rivals->start, end),
                                    chosen, forecasts, error);
}
