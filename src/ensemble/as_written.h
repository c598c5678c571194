/* Refuses a scenario that cannot mean what it says. Draws and candidate plans are not checked so.
 */
#pragma once

#include "ensemble/variant.h"

/* `priors` are those of the study at hand, and `drawn` is a posterior; either may be NULL. A fault
 * that other values of their keys could remove is not refused. */
bool kz_check_as_written(const kz_scenario *scenario, const kz_world *world,
                         const kz_priors *priors, const kz_variation *drawn, const kz_notes *notes,
                         kz_error *error);

/* A candidate plan, to be written as a scenario that passes: see kz_switch_off_idle_entries. */
kz_scenario *kz_plan_as_it_runs(const kz_scenario *plan, const kz_world *world,
                                const kz_variation *drawn, const kz_notes *notes, kz_error *error);
