#include "engine/quantity_maps.h"

#include "scenario/management.h"
#include "scenario/quantity.h"

#include <stdlib.h>

struct kz_quantity_map {
    const kz_quantity *quantity;
    float *map;
    bool filled;
    uint64_t edition;
};

/* Counts the quantities that need a map, and lists them if there is a list. */
typedef struct {
    struct kz_quantity_map *maps;
    int count;
} listing;

static void list_quantity(listing *list, const kz_quantity *quantity) {
    if (!kz_has_layer(quantity))
        return;
    if (list->maps)
        list->maps[list->count].quantity = quantity;
    list->count++;
}

static void list_kernels(listing *list, const kz_kernels *kernels) {
    for (int i = 0; i < kernels->count; i++) {
        list_quantity(list, &kernels->entries[i].permeability);
        list_quantity(list, &kernels->entries[i].attraction);
    }
}

static int list_maps(const kz_scenario *scenario, struct kz_quantity_map *maps) {
    listing list = {maps, 0};
    const kz_population *population = &scenario->population;
    if (population->sites.given)
        list_quantity(&list, &population->sites);
    list_quantity(&list, &population->cell_survival);
    list_quantity(&list, &population->establishment);
    for (int i = 0; i < population->stage_count; i++) {
        list_quantity(&list, &population->stages[i].survival);
        list_quantity(&list, &population->stages[i].fecundity);
        list_quantity(&list, &population->stages[i].advance);
        list_kernels(&list, &population->stages[i].movement);
    }
    list_kernels(&list, &scenario->dispersal);
    for (int i = 0; i < scenario->introduction_count; i++) {
        list_quantity(&list, &scenario->introductions[i].amount);
        list_quantity(&list, &scenario->introductions[i].rate);
    }
    for (int i = 0; scenario->management && i < scenario->management->quantity_count; i++)
        list_quantity(&list, scenario->management->quantities[i].quantity);
    for (int i = 0; i < scenario->observation_count; i++)
        if (i == 0 || scenario->observations[i].entry != scenario->observations[i - 1].entry)
            list_quantity(&list, &scenario->observations[i].entry->detect);
    return list.count;
}

size_t kz_quantity_maps_bytes(const kz_scenario *scenario, const kz_shape *shape) {
    return list_maps(scenario, NULL) * kz_padded_cells(shape) * sizeof(float);
}

bool kz_quantity_maps_open(kz_quantity_maps *quantities, const kz_scenario *scenario,
                           const kz_shape *shape, const kz_landscape *landscape, kz_store *store,
                           kz_error *error) {
    *quantities = (kz_quantity_maps){.store = store, .shape = *shape, .landscape = landscape};
    quantities->maps =
        kz_allocate((size_t)list_maps(scenario, NULL), sizeof *quantities->maps, error);
    if (!quantities->maps)
        return false;
    quantities->map_count = list_maps(scenario, quantities->maps);
    for (int i = 0; i < quantities->map_count; i++) {
        quantities->maps[i].map =
            kz_store_take(store, kz_padded_cells(shape) * sizeof(float), error);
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
                            uint64_t edition) {
    for (struct kz_quantity_map *held = quantities->maps;
         held < quantities->maps + quantities->map_count; held++) {
        if (held->quantity != quantity)
            continue;
        if (!held->filled || held->edition != edition) {
            held->edition = edition;
            held->filled = kz_upload_map(
                quantities->store->backend, &quantities->shape, (kz_plane){held->map, KZ_FLOAT32},
                0, fill_rows, &(map_source){quantities->landscape, quantity}, &quantities->error);
            quantities->failed |= !held->filled;
        }
        return held->map;
    }
    quantities->failed = true;
    kz_error_set(&quantities->error, KZ_FAILED, "%s has no map on the back end", quantity->source);
    return NULL;
}

kz_field kz_field_now(kz_quantity_maps *quantities, const kz_quantity *quantity) {
    kz_reading reading = kz_landscape_read(quantities->landscape, quantity);
    bool needs_map = reading.has_map && reading.number != 0;
    return kz_field_of(reading.number,
                       needs_map ? map_now(quantities, quantity, reading.edition) : NULL);
}

bool kz_quantity_maps_are_sound(const kz_quantity_maps *quantities, kz_error *error) {
    if (quantities->failed)
        *error = quantities->error;
    return !quantities->failed;
}
