/* Tabulates a radial kernel's density, which jump_density.h reads. */
#pragma once

#include "dispersal/radial.h"

/* Adds the near offsets and the rings beyond them, as far as attraction must look on this map. The
 * rings begin by `furthest` metres, unless that is next to the start. */
bool kz_rings_add(const kz_radial *radial, const kz_grid *grid, bool wrap, double furthest,
                  kz_jump_kernel *jump, kz_error *error);
