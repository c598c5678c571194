/* A product of factors that changes within a step, reduced to one value for each cell. */
#pragma once

#include "scenario/quantity.h"
#include "world/world.h"

typedef struct {
    kz_over_step method;
    kz_period days;
    int shift;      /* of shuffled layers; see timeline.h */
    bool by_month;  /* months weigh the same, whatever their days */
    bool in_season; /* only the months in which its one factor holds */
    bool weighted;
    float month_weights[12]; /* the greatest is 1 */
    /* Here a factor's `over_step` reduces its own layer first, unless it is unset. */
    kz_factor factors[KZ_MAX_FACTORS];
    int factor_count;
    /* If given, the two factors are this layer's temperatures, and the map is its sum. */
    const kz_layer_spec *degree_days;
    bool has_own_thresholds;
} kz_aggregate;

/* One band of a layer. */
kz_aggregate kz_band_aggregate(int layer, int shift, kz_date day);

/* A layer of degree-days. Days that its temperatures lack count as the mean of the others. */
kz_aggregate kz_degree_day_aggregate(const kz_scenario *scenario, const kz_world *world, int layer,
                                     int shift, kz_period days);

/* The same for aggregates that give the same map, and never 0. */
uint64_t kz_aggregate_key(const kz_aggregate *aggregate, const kz_world *world);

/* Whether it may differ between the parameter sets of a study. */
bool kz_aggregate_has_numbers(const kz_aggregate *aggregate);

/* The cells of its map: the coarse ones if all its layers are coarse, and else the grid's. */
const kz_grid *kz_aggregate_grid(const kz_aggregate *aggregate, const kz_world *world);

/* Of one without layers. */
double kz_aggregate_number(const kz_aggregate *aggregate, const kz_world *world);

/* Gives the layer's band of that day, on kz_band_grid: `*buffer`, which it allocates if it is NULL,
 * or a map that is loaded already. NULL on failure. */
typedef const float *kz_band_source(void *self, int layer, int shift, kz_date day, float **buffer,
                                    kz_error *error);

/* A cell without data on any day has none, unless the method is KZ_OVER_ANY. */
bool kz_aggregate_map(const kz_aggregate *aggregate, const kz_world *world, kz_band_source *read,
                      void *source, float *map, kz_error *error);

/* One round of SplitMix64. */
uint64_t kz_hash_number(uint64_t key, double number);
