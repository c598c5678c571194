#include "report/picture/stored_overlay.h"

#include "base/units.h"
#include "report/overlay/regions.h"

#include <stdio.h>

static bool mark_cells(kz_map_cache *cache, const kz_result_map *map, kz_mark_kind kind, int step,
                       kz_error *error) {
    bool ok = kz_map_cache_load(cache, map, 0, error);
    for (size_t i = 0, cells = kz_grid_cells(cache->overlay->grid); ok && i < cells; i++)
        ok = !(cache->values[i] > 0) || kz_overlay_add_mark(cache->overlay, kind, i, step, error);
    return ok;
}

static bool add_observations(kz_map_cache *cache, kz_error *error) {
    const kz_array *steps = kz_arrays_find(&cache->result->arrays, "observation_step");
    for (size_t i = 0; steps && steps->numbers && i < steps->rows; i++) {
        char name[KZ_RESULT_NAME_SIZE];
        snprintf(name, sizeof name, "observed_%zu", i);
        const kz_result_map *map = kz_result_find_map(cache->result, name, NULL);
        size_t first = cache->overlay->marks[KZ_MARK_SIGHTING].count;
        int step = (int)fmin(fmax(steps->numbers[i], 0), cache->result->header.steps);
        if (map && !mark_cells(cache, map, KZ_MARK_SIGHTING, step, error))
            return false;
        kz_overlay_drop_range(cache->overlay, first);
    }
    return true;
}

/* A result lists a zone's codes as NAME_CODE, which also stands in for a name that is not known. */
static bool list_names(const kz_result *result, const char *zone, kz_code_names *names,
                       kz_error *error) {
    const kz_array *keys = kz_arrays_find(&result->arrays, "zone");
    const kz_array *texts = kz_arrays_find(&result->arrays, "zone_name");
    if (!keys || !texts || !keys->texts || !texts->texts || keys->rows != texts->rows)
        return true;
    size_t length = strlen(zone);
    for (size_t i = 0; i < keys->rows; i++) {
        const char *key = keys->texts[i];
        double code;
        if (strncmp(key, zone, length) == 0 && key[length] == '_' &&
            kz_parse_number(key + length + 1, &code) && strcmp(key, texts->texts[i]) != 0 &&
            !kz_code_names_add(names, code, texts->texts[i], error))
            return false;
    }
    return true;
}

static bool add_zones(kz_map_cache *cache, kz_error *error) {
    bool ok = true;
    kz_drawn_zone zone;
    for (int next = 0;
         ok && cache->scenario && kz_next_drawn_zone(cache->scenario, &next, &zone);) {
        char name[KZ_RESULT_NAME_SIZE];
        snprintf(name, sizeof name, KZ_LAYER_PREFIX "%.240s",
                 cache->scenario->layers[zone.layer].name);
        const kz_result_map *map = kz_result_find_map(cache->result, name, NULL);
        kz_code_names names = {0};
        ok = !map || (kz_map_cache_load(cache, map, 0, error) &&
                      list_names(cache->result, zone.name, &names, error) &&
                      kz_overlay_add_zone(cache->overlay, &zone, cache->values, &names, error));
        kz_code_names_free(&names);
    }
    return ok;
}

bool kz_map_cache_add_overlay(kz_map_cache *cache, const kz_overlay_options *options,
                              kz_error *error) {
    cache->scene.overlay = cache->overlay = kz_overlay_open(&cache->result->header, options, error);
    if (!cache->overlay || cache->overlay->plain)
        return cache->overlay;
    const kz_result_map *recorded = kz_result_find_map(cache->result, KZ_FIRST_RECORDED_MAP, NULL);
    bool given = options && options->sightings;
    if ((recorded && !mark_cells(cache, recorded, KZ_MARK_RECORDED, 0, error)) ||
        (!given && !add_observations(cache, error)) || !add_zones(cache, error))
        return false;
    kz_overlay_name_regions(cache->overlay);
    return true;
}
