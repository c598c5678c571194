/* A rough estimate of a job's time, from which `auto` chooses between the CPU and a GPU. Both give
 * the same bytes, so a poor estimate costs only time. */
#pragma once

#include "world/world.h"

typedef struct {
    double runs, steps;  /* the steps are those of one run */
    double core_seconds; /* that one core takes for the cells of one run */
    double tiles;        /* that a step works on, on average */
    double passes;       /* in a step */
} kz_workload;

/* Before the world is loaded, `world` is NULL and the estimate is on the low side. */
kz_workload kz_workload_of(const kz_scenario *scenario, const kz_grid *grid, const kz_world *world,
                           double runs);

/* Of the window statistics of some maps. */
kz_workload kz_workload_of_windows(const kz_grid *grid, int maps);

/* Whether a GPU would finish before that many cores, though it must first start. */
bool kz_gpu_is_quicker(kz_workload work, int cores);
