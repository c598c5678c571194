#include "engine/quantity_maps.h"

#include "engine/state.h"
#include "kernels/model/cell_pass.h"
#include "scenario/quantity.h"
#include "scenario/uses.h"
#include "world/layers/aggregate.h"
#include "world/layers/degree_days.h"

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
    kz_type type;           /* of that one */

    /* With modifiers: that map times its random layers; and what follows from that, which is its
     * rounding if it is a capacity, or else its response to density. */
    float *drawn;
    void *derived;
    uint64_t drawn_version, rounded_version;
};

/* Counts the quantities that need a map, and lists as many as there is room for. */
typedef struct {
    struct kz_quantity_map *maps;
    int room, count;
    bool originals;
    const kz_scenario *scenario;
    const kz_world *world;
    size_t cell_bytes;
} listing;

/* What was observed is read before the run alone. */
static bool list_quantity(void *self, kz_use use) {
    listing *list = self;
    const kz_quantity *quantity = use.quantity;
    if (!(kz_has_layer(quantity) || quantity->modifiers) || use.time == KZ_OBSERVED)
        return true;
    kz_type type = kz_is_whole(quantity)
                       ? kz_capacity_type(list->scenario, use.population, list->world)
                       : KZ_FLOAT32;
    list->cell_bytes += kz_type_size(type) + (quantity->modifiers ? 2 * sizeof(float) : 0);
    if (list->count < list->room && list->originals)
        list->maps[list->count].original = quantity;
    else if (list->count < list->room)
        list->maps[list->count] = (struct kz_quantity_map){quantity, .type = type};
    list->count++;
    return true;
}

static listing list_maps(const kz_scenario *scenario, const kz_world *world, listing list) {
    list.scenario = scenario;
    list.world = world;
    kz_each_use(scenario, list_quantity, &list);
    return list;
}

size_t kz_quantity_maps_bytes(const kz_scenario *scenario, const kz_world *world,
                              const kz_shape *shape) {
    return list_maps(scenario, world, (listing){0}).cell_bytes * kz_padded_cells(shape) +
           kz_expansions_bytes(scenario, world, shape) + kz_random_maps_bytes(scenario, shape);
}

bool kz_quantity_maps_open(kz_quantity_maps *quantities, const kz_scenario *scenario,
                           const kz_world *world, const kz_landscape *landscape, kz_arena *arena,
                           kz_error *error) {
    free(quantities->maps);
    kz_random_maps_close(&quantities->random);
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
    int count = list_maps(scenario, world, (listing){0}).count;
    if (!kz_random_maps_open(&quantities->random, scenario, &world->grid, arena->backend, error) ||
        !kz_shared_maps_join(&quantities->shared, arena->backend, world, error) ||
        !(quantities->maps = kz_allocate((size_t)count, sizeof *quantities->maps, error)))
        return false;
    quantities->map_count =
        list_maps(scenario, world, (listing){quantities->maps, .room = count}).count;
    list_maps(world->scenario, world, (listing){quantities->maps, count, .originals = true});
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
    kz_random_maps_close(&quantities->random);
    free(quantities->maps);
}

static kz_map_source source_of(const kz_quantity_maps *quantities,
                               const struct kz_quantity_map *held) {
    return (kz_map_source){held->quantity,     quantities->landscape, quantities->world,
                           &quantities->shape, quantities->shared,    .type = held->type};
}

static uint64_t key_now(const kz_quantity_maps *quantities, const struct kz_quantity_map *held) {
    kz_map_source from = source_of(quantities, held);
    return kz_map_key(&from);
}

/* Whether a study's values are within the map, and do not just multiply it. */
static bool is_of_this_trial(const kz_quantity_maps *quantities,
                             const struct kz_quantity_map *held) {
    const kz_quantity *quantity = held->quantity;
    if (!held->original || held->original->factor_count != quantity->factor_count)
        return true;
    bool all_numbers = kz_is_whole(quantity) ||
                       kz_landscape_terms(quantities->landscape, quantity, NULL).has_numbers;
    bool differs = false;
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        differs |= factor->layer != KZ_NO_LAYER &&
                   kz_has_own_thresholds(quantities->scenario, quantities->world, factor->layer);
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
            !kz_layer_is_coarse(&quantities->world->layers[factor->layer]))
            differs |= !held->original || factor->number != held->original->factors[i].number;
    }
    return differs;
}

/* Whether it has the same map in every step in which it has one. */
static bool has_one_map(const kz_quantity_maps *quantities, const kz_quantity *quantity) {
    const kz_factor *first = NULL;
    for (const kz_factor *factor = quantity->factors;
         factor < quantity->factors + quantity->factor_count; factor++) {
        if (factor->layer == KZ_NO_LAYER && !(factor->idle_months && kz_is_whole(quantity)))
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
        if (held->own == own && key_now(quantities, held) == own->key)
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
    kz_map_source from = source_of(quantities, held);
    from.table_bytes = has_own_fine_term(quantities, held) ? 0 : kz_table_bytes(&from);
    held->cells = NULL;
    held->own = NULL;
    return (!is_to_share(quantities, held, &from) ||
            kz_share_map(&from, !has_one_map(quantities, held->quantity), &held->cells,
                         &quantities->error)) &&
           (held->cells || take_own(quantities, held, &from));
}

static struct kz_quantity_map *find_held(kz_quantity_maps *quantities,
                                         const kz_quantity *quantity) {
    for (int i = 0; i < quantities->map_count; i++)
        if (quantities->maps[i].quantity == quantity)
            return &quantities->maps[i];
    quantities->failed = true;
    kz_error_set(&quantities->error, KZ_FAILED, "%s has no map on the back end", quantity->source);
    return NULL;
}

static const void *map_now(kz_quantity_maps *quantities, const kz_quantity *quantity, bool whole) {
    struct kz_quantity_map *held = find_held(quantities, quantity);
    if (!held)
        return NULL;
    uint64_t key = key_now(quantities, held);
    if (held->key != key || (held->own && held->own->key != key))
        held->key = take_map(quantities, held) ? key : 0;
    quantities->failed |= !held->key;
    if (held->own && whole)
        expand(held->own, (kz_wanted_tiles){.all = true});
    return held->cells;
}

void kz_fill_rates(kz_quantity_maps *quantities, kz_wanted_tiles tiles) {
    for (struct kz_own_map *own = quantities->own; own; own = own->next)
        if (own->expansion.done && is_in_use(quantities, own))
            expand(own, tiles);
}

static kz_replicate_factor *factor_of(const kz_quantity_maps *quantities,
                                      const kz_quantity *quantity) {
    for (int i = 0; i < quantities->factor_count; i++)
        if (quantities->factors[i].quantity == quantity)
            return (kz_replicate_factor *)&quantities->factors[i];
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

/* The first from `modifier` on that is a random layer in season, or NULL. */
static const kz_modifier *next_random(const kz_quantity_maps *quantities,
                                      const kz_modifier *modifier) {
    while (modifier && (!modifier->random || kz_landscape_is_idle(quantities->landscape, modifier)))
        modifier = modifier->next;
    return modifier;
}

/* Says in `drawn` whether its random layers go into its map, and not into its number. They do if
 * one differs from cell to cell, or if a chance may have to be cut at 1 in some cells. */
static kz_quantity_in_step read_with_draws(const kz_quantity_maps *quantities,
                                           const kz_quantity *quantity, bool *drawn) {
    kz_quantity_in_step reading = kz_landscape_read(quantities->landscape, quantity);
    const kz_replicate_factor *factor = factor_of(quantities, quantity);
    reading.number *= factor ? factor->number : 1;
    const kz_modifier *first = next_random(quantities, quantity->modifiers);
    *drawn = first && quantity->is_chance && reading.has_map;
    if (!first)
        return reading;
    uint64_t version =
        kz_hash_number(reading.map_version, quantity->is_chance ? reading.number : 0);
    double number = reading.number;
    for (const kz_modifier *at = first; at; at = next_random(quantities, at->next)) {
        kz_quantity_in_step mean = kz_landscape_read(quantities->landscape, &at->random->mean);
        kz_quantity_in_step sd = kz_landscape_read(quantities->landscape, &at->random->sd);
        version = kz_hash_number(version ^ mean.map_version, mean.number);
        version = kz_hash_number(version ^ sd.map_version, sd.number) ^
                  kz_draw_version(&quantities->random, at->random);
        *drawn |= mean.has_map || sd.has_map || isfinite(at->random->patch);
        if (!*drawn)
            number *= kz_draw_number(&quantities->random,
                                     (kz_random_factor){at, kz_field_of(mean.number, NULL),
                                                        kz_field_of(sd.number, NULL)});
    }
    if (*drawn)
        return (kz_quantity_in_step){reading.number, true, version};
    reading.number = quantity->is_chance ? fmin(number, 1) : number;
    return reading;
}

kz_quantity_in_step kz_reading_now(const kz_quantity_maps *quantities,
                                   const kz_quantity *quantity) {
    return read_with_draws(quantities, quantity, &(bool){false});
}

static void *map_for_modifiers(kz_quantity_maps *quantities, void *earlier) {
    void *map = earlier ? earlier
                        : kz_arena_allocate(&quantities->random.memory,
                                            kz_padded_cells(&quantities->shape) * sizeof(float),
                                            &quantities->error);
    quantities->failed |= !map;
    return map;
}

static const float *drawn_map(kz_quantity_maps *quantities, const kz_quantity *quantity,
                              kz_quantity_in_step reading) {
    struct kz_quantity_map *held = find_held(quantities, quantity);
    if (!held || !(held->drawn = map_for_modifiers(quantities, held->drawn)))
        return NULL;
    if (held->drawn_version == (reading.map_version | 1))
        return held->drawn;
    held->drawn_version = reading.map_version | 1;
    bool has_map = kz_landscape_read(quantities->landscape, quantity).has_map ||
                   kz_landscape_is_zero_outside(quantities->landscape, quantity);
    kz_rate_maps rate = {has_map ? map_now(quantities, quantity, true) : NULL, held->drawn};
    for (const kz_modifier *at = next_random(quantities, quantity->modifiers); at;) {
        kz_random_factor factor = {at, kz_field_now(quantities, &at->random->mean),
                                   kz_field_now(quantities, &at->random->sd)};
        at = next_random(quantities, at->next);
        double most = quantity->is_chance && !at ? 1 / reading.number : INFINITY;
        quantities->failed = quantities->failed || !kz_draw_map(&quantities->random, factor, rate,
                                                                most, &quantities->error);
        rate.from = rate.to;
    }
    return held->drawn;
}

static kz_field field_now(kz_quantity_maps *quantities, const kz_quantity *quantity, bool whole) {
    bool drawn = false;
    kz_quantity_in_step reading = read_with_draws(quantities, quantity, &drawn);
    const kz_replicate_factor *factor = factor_of(quantities, quantity);
    if (factor && factor->map)
        return kz_field_of(reading.number, factor->map);
    if (!reading.has_map || reading.number == 0)
        return kz_field_of(reading.number, NULL);
    return kz_field_of(reading.number, drawn ? drawn_map(quantities, quantity, reading)
                                             : map_now(quantities, quantity, whole));
}

kz_field kz_field_now(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    return field_now(quantities, quantity, true);
}

kz_field kz_rate_now(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    return field_now(quantities, quantity, false);
}

static kz_quantity_in_step draw_capacity(kz_quantity_maps *quantities, const kz_quantity *capacity,
                                         kz_plane *map) {
    kz_quantity_in_step reading = kz_reading_now(quantities, capacity);
    if (!reading.has_map || reading.number == 0)
        return (kz_quantity_in_step){kz_round_capacity(fmin(reading.number, UINT32_MAX - 1)), false,
                                     0};
    uint64_t version = kz_hash_number(reading.map_version, reading.number) | 1;
    kz_rounding rounding = {kz_field_now(quantities, capacity),
                            (uint32_t *)kz_response_map(quantities, capacity)};
    struct kz_quantity_map *held = find_held(quantities, capacity);
    kz_backend *backend = quantities->arena->backend;
    if (!quantities->failed && held->rounded_version != version) {
        backend->each_cell(
            backend, &(kz_cell_pass){KZ_PASS_ROUND, quantities->shape, .with.rounding = rounding});
        held->rounded_version = version;
    }
    *map = (kz_plane){rounding.to, KZ_UINT32};
    return (kz_quantity_in_step){1, true, version};
}

kz_quantity_in_step kz_capacity_now(kz_quantity_maps *quantities, const kz_population *population,
                                    kz_plane *map) {
    const kz_quantity *capacity = &population->capacity;
    *map = (kz_plane){0};
    if (capacity->modifiers)
        return draw_capacity(quantities, capacity, map);
    kz_quantity_in_step reading = kz_landscape_capacity(quantities->landscape, capacity);
    if (reading.has_map)
        *map = (kz_plane){(void *)map_now(quantities, capacity, true),
                          kz_capacity_type(quantities->scenario, population, quantities->world)};
    return reading;
}

float *kz_response_map(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    struct kz_quantity_map *held = find_held(quantities, quantity);
    return held ? held->derived = map_for_modifiers(quantities, held->derived) : NULL;
}

bool kz_quantity_maps_are_sound(const kz_quantity_maps *quantities, kz_error *error) {
    if (quantities->failed)
        *error = quantities->error;
    return !quantities->failed;
}
