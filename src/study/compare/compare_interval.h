/* A result's 90% interval of the new cells among those that a comparison scores. */
#pragma once

#include "ensemble/scoring/skill_table.h"
#include "study/compare/map_source.h"

/* Sets `low` and `high` of the map, which is that snapshot of `forecast`. A result keeps each
 * replicate's count for the whole grid alone, so it leaves them where the replicates differ in
 * cells that are not scored. */
bool kz_interval_from_series(const kz_map_source *forecast, int snapshot, kz_scored_map *map,
                             kz_error *error);
