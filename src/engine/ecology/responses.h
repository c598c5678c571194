/* Rates that follow the counts at the start of an update: curves of density, crowding, and sterile
 * males. Each becomes a map in place of the rate's own. */
#pragma once

#include "engine/run_internals.h"

void kz_want_responses(kz_state *state, const kz_scenario *scenario,
                       const kz_population *population);

/* Changes the rates in the run's pass. The kinds of host must follow their population. */
bool kz_respond_to_counts(kz_run *run, kz_error *error);

/* Whether that leaves the crowd to the life cycle, which reads the same counts anyway. */
bool kz_is_crowd_counted_later(const kz_population *population);
