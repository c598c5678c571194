/* The scenario's quantities as the passes read them. A map is sent again only when it changes. */
#pragma once

#include "engine/arena.h"
#include "world/layers/landscape.h"

enum { KZ_MAX_REPLICATE_FACTORS = 4 };

typedef struct {
    const kz_quantity *quantity;
    double number;
    const float *map;
} kz_replicate_factor;

typedef struct {
    kz_arena *arena;
    kz_shape shape;
    const kz_landscape *landscape;
    struct kz_quantity_map *maps;
    int map_count;
    kz_replicate_factor factors[KZ_MAX_REPLICATE_FACTORS];
    int factor_count;
    /* A step reads many quantities, so it looks for a failure once, before it queues its passes. */
    bool failed;
    kz_error error;
} kz_quantity_maps;

/* Back-end memory for the maps of all the scenario's quantities but capacity. */
size_t kz_quantity_maps_bytes(const kz_scenario *scenario, const kz_shape *shape);

bool kz_quantity_maps_open(kz_quantity_maps *quantities, const kz_scenario *scenario,
                           const kz_shape *shape, const kz_landscape *landscape, kz_arena *arena,
                           kz_error *error);
void kz_quantity_maps_close(kz_quantity_maps *quantities);

/* Multiplies a quantity by something that differs between replicates, until it is set again. The
 * map, in the back end's memory, is optional, and only for a quantity that has no layer. */
void kz_set_factor(kz_quantity_maps *quantities, const kz_quantity *quantity, double number,
                   const float *map);

/* In the landscape's current step. */
kz_field kz_field_now(kz_quantity_maps *quantities, const kz_quantity *quantity);

bool kz_quantity_maps_are_sound(const kz_quantity_maps *quantities, kz_error *error);
