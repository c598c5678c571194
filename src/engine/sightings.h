/* What a scenario's observations would have seen of a run. */
#pragma once

#include "engine/run.h"

/* Back-end memory for a padded plane of bytes for each observation, and after those a plane of
 * counts for each that has them. */
size_t kz_sightings_bytes(const kz_scenario *scenario, const kz_shape *shape);

/* An observation's plane of counts in that memory, or NULL. */
uint32_t *kz_sighted_counts(const kz_scenario *scenario, const kz_shape *shape, uint8_t *seen,
                            int observation);

/* Call it at every step from 0. An observation's plane is whole once its step is reached. */
void kz_run_sight(kz_run *run, uint8_t *seen);
