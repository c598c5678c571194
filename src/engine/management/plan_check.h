/* Surveys and treatments that can never act, and budgets that limit nothing. */
#pragma once

#include "scenario/varied.h"
#include "world/world.h"

/* Refuses them as kz_refuse_doubtful does, unless a varied key could mend them. */
bool kz_check_plan(const kz_scenario *scenario, const kz_world *world, const kz_varied *varied,
                   const kz_notes *notes, kz_error *error);

/* The same scenario with a 0 in each entry that can never act, so that it runs alike and is not
 * refused. `scenario` must outlive it. */
kz_scenario *kz_switch_off_idle_entries(const kz_scenario *scenario, const kz_world *world,
                                        const kz_varied *varied, const kz_notes *notes,
                                        kz_error *error);
