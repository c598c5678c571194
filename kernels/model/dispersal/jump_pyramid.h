/* A pyramid of attraction: its sums over squares that double in size up to the whole map. */
#pragma once

#include "kernels/model/dispersal/jump_table.h"

/* The places table begins with the largest attraction, the level of the square that holds the whole
 * map, and where the sums of each level begin. Level 0 is the map itself. */
enum {
    KZ_MOST_ATTRACTION,
    KZ_TOP_LEVEL,
    KZ_LEVEL_STARTS,
    KZ_PYRAMID_HEADER = KZ_LEVEL_STARTS + 32
};

/* 2^level cells each way; `row` and `col` count such squares. */
typedef struct {
    int level, row, col;
} kz_square;

KZ_SHARED int kz_squares_along(int cells, int level) {
    return ((cells - 1) >> level) + 1;
}

KZ_RULE kz_square kz_whole_map(const kz_jump_kernel *jump) {
    kz_square whole = {(int)kz_places_table(jump)[KZ_TOP_LEVEL], 0, 0};
    return whole;
}

KZ_RULE kz_square kz_quarter_of(kz_square square, int quarter) {
    kz_square part = {square.level - 1, 2 * square.row + quarter / 2, 2 * square.col + quarter % 2};
    return part;
}

KZ_RULE double kz_attraction_in(const kz_jump_kernel *jump, const kz_shape *shape,
                                kz_square square) {
    int cols = kz_squares_along(shape->cols, square.level);
    if (square.row >= kz_squares_along(shape->rows, square.level) || square.col >= cols)
        return 0;
    const float *map = jump->attraction.map;
    if (square.level == 0)
        return map ? map[kz_cell(shape, square.row, square.col)] : 1;
    const double *table = kz_places_table(jump);
    size_t start = (size_t)table[KZ_LEVEL_STARTS + square.level];
    return table[start + (size_t)square.row * (size_t)cols + (size_t)square.col];
}

/* One cell of a square that has some attraction, in proportion to its own. */
KZ_RULE kz_square kz_pick_cell(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                               kz_square square) {
    double left = kz_uniform(stream) * kz_attraction_in(jump, shape, square);
    while (square.level > 0) {
        int chosen = 0;
        double passed = 0;
        double sum = 0;
        for (int quarter = 0; quarter < 4; quarter++) {
            double part = kz_attraction_in(jump, shape, kz_quarter_of(square, quarter));
            if (part > 0 && (sum < left || sum == 0)) {
                chosen = quarter;
                passed = sum;
            }
            sum += part;
        }
        left -= passed;
        square = kz_quarter_of(square, chosen);
    }
    return square;
}
