/* One survey, and what a step's surveys come to. */
#pragma once

#include "engine/management/manager.h"

/* Before the first survey of a step. */
void kz_begin_surveys(kz_run *run);

bool kz_survey_population(kz_run *run, const kz_event *event, kz_error *error);

/* At the end of every step, with surveys or without. */
void kz_count_clear_surveys(kz_run *run, bool surveyed);

/* Whether `where` and `detect` are above 0 at any of them, in the landscape's step. */
bool kz_traps_can_find(const kz_survey_spec *survey, const struct kz_trap_sites *traps,
                       const kz_landscape *landscape, const kz_grid *grid);

/* What one visit to each of its traps costs, in the landscape's step. */
double kz_price_of_traps(const kz_survey_spec *survey, const struct kz_trap_sites *traps,
                         const kz_landscape *landscape, const kz_grid *grid);
