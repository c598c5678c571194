#include "geo/block_position.h"

#include "geo/warp_cover.h"

enum { LOST_SIDE = 16 };

/* How far off a place may be, in the wider of the two grids' cells. */
static const double SLACK = 0.01;

/* From -1 to 1 across a block. The checks lie where a parabola misses most. */
static const double ACROSS[KZ_BLOCK_POINTS] = {-1, 0, 1,     -1,   0,     1,   -1,
                                               0,  1, -0.58, 0.58, -0.58, 0.58};
static const double DOWN[KZ_BLOCK_POINTS] = {-1, -1, -1,    0,     0,    0,   1,
                                             1,  1,  -0.58, -0.58, 0.58, 0.58};

kz_parabola kz_block_row(const kz_block_axis *place, double down) {
    double nodes[3];
    for (int i = 0; i < 3; i++)
        nodes[i] = kz_parabola_at(
            kz_parabola_through(place->at[i], place->at[3 + i], place->at[6 + i]), down);
    return kz_parabola_through(nodes[0], nodes[1], nodes[2]);
}

/* A rotated cell counts as the upright box with the same spread. The shorter of two steps is taken,
 * as the other may cross the meridian where a map wraps. */
static void find_reach(kz_block_axis *place, kz_raster_window block) {
    const double *at = place->at;
    double across = fmin(fabs(at[4] - at[3]), fabs(at[5] - at[4])) / block.cols;
    double down = fmin(fabs(at[4] - at[1]), fabs(at[7] - at[4])) / block.rows;
    place->reach = fmax(hypot(across, down), 2 * KZ_CELL_TOLERANCE);
}

bool kz_block_is_smooth(const kz_block_axis *place, bool corners) {
    /* What falls between two blocks is lost from a sum. */
    double slack = corners ? SLACK / 10 * place->reach : SLACK * fmax(place->reach, 1);
    for (int i = KZ_BLOCK_NODES; i < KZ_BLOCK_POINTS; i++)
        if (!(fabs(kz_parabola_at(kz_block_row(place, DOWN[i]), ACROSS[i]) - place->at[i]) < slack))
            return false;
    return true;
}

bool kz_block_locate(const kz_grid *own, kz_raster_window block, kz_coordinate_transform *transform,
                     const kz_grid *other, kz_block_axis *x, kz_block_axis *y) {
    for (int i = 0; i < KZ_BLOCK_POINTS; i++) {
        x->at[i] = own->west + (block.col + block.cols * (ACROSS[i] + 1) / 2) * own->cell_width;
        y->at[i] = own->north - (block.row + block.rows * (DOWN[i] + 1) / 2) * own->cell_height;
    }
    kz_coordinate_transform_apply(transform, KZ_BLOCK_POINTS, x->at, y->at);
    double middle = other->west + other->cols * other->cell_width / 2;
    bool any = false;
    for (int i = 0; i < KZ_BLOCK_POINTS; i++) {
        if (other->metres_per_unit == 0)
            x->at[i] = middle + remainder(x->at[i] - middle, 360);
        x->at[i] = (x->at[i] - other->west) / other->cell_width;
        y->at[i] = (other->north - y->at[i]) / other->cell_height;
        any |= !isnan(x->at[i]);
    }
    find_reach(x, block);
    find_reach(y, block);
    return any || block.rows > LOST_SIDE || block.cols > LOST_SIDE;
}
