#include "study/forecast/output/forecast_zones.h"

#include "world/accounts.h"

#include <stdio.h>
#include <stdlib.h>

static bool make_room(kz_forecast_zones *zones, size_t cells, size_t most, kz_error *error) {
    zones->cells = kz_allocate(cells, sizeof *zones->cells, error);
    zones->keys = (char **)kz_allocate(most, sizeof(char *), error);
    zones->names = (char **)kz_allocate(most, sizeof(char *), error);
    for (size_t i = 0; zones->cells && i < cells; i++)
        zones->cells[i] = KZ_NO_REGION;
    return zones->cells && zones->keys && zones->names;
}

static bool add_zone(kz_forecast_zones *zones, kz_zone_label label, kz_error *error) {
    int at = zones->count++;
    return (zones->keys[at] = kz_copy_text(label.key, error)) &&
           (zones->names[at] = kz_copy_text(label.name ? label.name : label.key, error));
}

static bool take_regions(kz_forecast_zones *zones, const char *layer, size_t cells,
                         const kz_loaded_history *loaded, kz_error *error) {
    const kz_first_records *records = &loaded->history.records;
    bool ok = make_room(zones, cells, (size_t)records->region_count, error);
    if (ok)
        memcpy(zones->cells, records->regions, cells * sizeof *zones->cells);
    for (int i = 0; ok && i < records->region_count; i++) {
        kz_zone_label label = {.name = loaded->region_names[i]};
        snprintf(label.key, sizeof label.key, "%.200s_%.15g", layer, loaded->region_codes[i]);
        ok = add_zone(zones, label, error);
    }
    return ok;
}

/* One entry of `zones`, which has a bin for each of its codes, from 1. */
typedef struct {
    const kz_zone *zone;
    const kz_zone_codes *codes;
    const float *values;
    const uint8_t *inside;
    size_t cells;
} zone_map;

static uint32_t bin_at(const zone_map *map, size_t cell) {
    return map->inside && !map->inside[cell]
               ? 0
               : kz_zone_bin(map->zone, map->codes, map->values[cell]);
}

/* Codes without a cell inside get no zone. */
static bool take_entry(kz_forecast_zones *zones, const zone_map *map, const kz_notes *notes,
                       kz_error *error) {
    int32_t zone_of_bin[KZ_MAX_ZONE_CODES + 1] = {0};
    for (size_t i = 0; i < map->cells; i++) {
        uint32_t bin = bin_at(map, i);
        if (bin && zones->cells[i] != KZ_NO_REGION) {
            kz_note(notes, KZ_WARNING,
                    "%s overlaps an earlier zone, and so is left out of the forecast's ranking; "
                    "list it first to rank it instead",
                    map->zone->source);
            return true;
        }
        zone_of_bin[bin] = 1;
    }
    for (int bin = 1; bin <= map->codes->count; bin++) {
        if (!zone_of_bin[bin])
            continue;
        zone_of_bin[bin] = zones->count;
        if (!add_zone(zones, kz_label_zone(map->zone, map->codes, bin - 1), error))
            return false;
    }
    for (size_t i = 0; i < map->cells; i++) {
        uint32_t bin = bin_at(map, i);
        zones->cells[i] = bin ? zone_of_bin[bin] : zones->cells[i];
    }
    return true;
}

bool kz_forecast_zones_find(kz_forecast_zones *zones, const kz_scenario *scenario,
                            const kz_world *world, const kz_loaded_history *loaded,
                            const kz_notes *notes, kz_error *error) {
    *zones = (kz_forecast_zones){0};
    const kz_first_records *records = &loaded->history.records;
    size_t cells = kz_grid_cells(&world->grid);
    if (!world->zone_count)
        return !records->regions ||
               take_regions(zones, scenario->layers[scenario->forecast->regions].name, cells,
                            loaded, error);
    size_t most = 0;
    for (int i = 0; i < world->zone_count; i++)
        most += (size_t)world->zones[i].count;
    bool ok = make_room(zones, cells, most, error);
    for (int i = 0; ok && i < world->zone_count; i++) {
        const kz_zone *zone = &scenario->management->zones[i];
        zone_map map = {zone, &world->zones[i], world->layers[zone->layer].values, records->inside,
                        cells};
        ok = take_entry(zones, &map, notes, error);
    }
    return ok;
}

void kz_forecast_zones_free(kz_forecast_zones *zones) {
    for (int i = 0; i < zones->count; i++) {
        free(zones->keys[i]);
        free(zones->names[i]);
    }
    free(zones->cells);
    free((void *)zones->keys);
    free((void *)zones->names);
    *zones = (kz_forecast_zones){0};
}
