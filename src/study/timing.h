/* Timers for the benchmarks. Each waits for the back end, and gives seconds. */
#pragma once

#include "ensemble/runner.h"

/* The median over the steps from `first` to the scenario's last, each with its series fetched. The
 * run must be at step 0, and is left at the last step. */
bool kz_time_steps(const kz_scenario *scenario, kz_run *run, int first, double *seconds,
                   kz_error *error);

/* Every step of every replicate, as `kudzu run` takes them. */
bool kz_time_simulation(kz_ensemble_runner *runner, double *seconds, kz_error *error);

/* The median time for both window maps of the run's current abundance. `bytes_in_use` is the back
 * end's, with the maps. */
bool kz_time_window(kz_run *run, const kz_shape *shape, kz_backend *backend, int window,
                    double *seconds, size_t *bytes_in_use, kz_error *error);

/* Bytes read plus bytes written in a second of copying, far past any cache. */
bool kz_copy_bandwidth(kz_backend *backend, double *bandwidth, kz_error *error);
