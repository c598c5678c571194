/* What a map holds under one cell of another grid: NaN if it has no data there. These are inline,
 * as they run once for each cell. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* A share of a cell that is mere rounding. */
#define KZ_CELL_TOLERANCE 1e-6

typedef struct {
    const float *values;
    int rows, cols;
    size_t stride; /* from one row to the next */
} kz_cells;

/* In cells, east and south from the map's corner. */
typedef struct {
    double x, y;
} kz_cell_point;

/* A stretch of one axis, and the cells that it overlaps. */
typedef struct {
    double from, to;
    int first, last;
} kz_cover_span;

/* fmin and fmax are calls. These give `b` if either is NaN. */
static inline double kz_lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double kz_greater(double a, double b) {
    return a > b ? a : b;
}

static inline kz_cover_span kz_span_of(double from, double to, int cells) {
    from = kz_greater(0, from);
    to = kz_lesser(cells, to);
    if (!(to - from > 2 * KZ_CELL_TOLERANCE))
        return (kz_cover_span){.last = -1};
    return (kz_cover_span){from, to, (int)(from + KZ_CELL_TOLERANCE),
                           (int)(to - KZ_CELL_TOLERANCE)};
}

static inline double kz_span_in(kz_cover_span span, int cell) {
    return kz_lesser(span.to, cell + 1) - kz_greater(span.from, cell);
}

static inline float kz_nearest_to(const kz_cells *map, kz_cell_point point) {
    double x = point.x + KZ_CELL_TOLERANCE;
    double y = point.y + KZ_CELL_TOLERANCE;
    bool within = x >= 0 && x < map->cols && y >= 0 && y < map->rows;
    return within ? map->values[(size_t)(int)y * map->stride + (size_t)(int)x] : NAN;
}

/* By area, over the box that reaches so far each way. */
static inline float kz_mean_around(const kz_cells *map, kz_cell_point point, double wide,
                                   double high) {
    kz_cover_span across = kz_span_of(point.x - wide, point.x + wide, map->cols);
    kz_cover_span down = kz_span_of(point.y - high, point.y + high, map->rows);
    double sum = 0;
    double area = 0;
    for (int row = down.first; row <= down.last; row++) {
        const float *line = map->values + (size_t)row * map->stride;
        double height = kz_span_in(down, row);
        for (int col = across.first; col <= across.last; col++)
            if (!isnan(line[col])) {
                double overlap = height * kz_span_in(across, col);
                sum += overlap * line[col];
                area += overlap;
            }
    }
    return area > 0 ? (float)(sum / area) : NAN;
}

/* The part of a polygon's side that lies in one row. `rise` is negative if it runs north. */
typedef struct {
    double west, east, rise;
} kz_side;

static inline kz_side kz_side_in(kz_cell_point a, kz_cell_point b, int row) {
    double from = kz_lesser(kz_greater(a.y, row), row + 1);
    double to = kz_lesser(kz_greater(b.y, row), row + 1);
    if (from == to)
        return (kz_side){0};
    double slope = (b.x - a.x) / (b.y - a.y);
    from -= a.y;
    to -= a.y;
    return (kz_side){a.x + kz_lesser(slope * from, slope * to),
                     a.x + kz_greater(slope * from, slope * to), to - from};
}

/* The area of a cell that lies west of the side, signed as it rises. */
static inline double kz_area_before(kz_side side, int col) {
    double west = side.west - col;
    double east = side.east - col;
    if (east <= 0 || west >= 1)
        return east <= 0 ? 0 : side.rise;
    double from = kz_greater(west, 0);
    double to = kz_lesser(east, 1);
    if (east == west)
        return side.rise * from;
    return side.rise * ((to - from) * (to + from) / 2 + (east - to)) / (east - west);
}

/* Each cell counts by the exact share of it that lies within the corners. */
static inline float kz_sum_within(const kz_cells *map, const kz_cell_point corners[4]) {
    const kz_cell_point *c = corners;
    double area =
        fabs((c[2].x - c[0].x) * (c[3].y - c[1].y) - (c[3].x - c[1].x) * (c[2].y - c[0].y)) / 2;
    if (!(area > 0))
        return NAN;
    double tolerance = KZ_CELL_TOLERANCE * kz_lesser(area, 1);
    kz_cover_span down =
        kz_span_of(kz_lesser(kz_lesser(c[0].y, c[1].y), kz_lesser(c[2].y, c[3].y)),
                   kz_greater(kz_greater(c[0].y, c[1].y), kz_greater(c[2].y, c[3].y)), map->rows);
    double sum = 0;
    bool any = false;
    for (int row = down.first; row <= down.last; row++) {
        kz_side sides[4];
        int count = 0;
        double west = INFINITY;
        double east = -INFINITY;
        for (int i = 0; i < 4; i++) {
            sides[count] = kz_side_in(c[i], c[(i + 1) % 4], row);
            if (sides[count].rise == 0)
                continue;
            west = kz_lesser(west, sides[count].west);
            east = kz_greater(east, sides[count++].east);
        }
        kz_cover_span across = kz_span_of(west, east, map->cols);
        const float *line = map->values + (size_t)row * map->stride;
        for (int col = across.first; col <= across.last; col++) {
            double share = 0;
            for (int i = 0; i < count; i++)
                share += kz_area_before(sides[i], col);
            if (fabs(share) > tolerance && !isnan(line[col])) {
                sum += fabs(share) * line[col];
                any = true;
            }
        }
    }
    return any ? (float)sum : NAN;
}
