/* The chance of freedom: that nobody is left at the end, given that the last k survey steps found
 * nothing. Each replicate is weighed by its chance of finding nothing in them.
 *
 * A replicate that did find something has responded, so it tells nothing of what follows clear
 * surveys. A *clear run* repeats it with no finds from that step on, and serves every k that
 * reaches back to this find and not to the one before. */
#pragma once

#include "result/writer.h"
#include "scenario/management.h"

typedef struct {
    int replicate, step;
    double weight; /* 1 over its chance of being among those that are run */

    /* What it came to. */
    double hazard; /* from that step on */
    bool is_free;
} kz_clear_run;

typedef struct {
    kz_clear_run *runs; /* by replicate, and then by step */
    int count;
    bool are_done;
} kz_clear_runs;

/* From the series of all replicates. There are about twice as many at most. The caller frees the
 * runs. */
bool kz_list_clear_runs(kz_clear_runs *list, kz_writer *writer, const kz_scenario *scenario,
                        kz_error *error);

/* Adds the axis `clear` and its arrays. Until the runs are done, it counts the replicates whose
 * surveys did find nothing, which is as right but less precise. */
bool kz_describe_freedom(const kz_clear_runs *list, kz_writer *writer, const kz_scenario *scenario,
                         int replicates, kz_error *error);
