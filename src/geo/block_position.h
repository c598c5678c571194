/* Where a block of one grid's cells lies among another's. PROJ places nine points of the block, and
 * the rest are interpolated wherever four more confirm the interpolation. */
#pragma once

#include "geo/projection.h"

enum { KZ_BLOCK_NODES = 9, KZ_BLOCK_POINTS = 13 };

/* Where the points lie along one axis of the other grid, and how far a cell reaches each way. */
typedef struct {
    double at[KZ_BLOCK_POINTS];
    double reach;
} kz_block_axis;

/* `transform` leads from `own` to `other`. False if the block is small, and no point has a place
 * there.
 */
bool kz_block_locate(const kz_grid *own, kz_raster_window block, kz_coordinate_transform *transform,
                     const kz_grid *other, kz_block_axis *x, kz_block_axis *y);

/* Whether interpolation is accurate enough for the cells' centres, or for their corners. */
bool kz_block_is_smooth(const kz_block_axis *place, bool corners);

typedef struct {
    double middle, slope, bend;
} kz_parabola;

static inline kz_parabola kz_parabola_through(double before, double middle, double after) {
    return (kz_parabola){middle, (after - before) / 2, (after + before) / 2 - middle};
}

/* `t` runs from -1 to 1 across the block. */
static inline double kz_parabola_at(kz_parabola curve, double t) {
    return curve.middle + t * (curve.slope + t * curve.bend);
}

/* `down` runs from -1 to 1 too. */
kz_parabola kz_block_row(const kz_block_axis *place, double down);
