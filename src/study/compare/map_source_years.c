#include "study/compare/map_source_years.h"

#include "study/compare/map_source_raster.h"

#include <math.h>
#include <stdlib.h>

enum { LAST_YEAR = 9000 };

static bool is_year(double value) {
    return value >= 1 && value <= LAST_YEAR;
}

static kz_date last_day_of(const kz_map_source *source, double year) {
    int month = source->spec.records.year_starts;
    return kz_date_of((kz_civil){(int)year + 1, month ? month : 1, 1}) - 1;
}

/* A cell that covers several of the file's takes their earliest year. */
static bool read_raw(kz_map_source *source, const kz_grid *grid, double *values,
                     const kz_notes *notes, kz_error *error) {
    source->spec.warp = KZ_WARP_MIN;
    source->zero_is_last = true;
    bool ok = kz_map_source_read_raster(source, grid, values, notes, error);
    source->zero_is_last = false;
    for (size_t cell = 0, cells = kz_grid_cells(grid); ok && cell < cells; cell++)
        values[cell] = values[cell] == KZ_ZERO_AS_LAST ? 0 : values[cell];
    return ok;
}

static bool summarise(kz_map_source *source, const kz_grid *grid, kz_error *error) {
    if (source->seen.highest >= source->seen.lowest)
        return true;
    double *values = kz_allocate(kz_grid_cells(grid), sizeof *values, error);
    kz_warp warp = source->spec.warp;
    bool ok = values && read_raw(source, grid, values, NULL, error);
    source->spec.warp = warp;
    free(values);
    return ok;
}

bool kz_map_source_looks_like_years(kz_map_source *source, const kz_grid *grid, bool *years,
                                    kz_error *error) {
    const kz_value_summary *seen = &source->seen;
    bool ok = summarise(source, grid, error);
    *years = !seen->has_fractions && kz_may_be_years(seen->least_positive, seen->highest);
    return ok;
}

bool kz_map_source_take_as_years(kz_map_source *source, const kz_grid *grid, kz_error *error) {
    const kz_value_summary *seen = &source->seen;
    source->holds_years = true;
    return summarise(source, grid, error) &&
           ((!seen->has_fractions && is_year(seen->highest)) ||
            kz_refuse(error,
                      "%s must hold whole years, and 0 where there is no record, but its values "
                      "run from %g to %g",
                      source->spec.path, seen->lowest, seen->highest));
}

/* What is no year stays, so that an undeclared mark of no data is found. */
bool kz_map_source_read_years(kz_map_source *source, const kz_grid *grid, double *values,
                              const kz_notes *notes, kz_error *error) {
    const kz_records_spec *spec = &source->spec.records;
    if (!read_raw(source, grid, values, notes, error))
        return false;
    for (size_t cell = 0, cells = kz_grid_cells(grid); cell < cells; cell++)
        if (is_year(values[cell]))
            values[cell] = !spec->has_until || last_day_of(source, values[cell]) <= spec->until;
    return true;
}

kz_date kz_map_source_last_year(const kz_map_source *source) {
    const kz_records_spec *spec = &source->spec.records;
    for (int year = (int)source->seen.highest; year >= source->seen.least_positive; year--)
        if (!spec->has_until || last_day_of(source, year) <= spec->until)
            return last_day_of(source, year);
    return KZ_NO_DATE;
}

bool kz_map_source_date_by_years(kz_map_source *source, kz_dated_cells *dated, kz_error *error) {
    size_t cells = kz_grid_cells(dated->grid);
    double *values = kz_allocate(cells, sizeof *values, error);
    bool ok = values && read_raw(source, dated->grid, values, NULL, error);
    for (size_t cell = 0; ok && cell < cells; cell++)
        if (is_year(values[cell]) && last_day_of(source, values[cell]) < dated->first[cell])
            dated->first[cell] = last_day_of(source, values[cell]);
    free(values);
    return ok;
}
