#include "world/arrival_check.h"

#include "io/records/records_screening.h"

#include <math.h>
#include <stdlib.h>

static const kz_population *population_of(const kz_arrival_context *at) {
    return kz_population_at(at->scenario, at->entry->population);
}

static bool needs_capacity(const kz_arrival_context *at) {
    const kz_population *population = population_of(at);
    return population->competition == KZ_COMPETITION_SITES &&
           population->stages[at->entry->stage].uses_capacity;
}

/* `capacity` has room for a row. */
static bool is_capped(const kz_arrival_context *at, const kz_record *record, uint32_t *capacity) {
    const kz_grid *grid = &at->world->grid;
    if (!needs_capacity(at))
        return false;
    if (kz_record_is_imprecise(record, grid))
        return at->world->capacities[at->entry->population].most < record->count;
    int row = 0;
    int col = 0;
    kz_grid_cell_at(grid, record->x, record->y, &row, &col);
    kz_landscape_capacity_map(at->landscape, &population_of(at)->capacity, row, 1, capacity);
    return capacity[col] < record->count;
}

bool kz_arrivals_check_counts(const kz_arrival_context *at, const kz_records *records) {
    if (!at->entry->place.counts_from_records)
        return true;
    uint32_t least = 0;
    uint32_t *capacity = kz_allocate((size_t)at->world->grid.cols, sizeof *capacity, at->error);
    bool ok = capacity && kz_records_find_outlier(records, &least, at->error);
    const kz_record *largest = NULL;
    for (size_t i = 0; ok && least && i < records->count; i++) {
        const kz_record *record = &records->records[i];
        if (record->count >= (largest ? largest->count : least) && !is_capped(at, record, capacity))
            largest = record;
    }
    free(capacity);
    return ok && (!largest ||
                  kz_refuse_doubtful(
                      at->notes, at->error,
                      "%s:%u: the count of %u is far above the others, and no capacity caps it. "
                      "Correct it, give every cell the same `count`, or leave it out with "
                      "`filter = { %s = { max = %u; blank = true; }; }`; if it is true, use "
                      "`filter` to give it an entry of its own",
                      at->entry->place.records.file, largest->line, largest->count,
                      records->count_column, least - 1));
}

typedef struct {
    size_t cells, hostless, capped;
    int row, col;   /* of the first without hosts */
    double largest; /* of a layer's values, before rounding */
} capacity_tally;

static void add_cell(capacity_tally *tally, int row, int col, double count, uint32_t capacity) {
    if (count <= 0)
        return;
    tally->cells++;
    tally->capped += capacity > 0 && count > capacity;
    if (capacity == 0 && tally->hostless++ == 0) {
        tally->row = row;
        tally->col = col;
    }
}

static bool tally_cells(const kz_arrival_context *at, const kz_arrivals *arrivals,
                        capacity_tally *tally) {
    const kz_landscape *landscape = at->landscape;
    const kz_grid *grid = &at->world->grid;
    uint32_t *capacity = kz_allocate((size_t)grid->cols, sizeof *capacity, at->error);
    float *amount = kz_allocate((size_t)grid->cols, sizeof *amount, at->error);
    bool ok = capacity && amount;
    for (size_t i = 0; ok && i < arrivals->count; i++) {
        const kz_arrival *cell = &arrivals->cells[i];
        if (i == 0 || cell[-1].row != cell->row)
            kz_landscape_capacity_map(landscape, &population_of(at)->capacity, cell->row, 1,
                                      capacity);
        add_cell(tally, cell->row, cell->col, cell->count, capacity[cell->col]);
    }
    for (int row = 0; ok && at->entry->kind == KZ_AT_LAYER && row < grid->rows; row++) {
        double number = kz_landscape_read(landscape, &at->entry->amount).number;
        kz_landscape_map(landscape, &at->entry->amount, row, 1, amount);
        kz_landscape_capacity_map(landscape, &population_of(at)->capacity, row, 1, capacity);
        for (int col = 0; col < grid->cols; col++) {
            double value = number * amount[col];
            tally->largest = fmax(tally->largest, value);
            add_cell(tally, row, col,
                     (at->entry->rate.given ? value : round(value)) * at->entry->count,
                     capacity[col]);
        }
    }
    free(capacity);
    free(amount);
    return ok;
}

/* Arrivals at a rate may find hosts later, and a capacity of 0 everywhere is as it was written. */
static bool check_hosts(const kz_arrival_context *at, const capacity_tally *tally) {
    const kz_introduction *entry = at->entry;
    bool none = tally->hostless == tally->cells;
    if (none && !entry->rate.given && at->world->capacities[at->entry->population].most > 0)
        return kz_refuse_doubtful(at->notes, at->error,
                                  "%s: no hosts (capacity 0) in any of its cells, first at row %d, "
                                  "col %d, so nobody is introduced. Move it, or give a point a "
                                  "`radius` that reaches hosts",
                                  entry->source, tally->row, tally->col);
    kz_note(at->notes, none ? KZ_WARNING : KZ_NOTE,
            "%s: no hosts (capacity 0) in %zu of its %zu cells, first at row %d, col %d; "
            "nobody is introduced there",
            entry->source, tally->hostless, tally->cells, tally->row, tally->col);
    return true;
}

bool kz_arrivals_check_capacity(const kz_arrival_context *at, const kz_arrivals *arrivals) {
    const kz_introduction *entry = at->entry;
    if (entry->kind == KZ_AT_LAYER && !entry->amount.given)
        return true;
    capacity_tally tally = {0};
    if (!tally_cells(at, arrivals, &tally))
        return false;
    if (tally.cells == 0 && tally.largest > 0 && entry->count > 0)
        return kz_refuse_doubtful(at->notes, at->error,
                                  "%s: `layer` is at most %g, which rounds to 0, so nobody comes. "
                                  "Multiply it to give individuals or, if it holds chances, write "
                                  "`fraction` in its place",
                                  entry->source, tally.largest);
    if (tally.cells == 0)
        kz_note(at->notes, KZ_WARNING, "%s: is 0 in every cell, so nobody comes", entry->source);
    if (!needs_capacity(at))
        return true;
    bool is_presence =
        entry->place.counts_from_records && at->world->capacities[at->entry->population].most == 1;
    if (tally.capped && !entry->rate.given && !is_presence)
        kz_note(at->notes, KZ_NOTE, "%s: capped at the capacity in %zu of its %zu cells",
                entry->source, tally.capped, tally.cells);
    return !tally.hostless || check_hosts(at, &tally);
}
