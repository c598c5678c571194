/* Maps of changing layers that all the runs of a world share, so that each is read once. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Any thread may use it at any time. */
typedef struct kz_layer_cache kz_layer_cache;

kz_layer_cache *kz_layer_cache_create(kz_error *error);
void kz_layer_cache_free(kz_layer_cache *cache);

/* NULL if it does not hold that map, or if `cache` is NULL. */
const float *kz_layer_cache_find(kz_layer_cache *cache, uint64_t key);

/* True if it takes the map over. It never drops one: runs read dates in a cycle, where the oldest
 * is the next to be needed. `loading` holds it to a small size, as the runs' own memory is yet to
 * be taken. */
bool kz_layer_cache_keep(kz_layer_cache *cache, uint64_t key, float *map, size_t bytes,
                         bool loading);
