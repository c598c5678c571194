#include "geo/polylines.h"

#include <math.h>
#include <stdlib.h>

kz_position kz_position_of(const kz_grid *grid, double x, double y) {
    return (kz_position){(x - grid->west) / grid->cell_width,
                         (grid->north - y) / grid->cell_height};
}

/* Narrows the span of a segment's parameter to where one coordinate lies from 0 to `most`. */
static bool narrow(double from, double to, double most, double span[2]) {
    if (from == to)
        return from >= 0 && from <= most;
    double at_zero = from / (from - to);
    double at_most = (from - most) / (from - to);
    span[0] = fmax(span[0], fmin(at_zero, at_most));
    span[1] = fmin(span[1], fmax(at_zero, at_most));
    return span[0] < span[1];
}

static kz_position along(kz_position from, kz_position to, double share) {
    return share == 1
               ? to
               : (kz_position){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

static bool make_room(kz_polylines *lines, kz_error *error) {
    if (kz_polylines_points(lines) + 2 > lines->point_room) {
        size_t room = 2 * lines->point_room + 256;
        kz_position *points = realloc(lines->points, room * sizeof *points);
        if (!points)
            return kz_fail(error, "out of memory for lines of %zu points", room);
        lines->points = points;
        lines->point_room = room;
    }
    if (lines->count + 2 > lines->line_room) {
        size_t room = 2 * lines->line_room + 64;
        size_t *starts = realloc(lines->starts, room * sizeof *starts);
        if (!starts)
            return kz_fail(error, "out of memory for %zu lines", room);
        starts[0] = 0;
        lines->starts = starts;
        lines->line_room = room;
    }
    return true;
}

bool kz_polylines_add(kz_polylines *lines, const kz_grid *grid, kz_position from, kz_position to,
                      kz_error *error) {
    double span[2] = {0, 1};
    if (!isfinite(from.x + from.y + to.x + to.y) || !narrow(from.x, to.x, grid->cols, span) ||
        !narrow(from.y, to.y, grid->rows, span))
        return true;
    if (!make_room(lines, error))
        return false;
    size_t end = kz_polylines_points(lines);
    kz_position first = along(from, to, span[0]);
    if (!end || lines->points[end - 1].x != first.x || lines->points[end - 1].y != first.y) {
        lines->points[end++] = first;
        lines->count++;
    }
    lines->points[end++] = along(from, to, span[1]);
    lines->starts[lines->count] = end;
    return true;
}

bool kz_polylines_append(kz_polylines *lines, const kz_polylines *more, const kz_grid *grid,
                         kz_error *error) {
    for (size_t line = 0; line < more->count; line++)
        for (size_t i = more->starts[line] + 1; i < more->starts[line + 1]; i++)
            if (!kz_polylines_add(lines, grid, more->points[i - 1], more->points[i], error))
                return false;
    return true;
}

static size_t cell_of(double position, int cells) {
    return (size_t)fmin(fmax(position, 0), cells - 1);
}

static void mark_segment(kz_position top, kz_position bottom, const kz_grid *grid, float value,
                         float *cells) {
    size_t last_row = cell_of(bottom.y, grid->rows);
    double enters = top.x;
    for (size_t row = cell_of(top.y, grid->rows); row <= last_row; row++) {
        double leaves = row == last_row
                            ? bottom.x
                            : along(top, bottom, ((double)row + 1 - top.y) / (bottom.y - top.y)).x;
        size_t last_col = cell_of(fmax(enters, leaves), grid->cols);
        for (size_t col = cell_of(fmin(enters, leaves), grid->cols); col <= last_col; col++)
            cells[row * (size_t)grid->cols + col] = value;
        enters = leaves;
    }
}

void kz_polylines_mark(const kz_polylines *lines, const kz_grid *grid, float value, float *cells) {
    for (size_t line = 0; line < lines->count; line++)
        for (size_t i = lines->starts[line] + 1; i < lines->starts[line + 1]; i++) {
            kz_position a = lines->points[i - 1];
            kz_position b = lines->points[i];
            mark_segment(a.y < b.y ? a : b, a.y < b.y ? b : a, grid, value, cells);
        }
}

static double squared_distance(kz_position point, kz_position from, kz_position to) {
    double dx = to.x - from.x;
    double dy = to.y - from.y;
    double length = dx * dx + dy * dy;
    double share = length > 0 ? ((point.x - from.x) * dx + (point.y - from.y) * dy) / length : 0;
    kz_position nearest = along(from, to, share < 0 ? 0 : share > 1 ? 1 : share);
    return (point.x - nearest.x) * (point.x - nearest.x) +
           (point.y - nearest.y) * (point.y - nearest.y);
}

/* Douglas and Peucker's method. Moves the points after `first` that stay to `kept` and on. */
static size_t keep_points(kz_position *points, size_t first, size_t last, double tolerance,
                          size_t kept) {
    enum { LONGEST = 2048 }; /* bounds the depth and the worst case's time */
    size_t farthest = last - first > LONGEST ? (first + last) / 2 : first;
    double most = tolerance * tolerance;
    for (size_t i = first + 1; last - first <= LONGEST && i < last; i++) {
        double distance = squared_distance(points[i], points[first], points[last]);
        farthest = distance > most ? i : farthest;
        most = distance > most ? distance : most;
    }
    if (farthest == first) {
        points[kept] = points[last];
        return kept + 1;
    }
    kept = keep_points(points, first, farthest, tolerance, kept);
    return keep_points(points, farthest, last, tolerance, kept);
}

void kz_polylines_simplify(kz_polylines *lines, double tolerance) {
    size_t kept = 0;
    size_t first = 0;
    for (size_t line = 0; line < lines->count; line++) {
        size_t end = lines->starts[line + 1];
        lines->points[kept] = lines->points[first];
        kept = keep_points(lines->points, first, end - 1, tolerance, kept + 1);
        lines->starts[line + 1] = kept;
        first = end;
    }
}

void kz_polylines_free(kz_polylines *lines) {
    free(lines->points);
    free(lines->starts);
    *lines = (kz_polylines){0};
}
