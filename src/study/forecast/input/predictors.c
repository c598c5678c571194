#include "study/forecast/input/predictors.h"

#include "io/records/records_screening.h"
#include "stats/summary.h"
#include "study/forecast/input/period_maps.h"
#include "study/forecast/input/rows.h"

#include <math.h>
#include <stdlib.h>

/* A dated layer gives that of the last period. */
static float *read_latest(kz_loading *self, int layer) {
    kz_period_maps maps;
    bool ok = kz_period_maps_open(&maps, self, layer) &&
              kz_period_maps_read(&maps, self->loaded->history.origin);
    char label[KZ_DATE_TEXT];
    if (ok && maps.layer.timeline)
        kz_note(self->notes, KZ_NOTE, "%s changes with the date; its map of %s serves for all time",
                maps.layer.spec.source,
                kz_period_label(&self->loaded->periods, self->loaded->history.origin, label));
    kz_period_maps_close(&maps);
    return ok ? maps.map : NULL;
}

static bool check_values(const kz_loading *self, int layer, const float *map,
                         bool may_be_negative) {
    size_t cols = (size_t)self->world->grid.cols;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->inside[cell] && (isinf(map[cell]) || (map[cell] < 0 && !may_be_negative)))
            return kz_refuse(
                self->error,
                "%s holds %g at row %zu, column %zu, and must be a finite number%s. If "
                "that means no data, give it as the layer's nodata%s",
                self->scenario->layers[layer].source, map[cell], cell / cols, cell % cols,
                may_be_negative ? "" : " from 0, as a habitat",
                may_be_negative ? "" : "; or make the layer a covariate");
    return true;
}

/* A recorded region keeps its cells only if it would lose them all. */
static bool leave_out_gaps(kz_loading *self, float *habitat) {
    enum { RECORDED = 1, HAS_DATA = 2 };
    uint8_t *units = kz_allocate(kz_unit_count(self), 1, self->error);
    if (!units)
        return false;
    for (const kz_history_row *row = self->rows; row < self->rows + self->known; row++)
        if (row->present)
            units[self->by_region ? row->cell : kz_unit_of(self, row->cell)] |= RECORDED;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->inside[cell] && !isnan(habitat[cell]))
            units[kz_unit_of(self, cell)] |= HAS_DATA;
    size_t kept = 0;
    size_t lost = 0;
    for (size_t cell = 0; cell < self->cells; cell++) {
        if (self->inside[cell] && isnan(habitat[cell])) {
            self->inside[cell] = units[kz_unit_of(self, cell)] == RECORDED;
            kept += self->inside[cell];
            lost += !self->inside[cell];
        }
        habitat[cell] = self->inside[cell] && !isnan(habitat[cell]) ? habitat[cell] : 0;
    }
    free(units);
    const char *source = self->scenario->layers[self->spec->habitat].source;
    if (lost)
        kz_note(self->notes, KZ_NOTE,
                "%s has no data in %zu cell%s, which the forecast leaves out; give the layer a "
                "fill to keep them",
                source, lost, kz_plural(lost));
    if (kept)
        kz_note(self->notes, KZ_NOTE,
                "%s has no data in %zu cell%s with records, where it is taken as 0", source, kept,
                kz_plural(kept));
    return true;
}

bool kz_habitat_read(kz_loading *self) {
    int layer = self->spec->habitat;
    if (layer == KZ_NO_LAYER)
        return true;
    float *habitat = read_latest(self, layer);
    self->loaded->history.habitat = habitat;
    if (!habitat || !check_values(self, layer, habitat, false) || !leave_out_gaps(self, habitat))
        return false;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (habitat[cell] > 0)
            return true;
    return kz_refuse(self->error, "%s is above 0 in no cell, so it cannot be the habitat",
                     self->scenario->layers[layer].source);
}

/* With the median, which a logarithm leaves in the middle. `most` keeps the largest gap count. */
static bool fill_gaps(const kz_loading *self, int layer, float *map, size_t *most) {
    size_t gaps = 0;
    for (size_t cell = 0; cell < self->cells; cell++) {
        map[cell] = self->inside[cell] ? map[cell] : 0;
        gaps += isnan(map[cell]) != 0;
    }
    *most = gaps > *most ? gaps : *most;
    if (gaps == self->loaded->inside_cells)
        return kz_refuse(self->error,
                         "%s has a map without data in any cell of the forecast. Check its crs, "
                         "or give it a fill",
                         self->scenario->layers[layer].source);
    if (!gaps)
        return true;
    double *values = kz_allocate(self->loaded->inside_cells, sizeof *values, self->error);
    if (!values)
        return false;
    size_t count = 0;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->inside[cell])
            values[count++] = map[cell];
    float median = (float)kz_summarise(values, count).median;
    for (size_t cell = 0; cell < self->cells; cell++)
        map[cell] = isnan(map[cell]) ? median : map[cell];
    free(values);
    return true;
}

static void tell_of_gaps(const kz_loading *self, int layer, size_t gaps) {
    if (gaps)
        kz_note(self->notes, 10 * gaps > self->loaded->inside_cells ? KZ_WARNING : KZ_NOTE,
                "%s has no data in %zu of %zu cells, which get its median; give the layer a fill "
                "to use a value of your own, such as 0",
                self->scenario->layers[layer].source, gaps, self->loaded->inside_cells);
}

bool kz_covariates_read(kz_loading *self) {
    kz_history *history = &self->loaded->history;
    for (int i = 0; i < self->spec->covariate_count; i++) {
        int layer = self->spec->covariates[i];
        float *map = read_latest(self, layer);
        size_t gaps = 0;
        if (!map || !check_values(self, layer, map, true) || !fill_gaps(self, layer, map, &gaps))
            return false;
        tell_of_gaps(self, layer, gaps);
        history->covariates[history->covariate_count++] =
            (kz_covariate){self->scenario->layers[layer].name, map};
    }
    return true;
}

static bool read_effort_layer(kz_loading *self, int layer, const float **by_period) {
    kz_period_maps maps;
    bool ok = kz_period_maps_open(&maps, self, layer);
    size_t gaps = 0;
    for (int period = self->oldest_used; ok && period <= self->loaded->history.origin; period++) {
        const float *before = maps.map;
        ok = kz_period_maps_read(&maps, period) &&
             (maps.map == before || (check_values(self, layer, maps.map, true) &&
                                     fill_gaps(self, layer, maps.map, &gaps)));
        by_period[period] = maps.map;
    }
    kz_period_maps_close(&maps);
    if (ok)
        tell_of_gaps(self, layer, gaps);
    return ok;
}

static bool count_related(kz_loading *self, const kz_records *records, const char *file,
                          const float **by_period) {
    const kz_periods *periods = &self->loaded->periods;
    for (const kz_record *each = records->records; each < records->records + records->count;
         each++) {
        int period = kz_period_at(periods, each->when.last);
        size_t cell = kz_cell_of_record(&self->world->grid, each);
        if (period < self->oldest_used || period > periods->origin || !self->inside[cell])
            continue;
        float *map = (float *)by_period[period];
        by_period[period] = map = map ? map : kz_loading_keep(self, self->cells, sizeof *map);
        if (!map)
            return false;
        map[cell]++;
    }
    char label[KZ_DATE_TEXT];
    if (!by_period[periods->origin])
        return kz_refuse(self->error,
                         "%s has no record of %s in the forecast's cells, and so cannot show the "
                         "effort then. Add those records, or give an earlier `until`",
                         file, kz_period_label(periods, periods->origin, label));
    const float *none = NULL;
    for (int period = self->oldest_used; period < periods->origin; period++) {
        if (!by_period[period] && !none &&
            !(none = kz_loading_keep(self, self->cells, sizeof *none)))
            return false;
        by_period[period] = by_period[period] ? by_period[period] : none;
    }
    return true;
}

static bool read_related(kz_loading *self, const kz_records_spec *spec, const float **by_period) {
    kz_records records = {0};
    bool ok = kz_dated_points_read(self, *spec, &records) &&
              kz_records_drop_imprecise(&records, spec->file, &self->world->grid, self->error) &&
              count_related(self, &records, spec->file, by_period);
    char account[512];
    kz_records_describe(&records, account, sizeof account);
    if (ok)
        kz_note(self->notes, KZ_NOTE, "%s, as effort: %s", spec->file, account);
    kz_records_free(&records);
    return ok;
}

bool kz_effort_read(kz_loading *self) {
    kz_history *history = &self->loaded->history;
    for (const kz_effort_spec *spec = self->spec->effort;
         spec < self->spec->effort + self->spec->effort_count; spec++) {
        const float **maps =
            (const float **)kz_loading_keep(self, (size_t)history->origin + 1, sizeof *maps);
        if (!maps || !(spec->layer == KZ_NO_LAYER ? read_related(self, &spec->records, maps)
                                                  : read_effort_layer(self, spec->layer, maps)))
            return false;
        for (int period = 0; period < self->oldest_used; period++)
            maps[period] = maps[self->oldest_used];
        history->effort[history->effort_count++] = (kz_effort_layer){spec->name, maps};
    }
    return true;
}
