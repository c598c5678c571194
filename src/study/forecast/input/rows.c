#include "study/forecast/input/rows.h"

#include "io/records/records_screening.h"
#include "study/forecast/input/dated_layer.h"
#include "study/forecast/input/regions.h"
#include "study/forecast/input/year_layer.h"

#include <math.h>
#include <stdlib.h>

size_t kz_cell_of_record(const kz_grid *grid, const kz_record *record) {
    int row = 0;
    int col = 0;
    kz_grid_cell_at(grid, record->x, record->y, &row, &col);
    return (size_t)row * (size_t)grid->cols + (size_t)col;
}

static kz_records_spec with_dates(const kz_loading *self, kz_records_spec spec) {
    spec.several_dates = true;
    spec.has_results_until = true;
    spec.results_until = self->spec->until == KZ_NO_DATE ? INT32_MAX : self->spec->until;
    return spec;
}

bool kz_dated_points_read(const kz_loading *self, kz_records_spec spec, kz_records *records) {
    spec = with_dates(self, spec);
    return kz_records_read(records, &spec, self->notes, self->error) &&
           kz_records_place(records, &spec, &self->world->grid, self->world->replaced_crs,
                            self->notes, self->error);
}

/* A record need only be as precise as half the width of a square with its region's area. */
static bool drop_imprecise_for_regions(kz_loading *self) {
    const kz_grid *grid = &self->world->grid;
    kz_records *records = &self->records;
    double *areas = kz_allocate(kz_unit_count(self), sizeof *areas, self->error);
    if (!areas)
        return false;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->regions[cell] != KZ_NO_REGION)
            areas[self->regions[cell]] += kz_grid_cell_width(grid) * kz_grid_cell_height(grid);
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        const kz_record *record = &records->records[i];
        int32_t region = self->regions[kz_cell_of_record(grid, record)];
        if (region == KZ_NO_REGION || !kz_record_is_imprecise(record, grid) ||
            record->uncertainty <= sqrt(areas[region]) / 2)
            records->records[kept++] = *record;
    }
    records->dropped[KZ_DROPPED_IMPRECISE_PLACE] += records->count - kept;
    records->count = kept;
    free(areas);
    return true;
}

static void drop_outside(kz_loading *self) {
    kz_records *records = &self->records;
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++)
        if (self->inside[kz_cell_of_record(&self->world->grid, &records->records[i])])
            records->records[kept++] = records->records[i];
    records->dropped[KZ_DROPPED_OUTSIDE] += records->count - kept;
    records->count = kept;
}

static bool masks_sea(const kz_loading *self) {
    return self->scenario->grid.land && self->spec->records.file && !self->regions;
}

void kz_rows_unmask(kz_loading *self) {
    if (!masks_sea(self))
        return;
    for (size_t i = 0; i < self->known; i++)
        self->inside[self->rows[i].cell] |= self->rows[i].present;
    size_t kept = 0;
    size_t known = 0;
    for (size_t i = 0; i < self->row_count; i++)
        if (self->inside[self->rows[i].cell]) {
            self->rows[kept++] = self->rows[i];
            known += i < self->known;
        }
    self->row_count = kept;
    self->known = known;
}

static bool read_points(kz_loading *self) {
    const kz_records_spec *spec = &self->spec->records;
    bool ok = kz_dated_points_read(self, *spec, &self->records) &&
              (self->regions ? drop_imprecise_for_regions(self)
                             : kz_records_drop_imprecise(&self->records, spec->file,
                                                         &self->world->grid, self->error));
    if (ok && !masks_sea(self))
        drop_outside(self);
    return ok;
}

static bool read_table(kz_loading *self) {
    const kz_records_spec *spec = &self->spec->records;
    kz_records *records = &self->records;
    if (self->by_region ? !kz_regions_read_table(self, with_dates(self, *spec), records)
                        : !read_points(self))
        return false;
    char account[512];
    kz_records_describe(records, account, sizeof account);
    if (!records->count)
        return kz_refuse(self->error, "%s: nothing is left to fit: %s", spec->file, account);
    size_t doubtful = records->dropped[KZ_DROPPED_IMPRECISE_PLACE] +
                      (self->by_region ? 0 : records->dropped[KZ_DROPPED_NO_DATE]);
    kz_note(self->notes, doubtful > records->count ? KZ_WARNING : KZ_NOTE, "%s: %s", spec->file,
            account);
    self->rows = kz_allocate(records->count, sizeof *self->rows, self->error);
    for (size_t i = 0; self->rows && i < records->count; i++) {
        const kz_record *record = &records->records[i];
        size_t cell =
            self->by_region ? (size_t)record->x : kz_cell_of_record(&self->world->grid, record);
        self->rows[self->row_count++] = (kz_history_row){
            cell, record->when, record->gone, .present = record->present, .line = record->line};
    }
    return self->rows != NULL;
}

/* A map that marks never by gaps has no 0. In any other, gaps are the sea. */
static bool leave_out_gaps(kz_loading *self, kz_year_layer *layer) {
    if (!kz_year_layer_choose(layer, 0, 0, self->error))
        return false;
    size_t gaps = 0;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->inside[cell] && isnan(layer->values[cell])) {
            self->inside[cell] = !layer->holds_never;
            gaps++;
        }
    if (gaps)
        kz_note(self->notes, KZ_NOTE, "%s has no data in %zu cell%s, %s", layer->spec.source, gaps,
                kz_plural(gaps),
                layer->holds_never
                    ? "which the forecast leaves out; if nothing was found there, give it fill = 0"
                    : "and no 0, so nothing counts as found there");
    return true;
}

static bool find_first_years(kz_loading *self, kz_year_layer *layer, int16_t *years) {
    const kz_layer *whole = &self->world->layers[self->spec->first_year];
    if (!leave_out_gaps(self, layer))
        return false;
    if (whole->aligned) {
        for (size_t cell = 0; cell < self->cells; cell++)
            if (whole->values[cell] < KZ_LATEST_YEAR + 1)
                years[cell] = (int16_t)whole->values[cell];
        return true;
    }
    for (int year = KZ_EARLIEST_YEAR; year <= KZ_LATEST_YEAR; year++) {
        if (!layer->holds[year])
            continue;
        if (!kz_year_layer_choose(layer, KZ_EARLIEST_YEAR, year, self->error))
            return false;
        for (size_t cell = 0; cell < self->cells; cell++)
            if (!years[cell] && layer->values[cell] > 0)
                years[cell] = (int16_t)year;
    }
    return true;
}

static bool make_room(kz_loading *self, size_t more) {
    if (self->row_count + more > KZ_MAX_RECORDS)
        return kz_refuse(self->error, "%s: `first_year` holds more than %d records",
                         self->spec->source, KZ_MAX_RECORDS);
    kz_history_row *rows = realloc(self->rows, (self->row_count + more + 1) * sizeof *rows);
    self->rows = rows ? rows : self->rows;
    return rows || kz_fail(self->error, "out of memory");
}

static bool list_first_years(kz_loading *self, const int16_t *years) {
    size_t count = 0;
    for (size_t cell = 0; cell < self->cells; cell++)
        count += years[cell] && self->inside[cell];
    if (!make_room(self, count))
        return false;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (years[cell] && self->inside[cell])
            self->rows[self->row_count++] =
                (kz_history_row){cell, kz_year_days(years[cell], self->spec->year_starts),
                                 KZ_NO_DATE, .present = true};
    return true;
}

static bool read_map_of_years(kz_loading *self, const kz_layer_spec *spec) {
    kz_year_layer *layer =
        kz_year_layer_open(spec, (kz_layer_role){.warp = KZ_WARP_PRESENCE}, &self->world->grid,
                           "If it means no data, give it as the layer's nodata; if it is a code, "
                           "turn it into a year with `classes`",
                           self->error);
    int16_t *years = layer ? kz_allocate(self->cells, sizeof *years, self->error) : NULL;
    bool ok = years && find_first_years(self, layer, years) && list_first_years(self, years);
    free(years);
    kz_year_layer_close(layer);
    return ok;
}

/* Each shows where the species was found, and counts on its first day. */
static bool read_dated_maps(kz_loading *self, kz_dated_layer *layer) {
    if (layer->timeline->repeat_years)
        return kz_refuse(self->error, "%s: records need dates with years, and cannot repeat",
                         layer->spec.source);
    for (int slice = 0; slice < layer->timeline->count; slice++) {
        kz_date day = layer->timeline->slices[slice].days.first;
        if (self->spec->until != KZ_NO_DATE && day > self->spec->until)
            break;
        if (!kz_dated_layer_read(layer, slice, NULL, self->error))
            return false;
        size_t count = 0;
        for (size_t cell = 0; cell < self->cells; cell++)
            count += layer->values[cell] > 0 && self->inside[cell];
        if (!make_room(self, count))
            return false;
        for (size_t cell = 0; cell < self->cells; cell++)
            if (layer->values[cell] > 0 && self->inside[cell])
                self->rows[self->row_count++] =
                    (kz_history_row){cell, {day, day}, KZ_NO_DATE, .present = true};
    }
    return true;
}

static bool read_first_years(kz_loading *self) {
    const kz_layer_spec *spec = &self->scenario->layers[self->spec->first_year];
    kz_dated_layer dated;
    bool ok = kz_dated_layer_open(&dated, spec, &self->world->grid, self->error) &&
              (dated.timeline ? read_dated_maps(self, &dated) : read_map_of_years(self, spec));
    kz_dated_layer_close(&dated);
    return ok && (self->row_count ||
                  kz_refuse(self->error, "%s shows no record in any cell", spec->source));
}

bool kz_rows_read(kz_loading *self) {
    return self->spec->first_year == KZ_NO_LAYER ? read_table(self) : read_first_years(self);
}
