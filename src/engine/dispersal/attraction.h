/* What follows from one entry's attraction. It is made on the back end, when the map changes. */
#pragma once

#include "engine/quantity_maps.h"
#include "kernels/model/dispersal/jump_table.h"
#include "kernels/model/population/update.h"

typedef struct {
    bool summed;
    uint64_t map_version;
    int top_level;
    bool has_envelope;
    /* The rest is for an entry with a stencil. */
    kz_stencil reversed; /* gathers from where the entry sends */
    uint8_t *all_tiles;
    float *scales, *jumping; /* as kz_normalise leaves them */
} kz_attraction;

/* Back-end memory, beside the jump's lookups. */
size_t kz_attraction_bytes(const kz_quantity *quantity, const kz_shape *shape, bool has_stencil);

/* `jump` is the host's. The caller sets `reversed`. */
bool kz_attraction_open(kz_attraction *attraction, const kz_jump_kernel *jump, bool has_stencil,
                        const kz_shape *shape, kz_arena *arena, kz_error *error);

/* Brings the back end's jump up to the current step. Unless its attraction is 0, that has a map. */
bool kz_attraction_follow(kz_attraction *attraction, const kz_quantity *quantity,
                          kz_jump_kernel *jump, kz_quantity_maps *quantities, kz_error *error);
