#include "geo/warp_sample.h"

#include "geo/block_position.h"

#include <math.h>
#include <stdlib.h>

/* So many codes are searched one by one. Any more are sorted. */
enum { FEW_CODES = 256 };

static int lower_code_first(const void *first, const void *second) {
    float a = ((const kz_code_area *)first)->code;
    float b = ((const kz_code_area *)second)->code;
    return (a > b) - (a < b);
}

/* Leaves the whole area of each code in the last of its entries. */
static void add_up_codes(kz_code_area *codes, size_t count) {
    qsort(codes, count, sizeof *codes, lower_code_first);
    for (size_t at = 1; at < count; at++)
        if (codes[at].code == codes[at - 1].code)
            codes[at].area += codes[at - 1].area;
}

/* Of few codes that cover the same area, the first from the north-west; of many, the lowest. */
static float mode_around(const kz_sampling *job, kz_cell_point point, double wide, double high) {
    const kz_cells *map = &job->source;
    kz_cover_span across = kz_span_of(point.x - wide, point.x + wide, map->cols);
    kz_cover_span down = kz_span_of(point.y - high, point.y + high, map->rows);
    kz_code_area *codes = job->codes;
    size_t count = 0;
    for (int row = down.first; row <= down.last; row++)
        for (int col = across.first; col <= across.last; col++) {
            float code = map->values[(size_t)row * map->stride + (size_t)col];
            if (isnan(code))
                continue;
            size_t at = count > FEW_CODES ? count - 1 : 0;
            while (at < count && codes[at].code != code)
                at++;
            if (at == count)
                codes[count++] = (kz_code_area){code, 0};
            codes[at].area += kz_span_in(down, row) * kz_span_in(across, col);
        }
    if (count > FEW_CODES)
        add_up_codes(codes, count);
    size_t best = 0;
    for (size_t at = 1; at < count; at++)
        best = codes[at].area > codes[best].area * (1 + KZ_CELL_TOLERANCE) ? at : best;
    return count ? codes[best].code : NAN;
}

static float min_around(const kz_cells *map, kz_cell_point point, double wide, double high) {
    kz_cover_span across = kz_span_of(point.x - wide, point.x + wide, map->cols);
    kz_cover_span down = kz_span_of(point.y - high, point.y + high, map->rows);
    float lowest = NAN;
    for (int row = down.first; row <= down.last; row++)
        for (int col = across.first; col <= across.last; col++)
            lowest = fminf(lowest, map->values[(size_t)row * map->stride + (size_t)col]);
    return lowest;
}

static void fill_from_centres(const kz_sampling *job, kz_raster_window block,
                              const kz_block_axis *x, const kz_block_axis *y) {
    double step = 2.0 / block.cols;
    for (int row = 0; row < block.rows; row++) {
        double down = (2 * row + 1.0) / block.rows - 1;
        kz_parabola east = kz_block_row(x, down);
        kz_parabola south = kz_block_row(y, down);
        float *cells = job->values + (size_t)(block.row + row) * (size_t)job->to->cols + block.col;
        for (int col = 0; col < block.cols; col++) {
            double t = (col + 0.5) * step - 1;
            kz_cell_point centre = {kz_parabola_at(east, t), kz_parabola_at(south, t)};
            if (job->warp == KZ_WARP_NEAREST)
                cells[col] = kz_nearest_to(&job->source, centre);
            else if (job->warp == KZ_WARP_MEAN)
                cells[col] = kz_mean_around(&job->source, centre, x->reach, y->reach);
            else if (job->warp == KZ_WARP_MIN)
                cells[col] = min_around(&job->source, centre, x->reach, y->reach);
            else
                cells[col] = mode_around(job, centre, x->reach, y->reach);
        }
    }
}

/* Neighbours share their corners, so that no count is lost or taken twice. */
static void fill_from_corners(const kz_sampling *job, kz_raster_window block,
                              const kz_block_axis *x, const kz_block_axis *y) {
    for (int row = 0; row < block.rows; row++) {
        double top = 2.0 * row / block.rows - 1;
        double bottom = 2.0 * (row + 1) / block.rows - 1;
        const kz_parabola east[] = {kz_block_row(x, top), kz_block_row(x, bottom)};
        const kz_parabola south[] = {kz_block_row(y, top), kz_block_row(y, bottom)};
        float *cells = job->values + (size_t)(block.row + row) * (size_t)job->to->cols + block.col;
        kz_cell_point corners[4] = {{0}};
        for (int col = 0; col <= block.cols; col++) {
            double t = 2.0 * col / block.cols - 1;
            corners[0] = corners[1];
            corners[3] = corners[2];
            corners[1] = (kz_cell_point){kz_parabola_at(east[0], t), kz_parabola_at(south[0], t)};
            corners[2] = (kz_cell_point){kz_parabola_at(east[1], t), kz_parabola_at(south[1], t)};
            if (col > 0)
                cells[col - 1] = kz_sum_within(&job->source, corners);
        }
    }
}

/* A cell whose points are not all placed, or lie on both sides of the meridian where a map wraps,
 * goes by its centre. */
static void straighten(kz_block_axis *place, double turn, bool keep_corners) {
    double centre = place->at[KZ_BLOCK_NODES / 2];
    for (double *at = place->at; at < place->at + KZ_BLOCK_NODES; at++)
        if (!keep_corners || isnan(*at))
            *at = centre;
        else if (turn > 0)
            *at = centre + remainder(*at - centre, turn);
}

void kz_raster_sample(const kz_sampling *job, kz_raster_window block) {
    kz_block_axis x;
    kz_block_axis y;
    if (!kz_block_locate(job->to, block, job->transform, &job->from, &x, &y))
        return;
    bool lone = block.rows == 1 && block.cols == 1;
    bool sum = job->warp == KZ_WARP_SUM;
    if (lone) {
        straighten(&x, job->from.metres_per_unit == 0 ? 360 / job->from.cell_width : 0, sum);
        straighten(&y, 0, sum);
    }
    if (lone || (kz_block_is_smooth(&x, sum) && kz_block_is_smooth(&y, sum))) {
        (sum ? fill_from_corners : fill_from_centres)(job, block, &x, &y);
        return;
    }
    kz_raster_window other = kz_window_halve(&block);
    kz_raster_sample(job, block);
    kz_raster_sample(job, other);
}
