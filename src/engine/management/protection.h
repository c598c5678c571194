/* Hosts that treatments protect. For a population that none protects, these do nothing. */
#pragma once

#include "engine/run_internals.h"
#include "scenario/management.h"

void kz_want_protection(kz_state *state, const kz_scenario *scenario,
                        const kz_population *population, const kz_world *world);

/* The treatment's maps in that population, or NULL if it protects each cell as a whole. */
uint32_t *kz_protected_part(const kz_run *run, const kz_treatment *treatment);

/* Gives the pass a habitat in which no propagule establishes on them, and then its own again. */
void kz_apply_protection(kz_run *run);
void kz_lift_protection(kz_run *run);
