/* How far a kernel takes one individual, whatever lies on the way. */
#pragma once

#include "kernels/model/dispersal/jump_table.h"

typedef struct {
    double east, north;
} kz_heading;

/* Sine and cosine of a few turns at most, to 1e-11: Taylor series about the nearest quarter. */
KZ_SHARED kz_heading kz_heading_of(double turns) {
    double quarters = floor(fma(turns, 4.0, 0.5));
    double x = fma(turns, 4.0, -quarters) * 1.5707963267948966;
    double xx = x * x;
    double sine = fma(xx, -1.0 / 39916800, 1.0 / 362880);
    sine = fma(xx, fma(xx, fma(xx, sine, -1.0 / 5040), 1.0 / 120), -1.0 / 6);
    sine = fma(xx * x, sine, x);
    double cosine = fma(xx, fma(xx, 1.0 / 479001600, -1.0 / 3628800), 1.0 / 40320);
    cosine = fma(xx, fma(xx, fma(xx, fma(xx, cosine, -1.0 / 720), 1.0 / 24), -0.5), 1.0);
    unsigned quarter = (unsigned)(int)quarters;
    double sign = quarter & 2 ? -1 : 1;
    kz_heading heading = {sign * (quarter & 1 ? cosine : sine),
                          sign * (quarter & 1 ? -sine : cosine)};
    return heading;
}

KZ_RULE kz_heading kz_draw_heading(const kz_jump_kernel *jump, kz_stream *stream) {
    if (jump->deviation.pieces == 0)
        return kz_heading_of(kz_fraction(stream));
    uint32_t high = kz_bits(stream);
    uint32_t low = kz_bits(stream);
    double deviation =
        kz_inverse_at(kz_kernel_table(jump), jump->deviation, kz_uniform_of(high, low));
    return kz_heading_of(low & 1 ? jump->toward + deviation : jump->toward - deviation);
}

/* Where in its cell an individual starts, from 0 to 1 along one side. */
KZ_RULE double kz_draw_start(const kz_jump_kernel *jump, kz_stream *stream) {
    return jump->start_anywhere ? kz_fraction(stream) : 0.5;
}

/* The shift whose distance is exceeded with the given chance. */
KZ_RULE kz_shift kz_radial_shift(const kz_jump_kernel *jump, const kz_shape *shape,
                                 kz_stream *stream, double chance) {
    double metres = kz_inverse_at(kz_kernel_table(jump), jump->distance, chance);
    kz_heading heading = kz_draw_heading(jump, stream);
    double rows = metres * jump->rows_per_metre;
    double cols = metres * jump->cols_per_metre;
    kz_shift shift;
    shift.rows = (int64_t)floor(fma(-heading.north, rows, kz_draw_start(jump, stream)));
    shift.cols = (int64_t)floor(fma(heading.east, cols, kz_draw_start(jump, stream)));
    if (shape->wrap && (rows > KZ_FARTHEST / 2 || cols > KZ_FARTHEST / 2)) {
        shift.rows += (int64_t)kz_below(stream, (uint64_t)shape->rows);
        shift.cols += (int64_t)kz_below(stream, (uint64_t)shape->cols);
    }
    return shift;
}

KZ_SHARED size_t kz_offset_count(kz_offsets offsets) {
    return (2 * (size_t)offsets.reach_rows + 1) * (2 * (size_t)offsets.reach_cols + 1);
}

KZ_SHARED kz_shift kz_offset_shift(kz_offsets offsets, size_t index) {
    size_t side = 2 * (size_t)offsets.reach_cols + 1;
    kz_shift shift = {(int64_t)(index / side) - offsets.reach_rows,
                      (int64_t)(index % side) - offsets.reach_cols};
    return shift;
}

KZ_RULE kz_shift kz_draw_shift(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                               int row, int col) {
    if (jump->kind == KZ_JUMP_RADIAL)
        return kz_radial_shift(jump, shape, stream, kz_uniform(stream));
    if (jump->kind == KZ_JUMP_MATRIX) {
        size_t index = kz_last_at_least(kz_kernel_table(jump) + jump->matrix.at,
                                        kz_offset_count(jump->matrix), kz_uniform(stream));
        return kz_offset_shift(jump->matrix, index);
    }
    kz_shift shift;
    shift.rows = (int64_t)kz_below(stream, (uint64_t)shape->rows) - row;
    shift.cols = (int64_t)kz_below(stream, (uint64_t)shape->cols) - col;
    return shift;
}

KZ_RULE int kz_wrapped_index(int64_t index, int size) {
    if (index >= 0 && index < size)
        return (int)index;
    int rest = (int)(index % size);
    return rest < 0 ? rest + size : rest;
}

/* Moves `row` and `col` by the shift, unless that leaves the map. */
KZ_RULE bool kz_take_shift(const kz_shape *shape, kz_shift shift, int *row, int *col) {
    int64_t to_row = *row + shift.rows;
    int64_t to_col = *col + shift.cols;
    if (!shape->wrap &&
        (to_row < 0 || to_row >= shape->rows || to_col < 0 || to_col >= shape->cols))
        return false;
    *row = kz_wrapped_index(to_row, shape->rows);
    *col = kz_wrapped_index(to_col, shape->cols);
    return true;
}
