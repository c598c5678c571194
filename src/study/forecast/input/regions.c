#include "study/forecast/input/regions.h"

#include "io/code_names.h"
#include "study/forecast/input/dated_layer.h"
#include "world/regions/region_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CODE_TEXT = 24 };

static bool check_one_map(const kz_loading *self, const kz_layer_spec *spec) {
    kz_dated_layer layer;
    bool ok =
        kz_dated_layer_open(&layer, spec, &self->world->grid, self->error) &&
        (!layer.timeline ||
         kz_refuse(self->error, "%s: `regions` must be one map, without dates", spec->source));
    kz_dated_layer_close(&layer);
    return ok;
}

static bool list_codes(kz_loading *self) {
    kz_loaded_history *loaded = self->loaded;
    kz_region_codes listed;
    bool ok = kz_region_codes_list(&listed, self->scenario, self->world, self->spec->regions,
                                   self->by_region, self->inside, self->error) &&
              (loaded->region_codes = kz_loading_keep(self, (size_t)listed.count, sizeof(double)));
    if (ok)
        memcpy(loaded->region_codes, listed.codes, (size_t)listed.count * sizeof(double));
    loaded->history.records.region_count = listed.count;
    free(listed.codes);
    return ok;
}

static kz_region_codes codes_of(const kz_loading *self) {
    int layer = self->spec->regions;
    return (kz_region_codes){&self->scenario->layers[layer], self->world->layers[layer].names,
                             self->loaded->region_codes,
                             self->loaded->history.records.region_count};
}

bool kz_regions_read(kz_loading *self) {
    if (self->spec->regions == KZ_NO_LAYER)
        return true;
    kz_loaded_history *loaded = self->loaded;
    const kz_records_spec *records = &self->spec->records;
    const kz_layer_spec *spec = &self->scenario->layers[self->spec->regions];
    const kz_layer *layer = &self->world->layers[self->spec->regions];
    self->by_region = records->file && (records->region || !kz_records_have_coordinates(records));
    if (!check_one_map(self, spec) || !list_codes(self))
        return false;
    size_t count = (size_t)loaded->history.records.region_count;
    loaded->region_names = (const char **)kz_loading_keep(self, count, sizeof(char *));
    self->regions = kz_loading_keep(self, self->cells, sizeof *self->regions);
    if (!loaded->region_names || !self->regions)
        return false;
    for (size_t i = 0; i < count; i++)
        loaded->region_names[i] = kz_code_name_of(layer->names, loaded->region_codes[i]);
    kz_region_codes codes = codes_of(self);
    for (size_t cell = 0; cell < self->cells; cell++)
        self->regions[cell] =
            self->inside[cell] ? kz_region_with_code(&codes, layer->values[cell]) : KZ_NO_REGION;
    return true;
}

static bool take_name(void *loading, int32_t region, const char *text) {
    kz_loading *self = loading;
    const char **name = &self->loaded->region_names[region];
    if (*name)
        return true;
    char *copy = kz_loading_keep(self, strlen(text) + 1, 1);
    *name = copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
    return copy != NULL;
}

bool kz_regions_read_table(kz_loading *self, kz_records_spec spec, kz_records *records) {
    kz_region_codes codes = codes_of(self);
    kz_region_table table = {&codes, kz_allocate(kz_unit_count(self), sizeof(bool), self->error),
                             take_name, self};
    bool ok = table.listed && kz_region_table_read(&table, spec, records, self->notes, self->error);
    for (size_t cell = 0; ok && cell < self->cells; cell++)
        if (self->regions[cell] >= 0 && !kz_table_has_region(&table, self->regions[cell]))
            self->inside[cell] = false;
    free(table.listed);
    return ok;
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
