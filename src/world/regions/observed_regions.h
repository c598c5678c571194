/* Observations by region. The cell nearest to a region's middle, its centre, stands for it. */
#pragma once

#include "world/world.h"

/* Whether the entry's table gives regions in place of coordinates. */
bool kz_lists_regions(const kz_observation_entry *entry);

/* Gives each cell its region's centre, or KZ_NO_CENTRE. If the entry lists regions, it also reads
 * `records` by `spec`, and places each at that centre. */
#define KZ_NO_CENTRE UINT32_MAX
bool kz_find_region_centres(const kz_scenario *scenario, const kz_world *world,
                            const kz_observation_entry *entry, const kz_records_spec *spec,
                            kz_records *records, uint32_t *centres, const kz_notes *notes,
                            kz_error *error);
