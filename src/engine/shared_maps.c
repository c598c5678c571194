#include "engine/shared_maps.h"

#include "engine/arena.h"
#include "world/layers/aggregate.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* Up to this, optional maps are made without asking how much memory is free. */
enum { SMALL_BYTES = 64 << 20 };

typedef struct {
    uint64_t key;
    void *memory;
    size_t bytes;
} shared_map;

struct kz_shared_maps {
    kz_backend *owner;      /* of their memory */
    const kz_layer *layers; /* which a world has in common with its variants */
    int users;
    struct kz_shared_maps *next;

    pthread_mutex_t lock; /* for what follows, and for the use of `owner` */
    void *tree;
    size_t optional_bytes, reserve; /* of the free memory; 0 until it has been asked for */
    bool full;
};

/* A world cannot hold these itself, as it knows no back end and may outlast one. */
static kz_shared_maps *in_use;
static pthread_mutex_t in_use_lock = PTHREAD_MUTEX_INITIALIZER;

static int by_key(const void *a, const void *b) {
    uint64_t first = ((const shared_map *)a)->key;
    uint64_t second = ((const shared_map *)b)->key;
    return (first > second) - (first < second);
}

static kz_shared_maps *create(kz_backend *owner, const kz_world *world, kz_error *error) {
    kz_shared_maps *maps = kz_allocate(1, sizeof *maps, error);
    if (!maps)
        return NULL;
    *maps = (kz_shared_maps){owner, world->layers, .next = in_use};
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&maps->lock, &kind);
    pthread_mutexattr_destroy(&kind);
    return in_use = maps;
}

bool kz_shared_maps_join(kz_shared_maps **maps, kz_backend *backend, const kz_world *world,
                         kz_error *error) {
    if (*maps && (*maps)->layers == world->layers)
        return true;
    kz_shared_maps_leave(maps, backend);
    /* Memory that lasts for one trial is cheaper to take from the run's own context. */
    kz_backend *owner = world->of_one_trial ? backend : backend->root;
    pthread_mutex_lock(&in_use_lock);
    kz_shared_maps *found = in_use;
    while (found && (found->owner != owner || found->layers != world->layers))
        found = found->next;
    *maps = found ? found : create(owner, world, error);
    if (*maps)
        (*maps)->users++;
    pthread_mutex_unlock(&in_use_lock);
    return *maps;
}

static void destroy(kz_shared_maps *maps) {
    while (maps->tree) {
        shared_map *root = *(shared_map **)maps->tree;
        tdelete(root, &maps->tree, by_key);
        maps->owner->release(maps->owner, root->memory, root->bytes);
        free(root);
    }
    pthread_mutex_destroy(&maps->lock);
    free(maps);
}

void kz_shared_maps_leave(kz_shared_maps **maps, kz_backend *backend) {
    kz_shared_maps *left = *maps;
    if (!left)
        return;
    *maps = NULL;
    if (backend != left->owner)
        backend->finish(backend);
    pthread_mutex_lock(&in_use_lock);
    if (--left->users == 0) {
        kz_shared_maps **link = &in_use;
        while (*link != left)
            link = &(*link)->next;
        *link = left->next;
        destroy(left);
    }
    pthread_mutex_unlock(&in_use_lock);
}

/* Half of what was free stays so, for the runs that are yet to be set up. */
static bool has_room(kz_shared_maps *maps, size_t bytes) {
    if (!maps->full && maps->optional_bytes + bytes > SMALL_BYTES) {
        size_t available = maps->owner->bytes_free(maps->owner);
        maps->reserve = maps->reserve ? maps->reserve : available / 2;
        maps->full = available < maps->reserve + bytes;
    }
    maps->optional_bytes += maps->full ? 0 : bytes;
    return !maps->full;
}

static const void *add(kz_shared_maps *maps, const kz_shared_request *request, kz_error *error) {
    kz_backend *owner = maps->owner;
    shared_map *map = kz_allocate(1, sizeof *map, error);
    if (!map)
        return NULL;
    *map = (shared_map){request->key, owner->allocate(owner, request->bytes), request->bytes};
    bool ok = kz_backend_is_sound(owner, error) &&
              request->make(request->source, owner, map->memory, error);
    /* Other contexts have other streams. */
    if (owner == owner->root)
        owner->finish(owner);
    if (ok && kz_backend_is_sound(owner, error) &&
        (tsearch(map, &maps->tree, by_key) || kz_fail(error, "out of memory")))
        return map->memory;
    owner->release(owner, map->memory, map->bytes);
    free(map);
    return NULL;
}

bool kz_shared_map(kz_shared_maps *maps, const kz_shared_request *request, const void **map,
                   kz_error *error) {
    pthread_mutex_lock(&maps->lock);
    shared_map **found =
        (shared_map **)tfind(&(shared_map){.key = request->key}, &maps->tree, by_key);
    bool wanted = !found && (!request->optional || has_room(maps, request->bytes));
    *map = found ? (*found)->memory : wanted ? add(maps, request, error) : NULL;
    pthread_mutex_unlock(&maps->lock);
    return *map || !wanted;
}

uint64_t kz_shared_key(const char *kind) {
    uint64_t key = 0;
    while (*kind)
        key = kz_hash_number(key, *kind++);
    return key;
}
