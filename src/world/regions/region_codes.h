/* The regions that a layer of codes or names has on the grid. */
#pragma once

#include "stats/first_records.h"
#include "world/world.h"

typedef struct {
    const kz_layer_spec *spec;
    const struct kz_code_names *names; /* the layer's */
    double *codes;                     /* rising; a region's number is its place here */
    int count;
} kz_region_codes;

/* Of the cells that are `inside`, from which it takes those that lie in no region. Codes from 0
 * down are often the sea, so they count only `with_all`. The caller frees `codes`. */
bool kz_region_codes_list(kz_region_codes *regions, const kz_scenario *scenario,
                          const kz_world *world, int layer, bool with_all, uint8_t *inside,
                          kz_error *error);

/* KZ_NO_REGION if there is none. */
int32_t kz_region_with_code(const kz_region_codes *regions, double code);
