#include "world/dated_cells.h"

#include "io/records/records_screening.h"

#include <stdlib.h>

enum { EARLIEST_YEAR = 1700, LATEST_YEAR = 2200 };

static kz_date *undated_map(const kz_grid *grid, kz_error *error) {
    size_t cells = kz_grid_cells(grid);
    kz_date *dates = kz_allocate(cells, sizeof *dates, error);
    for (size_t cell = 0; dates && cell < cells; cell++)
        dates[cell] = KZ_NOT_YET;
    return dates;
}

bool kz_dated_cells_create(kz_dated_cells *dated, const kz_grid *grid, kz_date start,
                           kz_error *error) {
    *dated = (kz_dated_cells){.grid = grid, .start = start, .first = undated_map(grid, error)};
    return dated->first;
}

void kz_dated_cells_free(kz_dated_cells *dated) {
    free(dated->first);
    free(dated->visited);
    free(dated->first_visit);
}

int kz_years_from(kz_date start, kz_date day) {
    kz_civil from = kz_civil_of(start);
    kz_civil to = kz_civil_of(day);
    return to.year - from.year -
           (to.month < from.month || (to.month == from.month && to.day < from.day));
}

bool kz_may_be_years(double least, double greatest) {
    return least >= EARLIEST_YEAR && greatest <= LATEST_YEAR && least < greatest;
}

static void add_record(kz_dated_cells *dated, const kz_dating_records *source,
                       const kz_record *record, size_t cell) {
    kz_date day = record->when.last;
    if (source->starts_run && record->when.first < dated->start && day >= dated->start)
        day = dated->start - 1;
    if (source->as_presences && record->present && day < dated->first[cell])
        dated->first[cell] = day;
    if (!source->as_visits)
        return;
    int year = kz_years_from(dated->start, day);
    if (year >= -KZ_PAST_YEARS && year < KZ_COMING_YEARS)
        dated->visited[cell] |= (uint64_t)1 << (KZ_PAST_YEARS + year);
    if (year >= 0 && day < dated->first_visit[cell])
        dated->first_visit[cell] = day;
}

bool kz_date_by_records(kz_dated_cells *dated, const kz_dating_records *source, kz_error *error) {
    const kz_grid *grid = dated->grid;
    kz_records_spec spec = source->spec;
    spec.until = spec.has_until ? spec.until : INT32_MAX;
    spec.has_until = true;
    spec.has_from = false;
    kz_records records = {0};
    if (spec.date && !*spec.date)
        return true;
    if (!kz_records_read(&records, &spec, NULL, error))
        return strstr(error->message, "has no column of dates");
    bool ok = kz_records_place(&records, &spec, grid, source->replaced_crs, NULL, error);
    if (ok && source->as_visits && !dated->visited) {
        dated->visited = kz_allocate(kz_grid_cells(grid), sizeof *dated->visited, error);
        dated->first_visit = undated_map(grid, error);
        ok = dated->visited && dated->first_visit;
    }
    for (size_t i = 0; ok && i < records.count; i++) {
        const kz_record *record = &records.records[i];
        int row = 0;
        int col = 0;
        if (record->when.last != KZ_NO_DATE && !kz_record_is_imprecise(record, grid) &&
            kz_grid_cell_at(grid, record->x, record->y, &row, &col))
            add_record(dated, source, record, (size_t)row * (size_t)grid->cols + (size_t)col);
    }
    kz_records_free(&records);
    return ok;
}
