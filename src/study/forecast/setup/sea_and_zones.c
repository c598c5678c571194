#include "study/forecast/setup/sea_and_zones.h"

#include "io/code_names.h"

#include <stdlib.h>

enum { MOST_STATES = 150, MOST_CELLS_TESTED = 1 << 20 };

static const double SHORE_ERROR = 1000, MOST_SHARE_AT_SEA = 0.25;

bool kz_should_mask_sea(const kz_region *region, const kz_grid *grid, bool *mask, kz_error *error) {
    *mask = false;
    if (!region->on_earth || kz_grid_cell_width(grid) < SHORE_ERROR ||
        !kz_basemap_is_installed(KZ_BASEMAP_LAND))
        return true;
    /* A large cell off the shore holds some land, so the localities are tested in smaller ones. */
    kz_grid fine =
        kz_grid_rescaled(grid, kz_grid_cell_width(grid) / SHORE_ERROR, MOST_CELLS_TESTED);
    size_t count = region->localities.count;
    double *x = kz_localities_project(&region->localities, &region->system, grid->crs, error);
    double at_sea = 1;
    bool ok = x && kz_basemap_share_at_sea(&fine, count, x, x + count, &at_sea, error);
    *mask = at_sea <= MOST_SHARE_AT_SEA;
    free(x);
    return ok;
}

static bool count_regions(kz_basemap_part part, const kz_grid *grid, float *cells, size_t *count,
                          kz_error *error) {
    kz_code_names names = {0};
    bool ok = kz_basemap_burn(part, grid, cells, error) &&
              kz_basemap_names(part, cells, kz_grid_cells(grid), &names, error);
    *count = names.count;
    kz_code_names_free(&names);
    return ok;
}

bool kz_choose_basemap_zones(const kz_region *region, const kz_grid *grid, kz_basemap_part *zones,
                             kz_error *error) {
    *zones = KZ_NO_BASEMAP;
    if (!region->on_earth || !kz_basemap_is_installed(KZ_BASEMAP_STATES))
        return true;
    float *cells = kz_allocate(kz_grid_cells(grid), sizeof *cells, error);
    size_t states = 0;
    size_t countries = 0;
    bool ok = cells && count_regions(KZ_BASEMAP_STATES, grid, cells, &states, error) &&
              (states <= MOST_STATES ||
               count_regions(KZ_BASEMAP_COUNTRIES, grid, cells, &countries, error));
    *zones = countries >= 10 ? KZ_BASEMAP_COUNTRIES
             : states > 1    ? KZ_BASEMAP_STATES
                             : KZ_NO_BASEMAP;
    free(cells);
    return ok;
}
