#include "engine/quantity_maps.h"

#include "scenario/quantity.h"
#include "scenario/uses.h"

#include <stdlib.h>

struct kz_quantity_map {
    const kz_quantity *quantity;
    float *map;
    bool filled;
    uint64_t map_version;
};

/* Counts the quantities that need a map, and lists them if there is a list. */
typedef struct {
    const kz_scenario *scenario;
    struct kz_quantity_map *maps;
    int count;
} listing;

/* Capacity is a field of the state, and what was observed is read before the run alone. */
static bool list_quantity(void *self, kz_use use) {
    listing *list = self;
    if (!kz_has_layer(use.quantity) || use.time == KZ_OBSERVED ||
        use.quantity == &list->scenario->population.capacity)
        return true;
    if (list->maps)
        list->maps[list->count].quantity = use.quantity;
    list->count++;
    return true;
}

static int list_maps(const kz_scenario *scenario, struct kz_quantity_map *maps) {
    listing list = {scenario, maps, 0};
    kz_each_use(scenario, list_quantity, &list);
    return list.count;
}

size_t kz_quantity_maps_bytes(const kz_scenario *scenario, const kz_shape *shape) {
    return list_maps(scenario, NULL) * kz_padded_cells(shape) * sizeof(float);
}

bool kz_quantity_maps_open(kz_quantity_maps *quantities, const kz_scenario *scenario,
                           const kz_shape *shape, const kz_landscape *landscape, kz_arena *arena,
                           kz_error *error) {
    *quantities = (kz_quantity_maps){.arena = arena, .shape = *shape, .landscape = landscape};
    quantities->maps =
        kz_allocate((size_t)list_maps(scenario, NULL), sizeof *quantities->maps, error);
    if (!quantities->maps)
        return false;
    quantities->map_count = list_maps(scenario, quantities->maps);
    for (int i = 0; i < quantities->map_count; i++) {
        quantities->maps[i].map =
            kz_arena_allocate(arena, kz_padded_cells(shape) * sizeof(float), error);
        if (!quantities->maps[i].map)
            return false;
    }
    return true;
}

void kz_quantity_maps_close(kz_quantity_maps *quantities) {
    free(quantities->maps);
}

typedef struct {
    const kz_landscape *landscape;
    const kz_quantity *quantity;
} map_source;

static void fill_rows(const void *source, int first_row, int rows, void *cells) {
    const map_source *from = source;
    kz_landscape_map(from->landscape, from->quantity, first_row, rows, cells);
}

static const float *map_now(kz_quantity_maps *quantities, const kz_quantity *quantity,
                            uint64_t map_version) {
    for (struct kz_quantity_map *held = quantities->maps;
         held < quantities->maps + quantities->map_count; held++) {
        if (held->quantity != quantity)
            continue;
        if (!held->filled || held->map_version != map_version) {
            held->map_version = map_version;
            held->filled = kz_upload_map(
                quantities->arena->backend, &quantities->shape, (kz_plane){held->map, KZ_FLOAT32},
                0, fill_rows, &(map_source){quantities->landscape, quantity}, &quantities->error);
            quantities->failed |= !held->filled;
        }
        return held->map;
    }
    quantities->failed = true;
    kz_error_set(&quantities->error, KZ_FAILED, "%s has no map on the back end", quantity->source);
    return NULL;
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

kz_field kz_field_now(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    kz_quantity_in_step reading = kz_landscape_read(quantities->landscape, quantity);
    const kz_replicate_factor *factor = factor_of(quantities, quantity);
    reading.number *= factor ? factor->number : 1;
    if (factor && factor->map)
        return kz_field_of(reading.number, factor->map);
    bool needs_map = reading.has_map && reading.number != 0;
    return kz_field_of(reading.number,
                       needs_map ? map_now(quantities, quantity, reading.map_version) : NULL);
}

bool kz_quantity_maps_are_sound(const kz_quantity_maps *quantities, kz_error *error) {
    if (quantities->failed)
        *error = quantities->error;
    return !quantities->failed;
}
