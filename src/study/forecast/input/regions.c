#include "study/forecast/input/regions.h"

#include "io/code_names.h"
#include "stats/summary.h"
#include "study/forecast/input/dated_layer.h"
#include "study/forecast/input/region_lookup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_REGIONS = 100000, CODE_TEXT = 24, MAX_CODE = 1 << 24 };

static bool check_one_map(const kz_loading *self, const kz_layer_spec *spec) {
    kz_dated_layer layer;
    bool ok =
        kz_dated_layer_open(&layer, spec, &self->world->grid, self->error) &&
        (!layer.timeline ||
         kz_refuse(self->error, "%s: `regions` must be one map, without dates", spec->source));
    kz_dated_layer_close(&layer);
    return ok;
}

/* Code 0 and below are often the sea, so they are regions only if a table lists them. */
static bool is_region(const kz_loading *self, const kz_layer_spec *spec, bool is_vector,
                      float code) {
    if (isnan(code) || (is_vector && code == (isnan(spec->fill) ? 0 : (float)spec->fill)))
        return false;
    return code > 0 || self->by_region;
}

static bool list_codes(kz_loading *self, const kz_layer_spec *spec, const float *codes) {
    kz_loaded_history *loaded = self->loaded;
    bool is_vector = spec->file ? kz_layer_is_vector(spec) : spec->basemap;
    double *list = kz_allocate(self->cells, sizeof *list, self->error);
    if (!list)
        return false;
    size_t count = 0;
    for (size_t cell = 0; cell < self->cells; cell++) {
        self->inside[cell] &= is_region(self, spec, is_vector, codes[cell]);
        if (self->inside[cell] && (!count || list[count - 1] != codes[cell]))
            list[count++] = codes[cell];
    }
    kz_sort(list, count);
    size_t different = 0;
    double odd = 0;
    for (size_t i = 0; i < count; i++) {
        odd = list[i] != floor(list[i]) || fabs(list[i]) > MAX_CODE ? list[i] : odd;
        if (!different || list[i] != list[different - 1])
            list[different++] = list[i];
    }
    loaded->region_codes = kz_loading_keep(self, different, sizeof *loaded->region_codes);
    for (size_t i = 0; loaded->region_codes && i < different; i++)
        loaded->region_codes[i] = list[i];
    free(list);
    if (odd != 0)
        return kz_refuse(self->error,
                         "%s holds %.9g, and a region's code must be a whole number up to %d; "
                         "longer codes can be names, in an attribute of text",
                         spec->source, odd, MAX_CODE);
    if (!different || different > MAX_REGIONS)
        return kz_refuse(self->error, "%s has %zu regions on the grid, and must have from 1 to %d",
                         spec->source, different, MAX_REGIONS);
    loaded->history.records.region_count = (int)different;
    return loaded->region_codes != NULL;
}

bool kz_regions_read(kz_loading *self) {
    if (self->spec->regions == KZ_NO_LAYER)
        return true;
    kz_loaded_history *loaded = self->loaded;
    const kz_records_spec *records = &self->spec->records;
    const kz_layer_spec *spec = &self->scenario->layers[self->spec->regions];
    const kz_layer *layer = &self->world->layers[self->spec->regions];
    self->by_region = records->file && (records->region || !kz_records_have_coordinates(records));
    if (!check_one_map(self, spec) || !list_codes(self, spec, layer->values))
        return false;
    size_t count = (size_t)loaded->history.records.region_count;
    loaded->region_names = (const char **)kz_loading_keep(self, count, sizeof(char *));
    self->regions = kz_loading_keep(self, self->cells, sizeof *self->regions);
    if (!loaded->region_names || !self->regions)
        return false;
    for (size_t i = 0; i < count; i++)
        loaded->region_names[i] = kz_code_name_of(layer->names, loaded->region_codes[i]);
    for (size_t cell = 0; cell < self->cells; cell++)
        self->regions[cell] =
            self->inside[cell] ? kz_region_with_code(loaded, layer->values[cell]) : KZ_NO_REGION;
    return true;
}

static bool name_the_rest(kz_loading *self) {
    kz_loaded_history *loaded = self->loaded;
    size_t count = kz_unit_count(self);
    char *digits = kz_loading_keep(self, count, CODE_TEXT);
    for (size_t i = 0; digits && i < count; i++, digits += CODE_TEXT) {
        snprintf(digits, CODE_TEXT, "%.0f", loaded->region_codes[i]);
        loaded->region_names[i] = loaded->region_names[i] ? loaded->region_names[i] : digits;
    }
    return digits != NULL;
}

typedef struct {
    size_t cell; /* one that is inside, plus 1; or 0 */
    int32_t number;
} remaining;

static void move_rows(kz_loading *self, const remaining *regions) {
    size_t kept = 0;
    size_t known = 0;
    for (size_t i = 0; i < self->row_count; i++) {
        kz_history_row row = self->rows[i];
        size_t cell = regions[self->by_region ? row.cell : kz_unit_of(self, row.cell)].cell;
        if (!cell)
            continue;
        row.cell = self->by_region || !self->inside[row.cell] ? cell - 1 : row.cell;
        self->rows[kept++] = row;
        known += i < self->known;
    }
    self->row_count = kept;
    self->known = known;
}

bool kz_regions_finish(kz_loading *self) {
    if (!self->regions)
        return true;
    kz_loaded_history *loaded = self->loaded;
    size_t count = kz_unit_count(self);
    remaining *regions = kz_allocate(count, sizeof *regions, self->error);
    if (!regions)
        return false;
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->inside[cell])
            regions[self->regions[cell]].cell = cell + 1;
    move_rows(self, regions);
    int32_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (regions[i].cell) {
            loaded->region_codes[left] = loaded->region_codes[i];
            loaded->region_names[left] = loaded->region_names[i];
            regions[i].number = left++;
        }
    for (size_t cell = 0; cell < self->cells; cell++)
        self->regions[cell] =
            self->inside[cell] ? regions[self->regions[cell]].number : KZ_NO_REGION;
    free(regions);
    loaded->history.records.regions = self->regions;
    loaded->history.records.region_count = left;
    return name_the_rest(self);
}
