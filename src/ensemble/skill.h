/* Scores a run against its observations, beside two rivals. */
#pragma once

#include "engine/ensemble.h"
#include "result/writer.h"

/* The axis `observation`, and the step and use of each. */
void kz_describe_observations(kz_arrays *arrays, const kz_scenario *scenario, const int *indices,
                              int count);

/* From the sums of that many replicates. With maps, it also writes what was observed and what was
 * predicted. */
bool kz_write_skill(kz_writer *writer, const kz_ensemble *ensemble, const kz_scenario *scenario,
                    const kz_world *world, int replicates, kz_error *error);
