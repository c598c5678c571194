#include "report/picture/map_cache.h"

#include "kernels/cpu/downsample.h"
#include "report/overlay/overlay.h"
#include "result/ensemble.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_whole(kz_result *result, const kz_result_map *map, int snapshot, float *values,
                       kz_range *range, kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    if (!kz_result_read_shown(result, map, snapshot, values, error))
        return false;
    /* As in a map of arrival, so that a pixel keeps its earliest year. */
    size_t years = kz_ramp_for(map->name) == KZ_RAMP_YEARS ? kz_grid_cells(grid) : 0;
    for (size_t i = 0; i < years; i++)
        values[i] = values[i] == 0 ? -1 : values[i];
    *range = KZ_EMPTY_RANGE;
    kz_range_widen(range, values, kz_grid_cells(grid));
    return true;
}

static bool read_habitat(kz_map_cache *cache, kz_error *error) {
    int layer = kz_habitat_layer(cache->scenario);
    if (layer == KZ_NO_LAYER)
        return true;
    kz_shown_habitat *habitat = &cache->scene.habitat;
    char name[KZ_RESULT_NAME_SIZE];
    snprintf(habitat->name, sizeof habitat->name, "%s", cache->scenario->layers[layer].name);
    snprintf(name, sizeof name, KZ_LAYER_PREFIX "%.240s", habitat->name);
    const kz_result_map *map = kz_result_find_map(cache->result, name, NULL);
    if (!map)
        return true;
    kz_range range;
    cache->habitat = kz_allocate(kz_grid_cells(&cache->result->header.grid), sizeof(float), error);
    if (!cache->habitat || !read_whole(cache->result, map, 0, cache->habitat, &range, error))
        return false;
    habitat->values = cache->habitat;
    habitat->low = range.low;
    habitat->high = range.high;
    return true;
}

/* The scenario only says what to draw beneath the maps and how to label levels, so a result whose
 * scenario this version cannot read is still shown. */
static bool read_scenario(kz_map_cache *cache, kz_error *error) {
    const kz_result *result = cache->result;
    kz_error unreadable = {0};
    cache->scenario =
        kz_scenario_parse(result->header.scenario, result->path, NULL, NULL, &unreadable);
    if (!cache->scenario)
        return true;
    cache->scene.levels = cache->scenario->analysis.levels;
    return read_habitat(cache, error);
}

static bool find_first_year(kz_map_cache *cache, kz_error *error) {
    const kz_result_map *map = kz_result_find_map(cache->result, KZ_FIRST_RECORDED_MAP, NULL);
    if (!map || !kz_map_cache_load(cache, map, 0, error))
        return !map;
    float first = fmaxf(cache->range.high, 1);
    for (size_t i = 0, cells = kz_grid_cells(&cache->result->header.grid); i < cells; i++)
        first = cache->values[i] > 0 && cache->values[i] < first ? cache->values[i] : first;
    cache->scene.first_year = first;
    return true;
}

kz_map_cache *kz_map_cache_open(kz_result *result, kz_error *error) {
    if (result->map_count == 0 || result->snapshot_count == 0) {
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s holds no maps to show; run its scenario with output.maps = true",
                     result->path);
        return NULL;
    }
    kz_map_cache *cache = kz_allocate(1, sizeof *cache, error);
    if (!cache)
        return NULL;
    cache->result = result;
    cache->scene = (kz_scene){.header = &result->header,
                              .maps = result->maps,
                              .map_count = result->map_count,
                              .is_forecast = result->is_forecast,
                              .is_design = result->is_design};
    cache->values = kz_allocate(kz_grid_cells(&result->header.grid), sizeof(float), error);
    if (cache->values && read_scenario(cache, error) && find_first_year(cache, error))
        return cache;
    kz_map_cache_close(cache);
    return NULL;
}

void kz_map_cache_close(kz_map_cache *cache) {
    if (!cache)
        return;
    kz_scenario_free(cache->scenario);
    kz_overlay_free(cache->overlay);
    free(cache->values);
    free(cache->habitat);
    free(cache);
}

bool kz_map_cache_load(kz_map_cache *cache, const kz_result_map *map, int snapshot,
                       kz_error *error) {
    if (map == cache->map && (snapshot == cache->snapshot || !map->timed))
        return true;
    cache->map = NULL;
    if (!read_whole(cache->result, map, snapshot, cache->values, &cache->range, error))
        return false;
    cache->map = map;
    cache->snapshot = snapshot;
    return true;
}

bool kz_map_cache_range(kz_map_cache *cache, const kz_result_map *map, int first, kz_range *range,
                        kz_error *error) {
    for (int snapshot = first; snapshot < cache->result->snapshot_count; snapshot++) {
        if (!kz_map_cache_load(cache, map, snapshot, error))
            return false;
        kz_range_join(range, cache->range);
    }
    return true;
}

bool kz_map_cache_sample(const kz_map_cache *cache, kz_span down, kz_span across,
                         kz_samples *samples, kz_error *error) {
    if (!kz_samples_resize(samples, down, across, error))
        return false;
    kz_plane plane = {cache->values, KZ_FLOAT32};
    kz_downsample pass =
        kz_samples_pass(samples, cache->map, plane, cache->scene.header->grid.cols);
    kz_downsample_on_host(&pass, omp_get_max_threads());
    return true;
}
