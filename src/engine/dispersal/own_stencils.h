/* The entries of dispersal that have a stencil of their own. A pass for each leaves its propagule
 * pressure in the map KZ_STATE_PRESSURE, which the update adds to the plain stencil's. */
#pragma once

#include "engine/run_internals.h"

/* Runs those passes, and tells the update what the map holds. After FFT dispersal it already holds
 * the plain entries' pressure, and the update needs no stencil; or else that of the one entry with
 * permeability that it has carried. */
bool kz_gather_own_stencils(kz_run *run, bool after_fft, kz_update *update, kz_error *error);
