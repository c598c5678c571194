/* One treatment: where it might go, which cells the budget pays for, and what it does there. */
#pragma once

#include "engine/management/manager.h"

bool kz_treat_population(kz_run *run, const kz_event *event, kz_error *error);

/* These two also serve a scenario without management. */
bool kz_treatments_are_due(const kz_run *run);

/* Before rule 1: no propagule establishes in a protected cell. */
void kz_apply_protection(kz_run *run);

/* All but its `where`. */
kz_cover kz_cover_of_path(const kz_treatment *treatment, const kz_grid *grid);
