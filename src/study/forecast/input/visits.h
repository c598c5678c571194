/* Whether a history's rows are visits, and what follows for its effort. */
#pragma once

#include "study/forecast/input/loading.h"

bool kz_rows_are_visits(const kz_loading *self);

/* For surveys: the history's `visits`. */
bool kz_visits_count(kz_loading *self);

/* For presence-only points: its `repeat_records`, once it has its first records. */
bool kz_repeats_count(kz_loading *self);
