#include "world/layers/layer_cache.h"

#include "kernels/cpu/host.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum { SMALL_BYTES = 64 << 20 };

typedef struct {
    uint64_t key;
    float *map;
} cached_map;

struct kz_layer_cache {
    pthread_mutex_t lock;
    void *tree;
    size_t bytes;
    double reserve; /* of the free memory; 0 until it has been asked for */
};

static int by_key(const void *a, const void *b) {
    uint64_t first = ((const cached_map *)a)->key;
    uint64_t second = ((const cached_map *)b)->key;
    return (first > second) - (first < second);
}

kz_layer_cache *kz_layer_cache_create(kz_error *error) {
    kz_layer_cache *cache = kz_allocate(1, sizeof *cache, error);
    if (cache)
        pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void kz_layer_cache_free(kz_layer_cache *cache) {
    if (!cache)
        return;
    while (cache->tree) {
        cached_map *root = *(cached_map **)cache->tree;
        tdelete(root, &cache->tree, by_key);
        free(root->map);
        free(root);
    }
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

const float *kz_layer_cache_find(kz_layer_cache *cache, uint64_t key) {
    if (!cache)
        return NULL;
    pthread_mutex_lock(&cache->lock);
    cached_map **found = (cached_map **)tfind(&(cached_map){.key = key}, &cache->tree, by_key);
    const float *map = found ? (*found)->map : NULL;
    pthread_mutex_unlock(&cache->lock);
    return map;
}

/* Free memory is measured each time, to allow for what other ranks and programs take meanwhile. */
static bool has_room(kz_layer_cache *cache, size_t bytes, bool loading) {
    if (cache->bytes + bytes <= SMALL_BYTES)
        return true;
    if (loading)
        return false;
    double available = kz_host_memory_free();
    if (cache->reserve == 0)
        cache->reserve = available / 2;
    return available - (double)bytes > cache->reserve;
}

bool kz_layer_cache_keep(kz_layer_cache *cache, uint64_t key, float *map, size_t bytes,
                         bool loading) {
    cached_map *added = cache ? malloc(sizeof *added) : NULL;
    if (!added)
        return false;
    added->key = key;
    added->map = map;
    pthread_mutex_lock(&cache->lock);
    cached_map **place = has_room(cache, bytes, loading)
                             ? (cached_map **)tsearch(added, &cache->tree, by_key)
                             : NULL;
    bool kept = place && *place == added;
    cache->bytes += kept ? bytes : 0;
    pthread_mutex_unlock(&cache->lock);
    if (!kept)
        free(added);
    return kept;
}
