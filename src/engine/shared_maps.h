/* Maps that exist once on a device, for all the runs of a world and of a study's variants of it.
 * They never change, and are freed when the last run leaves. */
#pragma once

#include "kernels/backend.h"
#include "world/world.h"

typedef struct kz_shared_maps kz_shared_maps;

/* Makes a run on `backend` a user of its world's maps. `*maps` is NULL at first; if it is then
 * those of another world, the run leaves them. */
bool kz_shared_maps_join(kz_shared_maps **maps, kz_backend *backend, const kz_world *world,
                         kz_error *error);

/* Waits for `backend`, whose passes may still read them. */
void kz_shared_maps_leave(kz_shared_maps **maps, kz_backend *backend);

typedef struct {
    uint64_t key; /* a hash of all that decides its contents, the world aside */
    size_t bytes;
    bool optional; /* it is made only while much memory is free */
    /* Fills zeroed memory, through the back end that it is given and no other. It may ask for other
     * shared maps. */
    bool (*make)(const void *source, kz_backend *backend, void *memory, kz_error *error);
    const void *source;
} kz_shared_request;

/* Gives the map of that key, which is made if no run has asked for it yet, and which any execution
 * context may read at once. `*map` is NULL if it is optional and there is no room. */
bool kz_shared_map(kz_shared_maps *maps, const kz_shared_request *request, const void **map,
                   kz_error *error);

/* The start of a key, so that maps of different kinds never share one. */
uint64_t kz_shared_key(const char *kind);
