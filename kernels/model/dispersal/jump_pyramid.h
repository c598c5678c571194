/* A pyramid of attraction: its sums over squares that double in size up to the whole map. */
#pragma once

#include "kernels/model/dispersal/jump_table.h"

/* What an envelope covers: the kernel beyond its near offsets, or beyond the entry's stencil. */
typedef enum { KZ_WHOLE_KERNEL, KZ_FAR_PART, KZ_KERNEL_PARTS } kz_kernel_part;

/* The places table begins with these. The host fills them in, but for the first two, and the
 * densities that follow. The back end makes the rest. Level 0 is the map itself. */
enum {
    KZ_MOST_ATTRACTION,
    KZ_MOST_ATTRACTION_BITS, /* as a float, while it is being found */
    KZ_TOP_LEVEL,            /* of the square that holds the whole map */
    KZ_PYRAMID_LENGTH,       /* of the whole table */
    KZ_FAR_SHARE,            /* of the kernel, that lies beyond the entry's stencil */
    KZ_FAR_RADIUS,           /* in metres, where that part of a radial kernel begins */
    KZ_FAR_CHANCES,          /* where the kernel's table has that part of a matrix */
    /* For each part with a fixed envelope, or else 0: where its densities begin, and how far its
     * weights lie after the sums. */
    KZ_DENSITY_STARTS,
    KZ_WEIGHT_OFFSETS = KZ_DENSITY_STARTS + KZ_KERNEL_PARTS,
    KZ_LEVEL_STARTS = KZ_WEIGHT_OFFSETS + KZ_KERNEL_PARTS, /* of each level's sums */
    KZ_PYRAMID_HEADER = KZ_LEVEL_STARTS + 32
};

/* Each level's sums have so many zeros on every side. */
enum { KZ_PYRAMID_MARGIN = 5 };

/* 2^level cells each way; `row` and `col` count such squares. */
typedef struct {
    int level, row, col;
} kz_square;

KZ_SHARED bool kz_is_attracted(const kz_jump_kernel *jump) {
    return kz_places_table(jump) && !kz_follows_routes(jump);
}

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

typedef struct {
    const double *sums; /* NULL at level 0 */
    const float *map;
    int rows, cols, pitch;
} kz_pyramid_level;

KZ_RULE kz_pyramid_level kz_level_of(const kz_jump_kernel *jump, const kz_shape *shape, int level) {
    const double *table = kz_places_table(jump);
    int cols = kz_squares_along(shape->cols, level);
    kz_pyramid_level found = {level > 0 ? table + (int64_t)table[KZ_LEVEL_STARTS + level] : NULL,
                              jump->attraction.map, kz_squares_along(shape->rows, level), cols,
                              level > 0 ? cols + KZ_PYRAMID_MARGIN : shape->pitch};
    return found;
}

/* 0 off the map. */
KZ_RULE double kz_attraction_at(const kz_pyramid_level *level, int row, int col) {
    if ((unsigned)row >= (unsigned)level->rows || (unsigned)col >= (unsigned)level->cols)
        return 0;
    size_t index = (size_t)row * (size_t)level->pitch + (size_t)col;
    return level->sums ? level->sums[index] : level->map[index];
}

KZ_RULE double kz_attraction_in(const kz_jump_kernel *jump, const kz_shape *shape,
                                kz_square square) {
    kz_pyramid_level level = kz_level_of(jump, shape, square.level);
    return kz_attraction_at(&level, square.row, square.col);
}

/* One cell of a square that has some attraction, in proportion to its own. */
KZ_RULE kz_square kz_pick_cell(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                               kz_square square) {
    double left = kz_uniform(stream) * kz_attraction_in(jump, shape, square);
    while (square.level > 0) {
        kz_pyramid_level finer = kz_level_of(jump, shape, square.level - 1);
        int chosen = 0;
        double passed = 0;
        double sum = 0;
        KZ_UNROLL
        for (int quarter = 0; quarter < 4; quarter++) {
            kz_square part = kz_quarter_of(square, quarter);
            double amount = kz_attraction_at(&finer, part.row, part.col);
            bool taken = (amount > 0) & ((sum < left) | (sum == 0));
            chosen = taken ? quarter : chosen;
            passed = taken ? sum : passed;
            sum += amount;
        }
        left -= passed;
        square = kz_quarter_of(square, chosen);
    }
    return square;
}
