/* Which maps of a result speak for all its replicates. */
#pragma once

#include "result/reader.h"

/* The description of a quantile of arrival ends in the first if it is rounded to the nearest
 * snapshot, as in the results of 0.1.0. */
#define KZ_ROUNDED_ARRIVAL "% of replicates arrive, or -1 if fewer do"
#define KZ_EXACT_ARRIVAL "% of replicates have arrived, or -1 if fewer ever do"

/* Where the invasion is: `probability` for an ensemble, or else `abundance`. NULL without maps. */
const kz_result_map *kz_result_state_map(const kz_result *result);

/* When it came: `arrival_median` for an ensemble, or else `arrival`. NULL without maps. */
const kz_result_map *kz_result_arrival_map(const kz_result *result);

/* Whether the map shows one replicate out of several. */
bool kz_is_first_replicate_map(const kz_result_header *header, const kz_result_map *map);

/* A whole map as it is shown, with NaN outside. `arrival_mean` is -1 where fewer than half of the
 * replicates arrive, and a rounded `arrival_median` is moved towards the mean, within its
 * rounding. Other maps are as stored. */
bool kz_result_read_shown(kz_result *result, const kz_result_map *map, int snapshot, float *values,
                          kz_error *error);

/* Whether the map of this name holds steps of arrival. */
bool kz_is_arrival_map(const char *name);

/* Whether it holds probabilities. */
bool kz_is_chance_map(const char *variable);
