/* Rule 8: a step's introductions, surveys and treatments, in the order of their dates. */
#pragma once

#include "engine/run_internals.h"

/* It also serves a scenario without management. */
bool kz_intervene(kz_run *run, kz_error *error);
