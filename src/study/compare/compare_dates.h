/* Takes from each result of a comparison the snapshot that belongs with the other map. */
#pragma once

#include "study/compare/compare_request.h"

/* As with observations, a day belongs to the end of the update that holds it. Without a snapshot
 * then, one that is near enough stands for it. -1 if none is. */
int kz_snapshot_for(const kz_result *result, kz_date day);

/* `maps` are open. It also leaves out records that are later than the snapshot. */
bool kz_match_dates(kz_map_source maps[KZ_ROLES], const kz_grid *grid, const kz_notes *notes,
                    kz_error *error);
