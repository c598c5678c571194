#include "engine/barriers.h"

#include "dispersal/barrier_reach.h"

/* In blocks. A longer skip would save little, and cost more to map. */
enum { MOST_CLEARANCE = 32 };

static bool needs_maps(const kz_kernel *kernel, const kz_own_stencil *own) {
    return kernel->permeability.given && (own || !kz_is_one_number(&kernel->permeability));
}

static const kz_own_stencil *own_stencil_of(const kz_plan *plan, int entry) {
    for (const kz_own_stencil *own = plan->own; own < plan->own + plan->own_count; own++)
        if (own->entry == entry)
            return own;
    return NULL;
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
        const kz_own_stencil *own = own_stencil_of(plan, i);
        kz_shape shape = kz_shape_of(plan->world->grid.rows, plan->world->grid.cols, false);
        if (needs_maps(&kernels->entries[i], own))
            bytes += map_bytes(&shape) +
                     (own ? kz_most_path_tree_bytes(own->reach_rows, own->reach_cols) : 0);
    }
    return bytes;
}

static bool allocate_maps(kz_barrier_mapping *mapping, kz_arena *arena, kz_error *error) {
    const kz_shape *shape = &mapping->shape;
    size_t words = bit_bytes(shape) / sizeof(uint64_t);
    size_t blocks = kz_part_count(shape, KZ_BLOCK_SIDE);
    mapping->barriers = kz_arena_allocate(arena, map_bytes(shape), error);
    if (!mapping->barriers)
        return false;
    mapping->maps.near = mapping->barriers + words;
    mapping->maps.clearance = (uint8_t *)(mapping->maps.near + words);
    mapping->clearance_in_row = mapping->maps.clearance + blocks;
    mapping->maps.near_squares = mapping->clearance_in_row + blocks;
    return true;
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
        const kz_own_stencil *own = own_stencil_of(plan, i);
        if (!needs_maps(&kernels->entries[i], own))
            continue;
        if (!*entries && !(*entries = kz_allocate((size_t)kernels->count, sizeof **entries, error)))
            return false;
        kz_barriers *barriers = *entries + i;
        barriers->permeability = &kernels->entries[i].permeability;
        barriers->mapping = (kz_barrier_mapping){.shape = quantities->shape,
                                                 .reach_rows = own ? own->reach_rows : 0,
                                                 .reach_cols = own ? own->reach_cols : 0,
                                                 .most_clearance = MOST_CLEARANCE};
        if (!allocate_maps(&barriers->mapping, quantities->arena, error) ||
            (own && !send_tree(&barriers->tree, own, quantities->arena, error)))
            return false;
    }
    return true;
}

const kz_barrier_mapping *kz_barriers_now(kz_barriers *entries, int entry,
                                          kz_quantity_maps *quantities) {
    if (!entries || !entries[entry].permeability)
        return NULL;
    kz_barriers *barriers = entries + entry;
    kz_barrier_mapping *mapping = &barriers->mapping;
    kz_field now = kz_field_now(quantities, barriers->permeability);
    if (kz_is_certain(now))
        return NULL;
    kz_field before = mapping->permeability;
    uint64_t version = kz_landscape_read(quantities->landscape, barriers->permeability).map_version;
    mapping->permeability = now;
    if (barriers->mapped && barriers->map_version == version && now.map == before.map &&
        now.number == before.number && now.remainder == before.remainder)
        return mapping;
    kz_backend *backend = quantities->arena->backend;
    for (int stage = 0; stage < KZ_BARRIER_STAGES; stage++) {
        mapping->stage = (kz_barrier_stage)stage;
        backend->map_barriers(backend, mapping);
    }
    barriers->mapped = true;
    barriers->map_version = version;
    return mapping;
}
