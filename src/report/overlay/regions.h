/* Adds the boundaries and names of regions to an overlay. */
#pragma once

#include "report/overlay/overlay.h"
#include "scenario/scenario.h"

/* The zones of the scenario and then its forecast's regions, from 0; false after the last. Those of
 * the basemap are passed over, as it draws them better. */
typedef struct {
    const char *name;
    int layer;
    bool by_code;
} kz_drawn_zone;

bool kz_next_drawn_zone(const kz_scenario *scenario, int *next, kz_drawn_zone *zone);

/* `values` are its layer's, and `names` may be NULL. */
bool kz_overlay_add_zone(kz_overlay *overlay, const kz_drawn_zone *zone, const float *values,
                         const kz_code_names *names, kz_error *error);

/* The basemap's states or countries, unless zones have given names. */
void kz_overlay_name_regions(kz_overlay *overlay);
