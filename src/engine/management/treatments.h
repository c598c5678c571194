/* One treatment: where it might go, which cells the budget pays for, and what it does there. */
#pragma once

#include "engine/management/manager.h"

bool kz_treat_population(kz_run *run, const kz_event *event, kz_error *error);

/* It also serves a scenario without management. */
bool kz_treatments_are_due(const kz_run *run);

/* All but its `where`. */
kz_cover kz_cover_of_path(const kz_treatment *treatment, const kz_grid *grid);
