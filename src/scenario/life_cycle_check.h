/* Stages that nobody can reach, and dispersal that nobody can take. */
#pragma once

#include "scenario/varied.h"

/* Refuses them as kz_refuse_doubtful does. A key that is given or varied counts, also if it is 0.
 */
bool kz_check_life_cycle(const kz_scenario *scenario, const kz_varied *varied,
                         const kz_notes *notes, kz_error *error);
