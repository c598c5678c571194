/* The scenario's quantities as the passes read them. A map is made only when it changes, and once
 * for all the quantities and runs that have it in common. */
#pragma once

#include "engine/arena.h"
#include "engine/ecology/random_maps.h"
#include "engine/map_source.h"

enum { KZ_MAX_REPLICATE_FACTORS = 4 };

typedef struct {
    const kz_quantity *quantity;
    double number;
    const float *map;
} kz_replicate_factor;

typedef struct {
    kz_arena *arena; /* the run's */
    kz_shape shape;
    const kz_scenario *scenario;
    const kz_world *world;
    const kz_landscape *landscape;
    struct kz_quantity_map *maps;
    int map_count;
    kz_random_maps random; /* its memory also has the maps that modifiers fill */
    kz_replicate_factor factors[KZ_MAX_REPLICATE_FACTORS];
    int factor_count;
    /* A step reads many quantities, so it looks for a failure once, before it queues its passes. */
    bool failed;
    kz_error error;

    /* These last from trial to trial. */
    kz_shared_maps *shared;
    struct kz_own_map *own; /* a list of the maps that this run has to itself */
} kz_quantity_maps;

/* The most back-end memory that one run's quantities need, shared or not. `world` may be NULL. */
size_t kz_quantity_maps_bytes(const kz_scenario *scenario, const kz_world *world,
                              const kz_shape *shape);

/* `quantities` is zero, or still open for the run's last trial, whose maps it then keeps. The world
 * of that trial must last until this returns. */
bool kz_quantity_maps_open(kz_quantity_maps *quantities, const kz_scenario *scenario,
                           const kz_world *world, const kz_landscape *landscape, kz_arena *arena,
                           kz_error *error);
void kz_quantity_maps_close(kz_quantity_maps *quantities);

/* Multiplies a quantity by something that differs between replicates, until it is set again. The
 * map, in the back end's memory, is optional, and only for a quantity that has no layer. */
void kz_set_factor(kz_quantity_maps *quantities, const kz_quantity *quantity, double number,
                   const float *map);

/* kz_landscape_read, with those factors and the draws of its random layers. */
kz_quantity_in_step kz_reading_now(const kz_quantity_maps *quantities, const kz_quantity *quantity);

/* In the landscape's current step. The map is good for as long as its map_version holds, and must
 * not be written to. */
kz_field kz_field_now(kz_quantity_maps *quantities, const kz_quantity *quantity);

/* The same for a rate that matters only where someone lives or arrives. Its map may be right only
 * in the tiles that kz_fill_rates is given from now on, and elsewhere hold an earlier date. */
kz_field kz_rate_now(kz_quantity_maps *quantities, const kz_quantity *quantity);
void kz_fill_rates(kz_quantity_maps *quantities, kz_wanted_tiles tiles);

/* The capacity in whole individuals, as kz_landscape_capacity gives it, and its map if it has one.
 */
kz_quantity_in_step kz_capacity_now(kz_quantity_maps *quantities, const kz_population *population,
                                    kz_plane *map);

/* A map for the caller to fill, for a quantity with a curve of density. NULL on failure. */
float *kz_response_map(kz_quantity_maps *quantities, const kz_quantity *quantity);

bool kz_quantity_maps_are_sound(const kz_quantity_maps *quantities, kz_error *error);
