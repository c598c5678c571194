/* The zones and impacts of a step. Without management, these do nothing. */
#pragma once

#include "engine/management/manager.h"

bool kz_appraise(kz_run *run, kz_error *error);

/* Zeroes what kz_appraise has added in this step. */
void kz_clear_appraisal(kz_run *run);
