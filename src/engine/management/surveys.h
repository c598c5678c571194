/* One survey. */
#pragma once

#include "engine/management/manager.h"

bool kz_survey_population(kz_run *run, const kz_event *event, kz_error *error);
