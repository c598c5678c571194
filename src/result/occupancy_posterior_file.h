/* A forecast's posterior in its result. */
#pragma once

#include "result/occupancy_posterior.h"
#include "result/writer.h"

/* On the grid of the writer's header, at any time before the file is finished. Its arrays are
 * along "sample", which it adds unless the writer's arrays have that axis already. */
bool kz_occupancy_posterior_write(const kz_occupancy_posterior *posterior, kz_writer *writer,
                                  kz_error *error);

/* Reads and checks all but the states, so `colonised` is NULL. Free it also after a failure. */
bool kz_occupancy_posterior_read(kz_occupancy_posterior *posterior, kz_result *result,
                                 kz_error *error);

/* One sample's `state_bytes`, once the rest has been read. */
bool kz_occupancy_posterior_read_state(const kz_result *result, int sample, uint8_t *colonised,
                                       kz_error *error);
