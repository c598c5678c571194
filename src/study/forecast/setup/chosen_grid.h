/* Chooses a forecast's grid from its records and its maps. */
#pragma once

#include "scenario/forecast_spec.h"

/* It must not move, since `spec` points into it. */
typedef struct {
    kz_grid_spec spec;
    double bounds[4];
    kz_basemap_part zones; /* whose regions suit its size; KZ_NO_BASEMAP if none do */
} kz_chosen_grid;

/* What the user has settled; all of it may be 0. */
typedef struct {
    double cell_size;
    const double *bounds; /* in longitude and latitude, unless the records have no place on Earth */
} kz_grid_wishes;

/* The scenario's own grid is not looked at, nor anything after `until`. Notes say what was chosen
 * and why, and a warning which records that leaves out. */
bool kz_choose_forecast_grid(kz_chosen_grid *chosen, const kz_scenario *scenario,
                             kz_grid_wishes wishes, const kz_notes *notes, kz_error *error);
