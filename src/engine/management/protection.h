/* Hosts that treatments protect. For a population that none protects, these do nothing. */
#pragma once

#include "engine/run_internals.h"
#include "kernels/model/management/protect.h"
#include "scenario/management.h"

void kz_want_protection(kz_state *state, const kz_scenario *scenario,
                        const kz_population *population, const kz_world *world);

kz_protected_parts kz_protected_parts_of(const kz_run *run);

/* Which of them is the treatment's, or -1 if it protects each cell as a whole. */
int kz_protected_part(const kz_run *run, const kz_treatment *treatment);

/* The moments of a step at which protected hosts are counted again, so that no gain of occupants
 * hides a loss. Each has its own draws; a treatment adds its place among the step's events. */
enum {
    KZ_BEFORE_DEATHS,
    KZ_BEFORE_MOVERS,
    KZ_BEFORE_RECRUITS,
    KZ_AFTER_RECRUITS,
    KZ_BEFORE_TREATMENT
};

void kz_follow_protection(kz_run *run, uint32_t moment);

/* Gives the pass a habitat in which no propagule establishes on them, and then its own again. */
void kz_apply_protection(kz_run *run);
void kz_lift_protection(kz_run *run);
