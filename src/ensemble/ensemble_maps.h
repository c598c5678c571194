/* Turns an ensemble's sums into the maps of a result. */
#pragma once

#include "engine/ensemble.h"
#include "result/writer.h"

/* The writer must hold all of the scenario's snapshots, and the sums `replicates` replicates. */
bool kz_write_ensemble_maps(kz_writer *writer, kz_ensemble *ensemble, const kz_scenario *scenario,
                            int replicates, kz_error *error);
