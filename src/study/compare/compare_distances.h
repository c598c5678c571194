/* How far the truth's occupied cells lie from the nearest that are forecast. */
#pragma once

#include "geo/grid.h"
#include "stats/scores.h"

/* Adds `mean_distance` and `max_distance` to what kz_score gave for the same maps. */
bool kz_score_distances(const kz_grid *grid, const kz_comparison *maps, kz_scores *scores,
                        kz_error *error);
