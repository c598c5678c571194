/* The memory that a scenario takes, and whether this machine has it. */
#pragma once

#include "engine/run.h"

typedef struct {
    size_t backend; /* the run: on the GPU, or else on the host */
    size_t world;   /* the layers, on the host */
    size_t output;  /* the series and the maps on their way to the file, on the host */
} kz_footprint;

/* Before the world is loaded, `world` is NULL and this is a lower bound. */
kz_footprint kz_footprint_of(const kz_scenario *scenario, const kz_grid *grid,
                             const kz_world *world, kz_run_options options);

size_t kz_host_bytes_free(void);

/* With the run on `gpu`, or on the CPU if that is NULL. A world that `is_loaded` has its memory. */
bool kz_footprint_fits(kz_footprint needed, bool is_loaded, const kz_scenario *scenario,
                       const kz_grid *grid, kz_backend *gpu, kz_error *error);

/* Whether the back end still has the `bytes` that the scenario's ensemble maps take. */
bool kz_ensemble_fits(const kz_scenario *scenario, size_t bytes, kz_backend *backend,
                      kz_error *error);
