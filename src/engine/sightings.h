/* What a scenario's observations would have seen of a run. */
#pragma once

#include "engine/run_types.h"
#include "kernels/model/core/plane.h"

/* Back-end memory for a padded plane of bytes for each observation, and after those a plane of
 * counts for each that has them. */
size_t kz_sightings_bytes(const kz_scenario *scenario, const kz_shape *shape);

/* An observation's plane of counts in that memory, or NULL. */
uint32_t *kz_sighted_counts(const kz_scenario *scenario, const kz_shape *shape, uint8_t *seen,
                            int observation);

/* Back-end memory for the regions of a run's observations, and sending them. */
size_t kz_region_centres_bytes(const kz_scenario *scenario, const kz_shape *shape);
bool kz_send_region_centres(kz_run *run, kz_error *error);

/* Call it at every step from 0. An observation's plane is whole once its step is reached. */
void kz_run_sight(kz_run *run, uint8_t *seen);

/* A stored state that replaces the population after step 0 knows that step's observations. So the
 * run is sighted just before, and not again in that step; cumulative ones then start afresh. */
void kz_run_sight_before_state(kz_run *run);
