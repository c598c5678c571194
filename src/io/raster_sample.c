/* Means and nearest values, several times quicker than by GDAL's warper. PROJ places nine points of
 * a block of cells, and the rest are interpolated wherever four more show that to be true. */
#include "io/raster_sample.h"

#include <math.h>

enum { NODES = 9, POINTS = 13, LOST_SIDE = 16 };

/* In the source's cells: how far off a place may be, and an overlap that is mere rounding. */
static const double SLACK = 0.01;
static const double SLIVER = 1e-6;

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
static void find_reach(axis *place, kz_window block) {
    const double *at = place->at;
    double across = fmin(fabs(at[4] - at[3]), fabs(at[5] - at[4])) / block.cols;
    double down = fmin(fabs(at[4] - at[1]), fabs(at[7] - at[4])) / block.rows;
    place->reach = fmax(hypot(across, down), 2 * SLIVER);
}

static bool is_smooth(const axis *place) {
    for (int i = NODES; i < POINTS; i++)
        if (!(fabs(along(row_of(place, DOWN[i]), ACROSS[i]) - place->at[i]) <
              SLACK * fmax(place->reach, 1)))
            return false;
    return true;
}

/* False if no point has a place in the source's CRS. */
static bool locate(const kz_sampling *job, kz_window block, axis *x, axis *y) {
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

static float nearest_to(const kz_sampling *job, double x, double y) {
    x += SLIVER;
    y += SLIVER;
    bool within = x >= 0 && x < job->from.cols && y >= 0 && y < job->from.rows;
    return within ? job->source[(size_t)(int)y * job->stride + (size_t)(int)x] : NAN;
}

/* Both give `b` if `a` is NaN. */
static double lower(double a, double b) {
    return a < b ? a : b;
}

static double higher(double a, double b) {
    return a > b ? a : b;
}

static float mean_around(const kz_sampling *job, double x, double y, double wide, double high) {
    double left = higher(0, x - wide);
    double right = lower(job->from.cols, x + wide);
    double top = higher(0, y - high);
    double bottom = lower(job->from.rows, y + high);
    if (!(right - left > 2 * SLIVER && bottom - top > 2 * SLIVER))
        return NAN;
    int first = (int)(left + SLIVER);
    int last = (int)(right - SLIVER);
    double sum = 0;
    double area = 0;
    for (int row = (int)(top + SLIVER); row <= (int)(bottom - SLIVER); row++) {
        const float *line = job->source + (size_t)row * job->stride;
        double height = lower(bottom, row + 1) - higher(top, row);
        for (int col = first; col <= last; col++)
            if (!isnan(line[col])) {
                double overlap = height * (lower(right, col + 1) - higher(left, col));
                sum += overlap * line[col];
                area += overlap;
            }
    }
    return area > 0 ? (float)(sum / area) : NAN;
}

static void fill_block(const kz_sampling *job, kz_window block, const axis *x, const axis *y) {
    double step = 2.0 / block.cols;
    for (int row = 0; row < block.rows; row++) {
        double down = (2 * row + 1.0) / block.rows - 1;
        parabola east = row_of(x, down);
        parabola south = row_of(y, down);
        float *cells = job->values + (size_t)(block.row + row) * (size_t)job->to->cols + block.col;
        for (int col = 0; col < block.cols; col++) {
            double t = (col + 0.5) * step - 1;
            cells[col] = job->mean
                             ? mean_around(job, along(east, t), along(south, t), x->reach, y->reach)
                             : nearest_to(job, along(east, t), along(south, t));
        }
    }
}

kz_window kz_window_halve(kz_window *window) {
    kz_window other = *window;
    if (window->rows >= window->cols) {
        window->rows /= 2;
        other.row += window->rows;
        other.rows -= window->rows;
    } else {
        window->cols /= 2;
        other.col += window->cols;
        other.cols -= window->cols;
    }
    return other;
}

void kz_raster_sample(const kz_sampling *job, kz_window block) {
    axis x;
    axis y;
    if (!locate(job, block, &x, &y) && block.rows <= LOST_SIDE && block.cols <= LOST_SIDE)
        return;
    bool lone = block.rows == 1 && block.cols == 1;
    for (int i = 0; lone && i < NODES; i++) {
        x.at[i] = x.at[NODES / 2];
        y.at[i] = y.at[NODES / 2];
    }
    if (lone || (is_smooth(&x) && is_smooth(&y))) {
        fill_block(job, block, &x, &y);
        return;
    }
    kz_window other = kz_window_halve(&block);
    kz_raster_sample(job, block);
    kz_raster_sample(job, other);
}
