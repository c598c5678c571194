/* GDAL's warper takes ten to thirty times as long as this. PROJ places nine points of a block of
 * cells, and the rest are interpolated wherever four more show that to be true. */
#include "io/raster_sample.h"

#include <math.h>

enum { NODES = 9, POINTS = 13, LOST_SIDE = 16 };

/* How far off a place may be, in the wider of the two grids' cells. */
static const double SLACK = 0.01;

/* From -1 to 1 across a block. The checks lie where a parabola misses most. */
static const double ACROSS[POINTS] = {-1, 0, 1, -1, 0, 1, -1, 0, 1, -0.58, 0.58, -0.58, 0.58};
static const double DOWN[POINTS] = {-1, -1, -1, 0, 0, 0, 1, 1, 1, -0.58, -0.58, 0.58, 0.58};

/* Where a block's points lie along one axis of the source, and how far a cell reaches each way. */
typedef struct {
    double at[POINTS];
    double reach;
} axis;

typedef struct {
    double middle, slope, bend;
} parabola;

static parabola through(double before, double middle, double after) {
    return (parabola){middle, (after - before) / 2, (after + before) / 2 - middle};
}

static double along(parabola curve, double t) {
    return curve.middle + t * (curve.slope + t * curve.bend);
}

static parabola row_of(const axis *place, double down) {
    double nodes[3];
    for (int i = 0; i < 3; i++)
        nodes[i] = along(through(place->at[i], place->at[3 + i], place->at[6 + i]), down);
    return through(nodes[0], nodes[1], nodes[2]);
}

/* A turned cell counts as the upright box with the same spread. The shorter of two steps is taken,
 * as the other may cross the seam of a map. */
static void find_reach(axis *place, kz_raster_window block) {
    const double *at = place->at;
    double across = fmin(fabs(at[4] - at[3]), fabs(at[5] - at[4])) / block.cols;
    double down = fmin(fabs(at[4] - at[1]), fabs(at[7] - at[4])) / block.rows;
    place->reach = fmax(hypot(across, down), 2 * KZ_SLIVER);
}

static bool is_smooth(const axis *place, kz_warp warp) {
    /* What falls between two blocks is lost from a sum. */
    double slack = warp == KZ_WARP_SUM ? SLACK / 10 * place->reach : SLACK * fmax(place->reach, 1);
    for (int i = NODES; i < POINTS; i++)
        if (!(fabs(along(row_of(place, DOWN[i]), ACROSS[i]) - place->at[i]) < slack))
            return false;
    return true;
}

/* False if no point has a place in the source's CRS. */
static bool locate(const kz_sampling *job, kz_raster_window block, axis *x, axis *y) {
    const kz_grid *from = &job->from;
    const kz_grid *to = job->to;
    for (int i = 0; i < POINTS; i++) {
        x->at[i] = to->west + (block.col + block.cols * (ACROSS[i] + 1) / 2) * to->cell_width;
        y->at[i] = to->north - (block.row + block.rows * (DOWN[i] + 1) / 2) * to->cell_height;
    }
    kz_way_follow(job->way, POINTS, x->at, y->at);
    double middle = from->west + from->cols * from->cell_width / 2;
    bool any = false;
    for (int i = 0; i < POINTS; i++) {
        if (from->metres_per_unit == 0)
            x->at[i] = middle + remainder(x->at[i] - middle, 360);
        x->at[i] = (x->at[i] - from->west) / from->cell_width;
        y->at[i] = (from->north - y->at[i]) / from->cell_height;
        any |= !isnan(x->at[i]);
    }
    find_reach(x, block);
    find_reach(y, block);
    return any;
}

static void fill_from_centres(const kz_sampling *job, kz_raster_window block, const axis *x,
                              const axis *y) {
    double step = 2.0 / block.cols;
    for (int row = 0; row < block.rows; row++) {
        double down = (2 * row + 1.0) / block.rows - 1;
        parabola east = row_of(x, down);
        parabola south = row_of(y, down);
        float *cells = job->values + (size_t)(block.row + row) * (size_t)job->to->cols + block.col;
        for (int col = 0; col < block.cols; col++) {
            double t = (col + 0.5) * step - 1;
            kz_spot centre = {along(east, t), along(south, t)};
            if (job->warp == KZ_WARP_NEAREST)
                cells[col] = kz_nearest_to(&job->source, centre);
            else if (job->warp == KZ_WARP_MEAN)
                cells[col] = kz_mean_around(&job->source, centre, x->reach, y->reach);
            else
                cells[col] = kz_mode_around(&job->source, centre, x->reach, y->reach);
        }
    }
}

/* Neighbours share their corners, so that no count is lost or taken twice. */
static void fill_from_corners(const kz_sampling *job, kz_raster_window block, const axis *x,
                              const axis *y) {
    for (int row = 0; row < block.rows; row++) {
        double top = 2.0 * row / block.rows - 1;
        double bottom = 2.0 * (row + 1) / block.rows - 1;
        const parabola east[] = {row_of(x, top), row_of(x, bottom)};
        const parabola south[] = {row_of(y, top), row_of(y, bottom)};
        float *cells = job->values + (size_t)(block.row + row) * (size_t)job->to->cols + block.col;
        kz_spot corners[4] = {{0}};
        for (int col = 0; col <= block.cols; col++) {
            double t = 2.0 * col / block.cols - 1;
            corners[0] = corners[1];
            corners[3] = corners[2];
            corners[1] = (kz_spot){along(east[0], t), along(south[0], t)};
            corners[2] = (kz_spot){along(east[1], t), along(south[1], t)};
            if (col > 0)
                cells[col - 1] = kz_sum_within(&job->source, corners);
        }
    }
}

/* A cell whose points are not all placed, or lie on both sides of a seam, goes by its centre. */
static void straighten(axis *place, double turn, bool keep_corners) {
    double centre = place->at[NODES / 2];
    for (double *at = place->at; at < place->at + NODES; at++)
        if (!keep_corners || isnan(*at))
            *at = centre;
        else if (turn > 0)
            *at = centre + remainder(*at - centre, turn);
}

void kz_raster_sample(const kz_sampling *job, kz_raster_window block) {
    axis x;
    axis y;
    if (!locate(job, block, &x, &y) && block.rows <= LOST_SIDE && block.cols <= LOST_SIDE)
        return;
    bool lone = block.rows == 1 && block.cols == 1;
    bool sum = job->warp == KZ_WARP_SUM;
    if (lone) {
        straighten(&x, job->from.metres_per_unit == 0 ? 360 / job->from.cell_width : 0, sum);
        straighten(&y, 0, sum);
    }
    if (lone || (is_smooth(&x, job->warp) && is_smooth(&y, job->warp))) {
        (sum ? fill_from_corners : fill_from_centres)(job, block, &x, &y);
        return;
    }
    kz_raster_window other = kz_window_halve(&block);
    kz_raster_sample(job, block);
    kz_raster_sample(job, other);
}
