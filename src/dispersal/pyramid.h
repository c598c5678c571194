/* Lays out the table of attraction that kernels/model/dispersal/jump_pyramid.h describes. */
#pragma once

#include "base/error.h"
#include "geo/grid.h"
#include "kernels/model/dispersal/jump_table.h"

/* What an entry's stencil leaves of its kernel. All is 0 if it has none. */
typedef struct {
    double share;
    double radius;  /* of a radial kernel, in metres */
    size_t chances; /* of a matrix: where the kernel's table has them */
} kz_far_part;

/* Makes the host's part of the jump's places table, once its kernel's table is whole. */
bool kz_pyramid_make(kz_jump_kernel *jump, const kz_grid *grid, bool wrap, kz_far_part far,
                     kz_error *error);

/* How many numbers one of a jump's lookups has on the back end, where the sums are made. */
size_t kz_lookup_room(const kz_jump_kernel *jump, int lookup);
