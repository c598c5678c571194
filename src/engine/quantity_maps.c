#include "engine/quantity_maps.h"

#include "engine/state.h"
#include "scenario/quantity.h"
#include "scenario/uses.h"

#include <stdlib.h>

/* On a smaller grid the passes that fill a part of a map would cost more than they save. */
enum { LEAST_TILES_FOR_PARTS = 64 };

struct kz_own_map {
    kz_arena memory;
    void *cells, *tables;
    uint8_t *done; /* a flag for each tile */
    size_t bytes, table_bytes;
    uint64_t key;           /* 0 while it holds no map */
    kz_expansion expansion; /* which has `done` while some tiles may be yet to fill */
    struct kz_own_map *next;
};

struct kz_quantity_map {
    const kz_quantity *quantity;
    const kz_quantity *original; /* the same in the scenario that the world was loaded for */
    uint64_t key;                /* of the map that it had last, or 0 */
    const void *cells;
    struct kz_own_map *own; /* NULL if that one is shared */
};

/* Counts the quantities that need a map, and lists as many as there is room for. */
typedef struct {
    struct kz_quantity_map *maps;
    int room, count;
    bool originals;
} listing;

/* What was observed is read before the run alone. */
static bool list_quantity(void *self, kz_use use) {
    listing *list = self;
    if (!kz_has_layer(use.quantity) || use.time == KZ_OBSERVED)
        return true;
    if (list->count < list->room)
        *(list->originals ? &list->maps[list->count].original : &list->maps[list->count].quantity) =
            use.quantity;
    list->count++;
    return true;
}

static int list_maps(const kz_scenario *scenario, listing list) {
    kz_each_use(scenario, list_quantity, &list);
    return list.count;
}

static kz_type capacity_type(const kz_world *world) {
    return kz_narrowest_for(world ? world->max_capacity : 1);
}

size_t kz_quantity_maps_bytes(const kz_scenario *scenario, const kz_world *world,
                              const kz_shape *shape) {
    size_t per_cell = list_maps(scenario, (listing){0}) * sizeof(float);
    if (kz_has_layer(&scenario->population.capacity))
        per_cell -= sizeof(float) - kz_type_size(capacity_type(world));
    return per_cell * kz_padded_cells(shape) + kz_expansions_bytes(scenario, world, shape);
}

bool kz_quantity_maps_open(kz_quantity_maps *quantities, const kz_scenario *scenario,
                           const kz_world *world, const kz_landscape *landscape, kz_arena *arena,
                           kz_error *error) {
    free(quantities->maps);
    *quantities =
        (kz_quantity_maps){arena,
                           kz_shape_of(world->grid.rows, world->grid.cols, scenario->grid.wrap),
                           scenario,
                           world,
                           landscape,
                           .shared = quantities->shared,
                           .own = quantities->own};
    for (struct kz_own_map *own = quantities->own; own; own = own->next) {
        own->key = 0;
        own->expansion.done = NULL;
    }
    int count = list_maps(scenario, (listing){0});
    if (!kz_shared_maps_join(&quantities->shared, arena->backend, world, error) ||
        !(quantities->maps = kz_allocate((size_t)count, sizeof *quantities->maps, error)))
        return false;
    quantities->map_count = list_maps(scenario, (listing){quantities->maps, count, 0, false});
    list_maps(world->scenario, (listing){quantities->maps, count, 0, true});
    return true;
}

void kz_quantity_maps_close(kz_quantity_maps *quantities) {
    if (!quantities->arena)
        return;
    kz_backend *backend = quantities->arena->backend;
    while (quantities->own) {
        struct kz_own_map *own = quantities->own;
        quantities->own = own->next;
        kz_arena_release(&own->memory);
        free(own);
    }
    kz_shared_maps_leave(&quantities->shared, backend);
    free(quantities->maps);
}

static bool is_capacity(const kz_quantity_maps *quantities, const kz_quantity *quantity) {
    return quantity == &quantities->scenario->population.capacity;
}

static kz_map_source source_of(const kz_quantity_maps *quantities, const kz_quantity *quantity) {
    const kz_world *world = quantities->world;
    return (kz_map_source){quantity,
                           quantities->landscape,
                           world,
                           &quantities->shape,
                           quantities->shared,
                           .type = is_capacity(quantities, quantity) ? capacity_type(world)
                                                                     : KZ_FLOAT32};
}

static uint64_t key_now(const kz_quantity_maps *quantities, const kz_quantity *quantity) {
    kz_map_source from = source_of(quantities, quantity);
    return kz_map_key(&from);
}

/* Whether a study's values are within the map, and do not just multiply it. */
static bool is_of_this_trial(const kz_quantity_maps *quantities,
                             const struct kz_quantity_map *held) {
    const kz_quantity *quantity = held->quantity;
    if (!held->original || held->original->factor_count != quantity->factor_count)
        return true;
    bool all_numbers = is_capacity(quantities, quantity) ||
                       kz_landscape_terms(quantities->landscape, quantity, NULL).has_numbers;
    bool differs = false;
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        differs |=
            factor->number != held->original->factors[i].number &&
            (all_numbers || (factor->layer != KZ_NO_LAYER && factor->rescaling != KZ_AS_GIVEN));
    }
    return differs;
}

/* Whether they are within a layer that never changes, which an expansion would keep for good. */
static bool has_own_fine_term(const kz_quantity_maps *quantities,
                              const struct kz_quantity_map *held) {
    const kz_quantity *quantity = held->quantity;
    bool differs = false;
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        if (factor->layer != KZ_NO_LAYER && factor->rescaling != KZ_AS_GIVEN &&
            !quantities->world->layers[factor->layer].lookup)
            differs |= !held->original || factor->number != held->original->factors[i].number;
    }
    return differs;
}

/* Whether it has the same map in every step in which it has one. */
static bool has_one_map(const kz_quantity_maps *quantities, const kz_quantity *quantity) {
    const kz_factor *first = NULL;
    for (const kz_factor *factor = quantity->factors;
         factor < quantity->factors + quantity->factor_count; factor++) {
        if (factor->layer == KZ_NO_LAYER &&
            !(factor->idle_months && is_capacity(quantities, quantity)))
            continue;
        first = first ? first : factor;
        if (factor->idle_months != first->idle_months)
            return false;
    }
    return !kz_changes_within_months(quantity, quantities->scenario, quantities->world);
}

/* Whether a quantity has this map in the current step. */
static bool is_in_use(const kz_quantity_maps *quantities, const struct kz_own_map *own) {
    for (const struct kz_quantity_map *held = quantities->maps;
         held < quantities->maps + quantities->map_count; held++)
        if (held->own == own && key_now(quantities, held->quantity) == own->key)
            return true;
    return false;
}

/* The one with that key, or else one that may be overwritten. */
static struct kz_own_map *find_own(kz_quantity_maps *quantities, uint64_t key, size_t bytes) {
    for (struct kz_own_map *own = quantities->own; own; own = own->next)
        if (own->key == key)
            return own;
    for (struct kz_own_map *own = quantities->own; own; own = own->next)
        if (own->bytes == bytes && !is_in_use(quantities, own))
            return own;
    kz_error *error = &quantities->error;
    struct kz_own_map *own = kz_allocate(1, sizeof *own, error);
    if (!own)
        return NULL;
    *own = (struct kz_own_map){{quantities->arena->backend, NULL}, .next = quantities->own};
    quantities->own = own;
    own->cells = kz_arena_allocate(&own->memory, bytes, error);
    own->bytes = own->cells ? bytes : 0;
    return own->cells ? own : NULL;
}

/* On a large grid an expansion is only prepared. */
static bool fill_own(struct kz_own_map *own, const kz_map_source *from, kz_error *error) {
    kz_backend *backend = own->memory.backend;
    size_t tiles = (size_t)kz_tile_count(from->shape);
    own->expansion.done = NULL;
    if (!from->table_bytes)
        return kz_send_map(from, backend, own->cells, error);
    if (own->table_bytes < from->table_bytes) {
        own->tables = kz_arena_allocate(&own->memory, from->table_bytes, error);
        own->table_bytes = own->tables ? from->table_bytes : 0;
    }
    if (!own->tables ||
        !kz_send_expansion(from, backend, own->tables, own->cells, &own->expansion, error))
        return false;
    if (tiles < LEAST_TILES_FOR_PARTS) {
        backend->expand(backend, &own->expansion);
        return true;
    }
    if (!own->done && !(own->done = kz_arena_allocate(&own->memory, tiles, error)))
        return false;
    backend->clear(backend, own->done, tiles);
    own->expansion.done = own->done;
    return true;
}

static void expand(struct kz_own_map *own, kz_wanted_tiles tiles) {
    if (!own->expansion.done)
        return;
    own->expansion.wanted = tiles;
    own->memory.backend->expand(own->memory.backend, &own->expansion);
    if (tiles.all)
        own->expansion.done = NULL;
}

static bool take_own(kz_quantity_maps *quantities, struct kz_quantity_map *held,
                     const kz_map_source *from) {
    uint64_t key = kz_map_key(from);
    struct kz_own_map *own = held->own =
        find_own(quantities, key, kz_padded_cells(from->shape) * kz_type_size(from->type));
    if (!own)
        return false;
    held->cells = own->cells;
    if (own->key != key)
        own->key = fill_own(own, from, &quantities->error) ? key : 0;
    return own->key;
}

/* A quantity with many maps shares them only if the steps are run again, and memory allows. An
 * expansion is so quick that a run which has the back end to itself keeps none. */
static bool is_to_share(const kz_quantity_maps *quantities, const struct kz_quantity_map *held,
                        const kz_map_source *from) {
    const kz_backend *backend = quantities->arena->backend;
    if (quantities->world->of_one_trial || is_of_this_trial(quantities, held))
        return false;
    return has_one_map(quantities, held->quantity) ||
           (quantities->world->cache && (!from->table_bytes || backend != backend->root));
}

static bool take_map(kz_quantity_maps *quantities, struct kz_quantity_map *held) {
    kz_map_source from = source_of(quantities, held->quantity);
    from.table_bytes = has_own_fine_term(quantities, held) ? 0 : kz_table_bytes(&from);
    held->cells = NULL;
    held->own = NULL;
    return (!is_to_share(quantities, held, &from) ||
            kz_share_map(&from, !has_one_map(quantities, held->quantity), &held->cells,
                         &quantities->error)) &&
           (held->cells || take_own(quantities, held, &from));
}

static const void *map_now(kz_quantity_maps *quantities, const kz_quantity *quantity, bool whole) {
    for (struct kz_quantity_map *held = quantities->maps;
         held < quantities->maps + quantities->map_count; held++) {
        if (held->quantity != quantity)
            continue;
        uint64_t key = key_now(quantities, quantity);
        if (held->key != key || (held->own && held->own->key != key))
            held->key = take_map(quantities, held) ? key : 0;
        quantities->failed |= !held->key;
        if (held->own && whole)
            expand(held->own, (kz_wanted_tiles){.all = true});
        return held->cells;
    }
    quantities->failed = true;
    kz_error_set(&quantities->error, KZ_FAILED, "%s has no map on the back end", quantity->source);
    return NULL;
}

void kz_fill_rates(kz_quantity_maps *quantities, kz_wanted_tiles tiles) {
    for (struct kz_own_map *own = quantities->own; own; own = own->next)
        if (own->expansion.done && is_in_use(quantities, own))
            expand(own, tiles);
}

static kz_replicate_factor *factor_of(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    for (int i = 0; i < quantities->factor_count; i++)
        if (quantities->factors[i].quantity == quantity)
            return &quantities->factors[i];
    return NULL;
}

void kz_set_factor(kz_quantity_maps *quantities, const kz_quantity *quantity, double number,
                   const float *map) {
    kz_replicate_factor *factor = factor_of(quantities, quantity);
    if (!factor && quantities->factor_count < KZ_MAX_REPLICATE_FACTORS)
        factor = &quantities->factors[quantities->factor_count++];
    if (factor && !(map && kz_has_layer(quantity))) {
        *factor = (kz_replicate_factor){quantity, number, map};
        return;
    }
    quantities->failed = true;
    kz_error_set(&quantities->error, KZ_FAILED, "%s cannot take a factor", quantity->source);
}

static kz_field field_now(kz_quantity_maps *quantities, const kz_quantity *quantity, bool whole) {
    kz_quantity_in_step reading = kz_landscape_read(quantities->landscape, quantity);
    const kz_replicate_factor *factor = factor_of(quantities, quantity);
    reading.number *= factor ? factor->number : 1;
    if (factor && factor->map)
        return kz_field_of(reading.number, factor->map);
    bool needs_map = reading.has_map && reading.number != 0;
    return kz_field_of(reading.number, needs_map ? map_now(quantities, quantity, whole) : NULL);
}

kz_field kz_field_now(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    return field_now(quantities, quantity, true);
}

kz_field kz_rate_now(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    return field_now(quantities, quantity, false);
}

kz_plane kz_capacity_now(kz_quantity_maps *quantities) {
    if (!kz_landscape_capacity(quantities->landscape).has_map)
        return (kz_plane){0};
    return (kz_plane){(void *)map_now(quantities, &quantities->scenario->population.capacity, true),
                      capacity_type(quantities->world)};
}

bool kz_quantity_maps_are_sound(const kz_quantity_maps *quantities, kz_error *error) {
    if (quantities->failed)
        *error = quantities->error;
    return !quantities->failed;
}
