/* A population on several kinds of host. Each kind has a run of its own. The top-level run holds
 * the sums of their counts, and disperses the propagules of them all. */
#pragma once

#include "engine/run_internals.h"

void kz_want_host_kinds(kz_state *state, const kz_population *population);

/* These three do nothing for a population without kinds of host. The first gives the kinds their
 * sites, once they have their capacities. The others bring the sums up to date. */
void kz_share_sites(kz_run *run);
void kz_sum_host_kinds(kz_run *run);
void kz_sum_living_hosts(kz_run *run);

/* The cell survival that the parts of any population are to draw now, and not again in this step.
 * For kinds of host it is 0 or 1, so that they have one fate. */
kz_field kz_take_cell_survival(kz_run *run);

/* Gives the map of the output of all kinds, which without dispersal is that of the pressure. */
const float *kz_produce_on_host_kinds(kz_run *run);

/* After dispersal, the kinds' updates go between the first and the last of these. The second
 * follows each kind's. */
void kz_begin_host_kinds(kz_run *run);
void kz_land_jumps_on(kz_run *kind);
void kz_finish_host_kinds(kz_run *run);
