/* The zones that a forecast ranks: the scenario's, or else the regions of its records. */
#pragma once

#include "study/forecast/input/history_load.h"

typedef struct {
    int32_t *cells;       /* each one's zone, or KZ_NO_REGION; NULL without zones */
    char **keys, **names; /* as a result's `zone` and `zone_name` */
    int count;
} kz_forecast_zones;

/* A cell has one zone, so an entry of `zones` that overlaps an earlier one is left out, with a
 * warning. Free them also after a failure. */
bool kz_forecast_zones_find(kz_forecast_zones *zones, const kz_scenario *scenario,
                            const kz_world *world, const kz_loaded_history *loaded,
                            const kz_notes *notes, kz_error *error);
void kz_forecast_zones_free(kz_forecast_zones *zones);
