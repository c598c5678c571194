/* Reads a result's maps for drawing, and keeps the last one and the habitat in memory. */
#pragma once

#include "report/picture/samples.h"
#include "report/picture/scale.h"

typedef struct {
    kz_result *result;
    kz_scene scene;

    /* The map that was loaded last. */
    const kz_result_map *map;
    int snapshot;
    float *values;
    kz_range range;

    kz_scenario *scenario;
    float *habitat;
    struct kz_overlay *overlay; /* see stored_overlay.h */
} kz_map_cache;

/* The result must outlive the cache. One without maps is refused. */
kz_map_cache *kz_map_cache_open(kz_result *result, kz_error *error);
void kz_map_cache_close(kz_map_cache *cache);

/* Costs nothing if that map was the last to be loaded. */
bool kz_map_cache_load(kz_map_cache *cache, const kz_result_map *map, int snapshot,
                       kz_error *error);

/* Widens `range` to take in the map's snapshots from `first` to the last. */
bool kz_map_cache_range(kz_map_cache *cache, const kz_result_map *map, int first, kz_range *range,
                        kz_error *error);

/* Downsamples the loaded map. */
bool kz_map_cache_sample(const kz_map_cache *cache, kz_span down, kz_span across,
                         kz_samples *samples, kz_error *error);
