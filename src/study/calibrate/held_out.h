/* A calibration's last observations as one survey, and what the rivals forecast of it. */
#pragma once

#include "stats/rivals.h"
#include "world/world.h"

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;

    /* The steps of the fitted observations, after 0 for the start. The last is held out. Where some
     * are of regions, those count that are like the last. */
    int steps[KZ_MAX_OBSERVATIONS + 1], step_count;
    int last; /* one of the observations that are held out */

    int16_t *first;  /* each cell's first place among the steps with a find, or KZ_NEVER */
    uint8_t *scored; /* surveyed at the last step, and not known before */
    uint8_t *found;  /* of those */
    size_t scored_count, found_count;
} kz_held_out;

/* Free it also after a failure. */
bool kz_held_out_find(kz_held_out *self, const kz_scenario *scenario, const kz_world *world,
                      kz_error *error);
void kz_held_out_free(kz_held_out *self);

bool kz_is_held_out(const kz_held_out *self, int observation);

/* Needs three steps. Where the last comes sooner or later than usual, chances are scaled at a
 * constant hazard, and have no interval. */
bool kz_held_out_rivals(const kz_held_out *self, kz_rival_forecast forecasts[KZ_RIVALS],
                        kz_error *error);
