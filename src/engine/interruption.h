/* Ends a run within a step, once its back end's `interrupt` is raised. */
#pragma once

#include "engine/run_internals.h"

bool kz_interrupt_may_lose_state(const kz_run *run);

bool kz_may_begin_step(kz_run *run, kz_error *error);

/* After the propagules' jumps. If they were cut short, it takes the step back where it can. */
bool kz_jumps_are_complete(kz_run *run, kz_error *error);
