/* What a chosen grid takes from the basemap, where that is installed. */
#pragma once

#include "study/forecast/setup/region.h"

/* Not for a species of the sea or of lakes, nor for cells finer than the basemap's shores. */
bool kz_should_mask_sea(const kz_region *region, const kz_grid *grid, bool *mask, kz_error *error);

/* States, or countries where those are too many; KZ_NO_BASEMAP where the grid has one or none. */
bool kz_choose_basemap_zones(const kz_region *region, const kz_grid *grid, kz_basemap_part *zones,
                             kz_error *error);
