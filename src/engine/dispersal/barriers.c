#include "engine/dispersal/barriers.h"

#include "dispersal/barrier_costs.h"
#include "kernels/model/dispersal/open_sources.h"
#include "world/changes.h"
#include "world/layers/aggregate.h"

#include <stdlib.h>

/* In blocks. A longer skip would save little, and cost more to map. */
enum { MOST_CLEARANCE = 32 };

static bool needs_maps(const kz_kernel *kernel, const kz_own_stencil *own) {
    return kernel->permeability.given && (own || !kz_is_one_number(&kernel->permeability));
}

static size_t bit_bytes(const kz_shape *shape) {
    return kz_padded_cells(shape) / 8;
}

static size_t map_bytes(const kz_shape *shape) {
    return 2 * bit_bytes(shape) + 2 * kz_part_count(shape, KZ_BLOCK_SIDE) +
           kz_part_count(shape, KZ_SQUARE_SIDE);
}

size_t kz_barriers_bytes(const kz_plan *plan, const kz_kernels *kernels) {
    size_t bytes = 0;
    for (int i = 0; plan->world && i < kernels->count; i++) {
        const kz_own_stencil *own = kz_plan_own_stencil(plan, i);
        kz_shape shape = kz_shape_of(plan->world->grid.rows, plan->world->grid.cols, false);
        if (needs_maps(&kernels->entries[i], own))
            bytes += map_bytes(&shape) +
                     (own ? kz_most_path_tree_bytes(own->reach_rows, own->reach_cols) : 0);
    }
    return bytes;
}

static void lay_out(kz_barrier_mapping *mapping, void *memory) {
    size_t words = bit_bytes(&mapping->shape) / sizeof(uint64_t);
    size_t blocks = kz_part_count(&mapping->shape, KZ_BLOCK_SIDE);
    mapping->barriers = memory;
    mapping->maps.near = mapping->barriers + words;
    mapping->maps.clearance = (uint8_t *)(mapping->maps.near + words);
    mapping->clearance_in_row = mapping->maps.clearance + blocks;
    mapping->maps.near_squares = mapping->clearance_in_row + blocks;
}

static bool make_maps(const void *source, kz_backend *backend, void *memory, kz_error *error) {
    kz_barrier_mapping mapping = *(const kz_barrier_mapping *)source;
    lay_out(&mapping, memory);
    for (int stage = 0; stage < KZ_BARRIER_STAGES; stage++) {
        mapping.stage = (kz_barrier_stage)stage;
        backend->map_barriers(backend, &mapping);
    }
    return kz_backend_is_sound(backend, error);
}

static uint64_t key_of(const kz_barrier_mapping *mapping, uint64_t map_version) {
    kz_field field = mapping->permeability;
    const double facts[] = {field.number,        field.remainder,     field.map != NULL,
                            mapping->reach_rows, mapping->reach_cols, mapping->most_clearance,
                            mapping->shape.wrap};
    uint64_t key = kz_shared_key("barriers") ^ map_version;
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        key = kz_hash_number(key, facts[i]);
    return key;
}

/* Runs share the maps of a permeability that never changes. */
static bool find_maps(kz_barriers *barriers, kz_quantity_maps *quantities, kz_error *error) {
    kz_barrier_mapping *mapping = &barriers->mapping;
    kz_shared_request request = {barriers->key, map_bytes(&mapping->shape), true, make_maps,
                                 mapping};
    const void *shared = NULL;
    if (!kz_changes_with_time(barriers->permeability, quantities->world) &&
        !kz_shared_map(quantities->shared, &request, &shared, error))
        return false;
    if (!shared && !barriers->own &&
        !(barriers->own = kz_arena_allocate(&barriers->memory, request.bytes, error)))
        return false;
    lay_out(mapping, shared ? (void *)shared : barriers->own);
    return shared || make_maps(mapping, quantities->arena->backend, barriers->own, error);
}

static bool send_tree(kz_path_tree *tree, const kz_own_stencil *own, kz_arena *arena,
                      kz_error *error) {
    kz_path_tree made;
    if (!kz_path_tree_make(&made, own->weights, (kz_offsets){0, own->reach_rows, own->reach_cols},
                           error))
        return false;
    *tree = made;
    tree->steps = NULL;
    tree->taps = NULL;
    bool ok = made.step_count == 0 ||
              ((tree->steps = kz_arena_upload(arena, made.steps,
                                              made.step_count * sizeof *made.steps, error)) &&
               (tree->taps =
                    kz_arena_upload(arena, made.taps, made.tap_count * sizeof *made.taps, error)));
    kz_path_tree_free(&made);
    return ok;
}

bool kz_barriers_open(kz_barriers **entries, const kz_plan *plan, const kz_kernels *kernels,
                      kz_quantity_maps *quantities, kz_error *error) {
    for (int i = 0; i < kernels->count; i++) {
        const kz_own_stencil *own = kz_plan_own_stencil(plan, i);
        if (!needs_maps(&kernels->entries[i], own))
            continue;
        if (!*entries && !(*entries = kz_allocate(KZ_MAX_KERNELS, sizeof **entries, error)))
            return false;
        kz_barriers *barriers = *entries + i;
        barriers->permeability = &kz_entry_as_given(&kernels->entries[i])->permeability;
        barriers->memory.backend = quantities->arena->backend;
        barriers->mapping = (kz_barrier_mapping){.shape = quantities->shape,
                                                 .reach_rows = own ? own->reach_rows : 0,
                                                 .reach_cols = own ? own->reach_cols : 0,
                                                 .most_clearance = MOST_CLEARANCE};
        int needed = kz_clearance_for(plan->blocking.reach);
        if (plan->blocking.barred && needed > MOST_CLEARANCE)
            barriers->mapping.most_clearance = needed;
        if (own && !send_tree(&barriers->tree, own, &barriers->memory, error))
            return false;
    }
    return true;
}

void kz_barriers_free(kz_barriers *entries) {
    for (int i = 0; entries && i < KZ_MAX_KERNELS; i++)
        kz_arena_release(&entries[i].memory);
    free(entries);
}

const kz_barrier_mapping *kz_barriers_now(kz_barriers *entries, int entry,
                                          kz_quantity_maps *quantities) {
    if (!entries || !entries[entry].permeability)
        return NULL;
    kz_barriers *barriers = entries + entry;
    kz_barrier_mapping *mapping = &barriers->mapping;
    mapping->permeability = kz_field_now(quantities, barriers->permeability);
    if (kz_is_certain(mapping->permeability))
        return NULL;
    uint64_t key = key_of(mapping, kz_reading_now(quantities, barriers->permeability).map_version);
    if (!barriers->mapped || barriers->key != key) {
        barriers->key = key;
        barriers->mapped = find_maps(barriers, quantities, &quantities->error);
        quantities->failed |= !barriers->mapped;
    }
    return barriers->mapped ? mapping : NULL;
}
