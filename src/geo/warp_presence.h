/* Warps presences, the values above 0, so that patches keep their area and no sighting is lost. */
#pragma once

#include "geo/warp_scatter.h"

#include <stdint.h>

/* How the file's presences lie in a cell of the grid. It starts as zeros. */
typedef struct {
    uint16_t share;       /* of the cell, in ten-thousandths */
    bool centre : 1;      /* of a presence is in it */
    bool certain : 1;     /* they cover most of it, or one there has no other beside it */
    bool has_absence : 1; /* without its presences it would be 0, and not a gap */
} kz_presence_cover;

/* Fills the target's part of the grid's `values` and `cover`. Any overlap makes a presence. */
bool kz_presences_scatter(const kz_scattering *maps, float *values, kz_presence_cover *cover,
                          kz_error *error);

/* Takes away those at the edges of patches that would enlarge them. */
void kz_presences_choose(const kz_grid *grid, kz_presence_cover *cover, float *values);
