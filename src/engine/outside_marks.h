/* The cells that are outside, as a plane of counts marks them. */
#pragma once

#include "engine/quantity_maps.h"

/* Back-end memory that this takes, once for all runs. */
size_t kz_outside_marks_bytes(const kz_world *world, const kz_shape *shape);

/* Sets every cell of the plane: the mark outside and in the padding, and 0 inside. */
bool kz_mark_outside(kz_quantity_maps *quantities, kz_plane counts, kz_error *error);
