/* Replicates and trials are both run in rounds. Each rank takes an equal share of a round; between
 * rounds the ranks compare reports, and the work can be saved or stopped. */
#pragma once

#include "base/ranks.h"

/* What a rank tells the others after a round. */
typedef struct {
    int finished;    /* tasks of its share, up to the first that is unfinished */
    int stopped;     /* a stop was asked for */
    int save_failed; /* of a replicate's own checkpoint */
    int workers;     /* runs that it can have under way at once */
    double seconds;
} kz_round_report;

/* All reports as one, the same on every rank. */
typedef struct {
    int finished; /* tasks of the round, up to the first that is unfinished */
    bool stopped, save_failed;
    int fewest_workers, most_workers;
    double seconds; /* of the slowest rank */
} kz_round_summary;

/* How many tasks a rank has, when `left` remain and each rank takes `share` in turn. */
int kz_round_tasks_of(int rank, int share, int left);

/* Every rank calls it. `reports` has room for one from each, and this rank's is filled in. */
kz_round_summary kz_round_sum_up(const kz_ranks *ranks, kz_round_report *reports, int share);

/* The share that would give a round the right length, if `share` took `seconds`. It grows to at
 * most a few times the share that was `planned`. */
double kz_round_next_share(double share, double planned, double seconds);
