/* What a quantity comes to in one step, with the seasons and the dates that the step spans. */
#pragma once

#include "scenario/uses.h"
#include "world/layers/aggregate.h"

/* The maps that a step needs. Zero is the empty list; free `entries`. */
typedef struct {
    struct kz_wanted_map {
        uint64_t key;
        kz_aggregate aggregate;
    } * entries;
    int count, room;
} kz_wanted_maps;

typedef struct {
    kz_product product;
    uint64_t keys[KZ_MAX_FACTORS]; /* of each term's map; 0 for a layer that never changes */
    uint64_t coarse_terms;         /* a bit for each term whose map is coarse */
    bool has_numbers;              /* of the scenario, within a term's map */
    /* What `over_step` should have decided: a layer, or KZ_NO_LAYER. The mean stands in. */
    int undecided_layer;
    bool undecided_season;
} kz_step_product;

/* False if kz_quantity_in_month gives it in every step. */
bool kz_changes_within_months(const kz_quantity *quantity, const kz_scenario *scenario,
                              const kz_world *world);

/* Whether it is a rate of arrivals that only a part of its first step has. */
bool kz_begins_within_step(kz_use use, const kz_scenario *scenario);

/* Whether a layer of its fecundity has several dates in a step. */
bool kz_has_dated_fecundity(const kz_population *population, const kz_world *world);

/* The fecundities of its stages together, but for their layers. January is 1. */
double kz_season_of_fecundity(const kz_population *population, int month);

/* Adds the maps of its terms to `wanted`. `shift` is that of shuffled layers: see timeline.h. */
bool kz_step_product_of(kz_use use, const kz_scenario *scenario, const kz_world *world, int step,
                        int shift, kz_step_product *result, kz_wanted_maps *wanted,
                        kz_error *error);
