/* A fitted model's spread in a run: the replicate's sample as a kernel, and as factors on fecundity
 * and establishment. A world without such a model makes all of these do nothing. */
#pragma once

#include "engine/run_internals.h"

/* Back-end memory beside the state's. */
size_t kz_fitted_spread_bytes(const kz_world *world, const kz_shape *shape);

/* The last that a run allocates, since each sample's dispersal replaces the one before. */
bool kz_fitted_spread_open(kz_run *run, kz_error *error);

/* Takes the sample of the run's replicate, with the year effect at 0. */
bool kz_fitted_spread_reset(kz_run *run, kz_error *error);

/* Takes the other's sample and year effect, whatever its replicate is by now. */
bool kz_fitted_spread_copy(kz_run *to, const kz_run *from, kz_error *error);

/* Sets the factors of the run's step. */
bool kz_fitted_spread_prepare(kz_run *run, kz_error *error);

/* In a prepared update: colonises the cells whose hazard is above what the factors can give. */
bool kz_fitted_spread_add_excess(kz_run *run, kz_error *error);
