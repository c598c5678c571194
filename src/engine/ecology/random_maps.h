/* The draws of a run's random layers. They depend on nothing but the seed, the layer's name, the
 * replicate and the date, so they need no state and plans share them. */
#pragma once

#include "engine/arena.h"
#include "kernels/model/population/random_layer.h"
#include "world/world.h"

typedef struct {
    kz_arena memory;
    kz_shape shape;
    const kz_scenario *scenario;
    const kz_grid *grid;
    int replicate, step;
    struct kz_layer_memory *layers; /* one for each random layer */
} kz_random_maps;

/* A random layer in a quantity, with its mean and standard deviation in the step. */
typedef struct {
    const kz_modifier *modifier;
    kz_field mean, sd;
} kz_random_factor;

/* Back-end memory, beside the maps that they are drawn into. */
size_t kz_random_maps_bytes(const kz_scenario *scenario, const kz_shape *shape);

bool kz_random_maps_open(kz_random_maps *maps, const kz_scenario *scenario, const kz_grid *grid,
                         kz_backend *backend, kz_error *error);
void kz_random_maps_close(kz_random_maps *maps);
void kz_random_maps_seek(kz_random_maps *maps, int replicate, int step);

/* Differs from draw to draw, and from layer to layer. */
uint64_t kz_draw_version(const kz_random_maps *maps, const kz_random_layer *layer);

/* What multiplies the quantity, where the factor has no map and one draw serves all cells. */
double kz_draw_number(const kz_random_maps *maps, kz_random_factor factor);

/* Multiplies a whole map, and cuts it at `most`. */
bool kz_draw_map(kz_random_maps *maps, kz_random_factor factor, kz_rate_maps rate, double most,
                 kz_error *error);

static inline kz_period_rule kz_period_rule_of(const kz_modifier *modifier) {
    return (kz_period_rule){(float)modifier->periods, modifier->rescaling == KZ_AS_EVENT};
}
