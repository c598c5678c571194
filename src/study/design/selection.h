/* Chooses the sites with the greatest gain. */
#pragma once

#include "study/design/objective.h"

/* Gives only sites that gain something, each before those that add less for their cost. `is_best`
 * says that no other choice gains more. With a stop they may be too few. */
bool kz_select_sites(kz_sites *sites, bool *is_best, kz_objective *objective, kz_stop stop,
                     kz_error *error);
