/* Barriers: whether a jump gets through the cells between its source and destination. Its path is
 * all cells that the segment between the two centres touches, but for the first. */
#pragma once

#include "kernels/model/dispersal/barrier_maps.h"
#include "kernels/model/dispersal/jump_shift.h"

KZ_SHARED bool kz_meets_barriers(const kz_jump_kernel *jump) {
    return !kz_is_certain(jump->permeability);
}

KZ_SHARED double kz_integer_power(double base, int64_t exponent) {
    double power = 1;
    for (; exponent > 0; exponent /= 2) {
        power *= exponent % 2 ? base : 1;
        base *= base;
    }
    return power;
}

/* The cells of a path. It passes corners, as many as the greatest common divisor, if that leaves
 * both distances odd. */
KZ_SHARED int64_t kz_path_length(int64_t rows, int64_t cols) {
    int64_t borders = rows + cols;
    if ((rows & -rows) != (cols & -cols))
        return borders;
    while (cols > 0) {
        int64_t rest = rows % cols;
        rows = cols;
        cols = rest;
    }
    return borders + rows;
}

/* Off the map, where an index is negative, permeability is 1. */
KZ_RULE double kz_permeability_at(kz_field field, const kz_shape *shape, int row, int col) {
    if (row < 0 || col < 0)
        return 1;
    double number = (double)field.number + (double)field.remainder;
    return field.map ? number * field.map[kz_cell(shape, row, col)] : number;
}

/* Negative off the map. */
KZ_RULE int kz_next_index(int index, int way, int size, bool wrap) {
    int next = index + way;
    if (next >= 0 && next < size)
        return next;
    return wrap ? next - way * size : -1;
}

/* A way along a path, from its source. */
typedef struct {
    int64_t rows, cols; /* the whole distance, without signs */
    int south, east;    /* 1 or -1 */
    int row, col;
    int64_t borders; /* crossed so far */
    /* Above 0 where the next border is between rows, below 0 between columns, and 0 at a corner. */
    int64_t lead;
} kz_walk;

KZ_RULE kz_walk kz_walk_of(int row, int col, kz_shift shift) {
    int south = shift.rows < 0 ? -1 : 1;
    int east = shift.cols < 0 ? -1 : 1;
    int64_t rows = shift.rows * south;
    int64_t cols = shift.cols * east;
    kz_walk walk = {rows, cols, south, east, row, col, 0, rows - cols};
    return walk;
}

/* Goes `cells` along the longer axis, and no more than that along the other, to the cell that holds
 * the segment at its middle. False if that leaves the map. */
KZ_RULE bool kz_skip_ahead(kz_walk *walk, const kz_shape *shape, int cells) {
    bool steep = walk->rows > walk->cols;
    int64_t longer = steep ? walk->rows : walk->cols;
    int64_t shorter = steep ? walk->cols : walk->rows;
    int64_t lead = (steep ? -walk->lead : walk->lead) + 2 * shorter * cells;
    int64_t aside = (lead - shorter + 2 * longer) / (2 * longer);
    lead -= 2 * longer * aside;
    walk->lead = steep ? -lead : lead;
    walk->borders += cells + aside;
    kz_shift shift = {walk->south * (steep ? cells : aside), walk->east * (steep ? aside : cells)};
    return kz_take_shift(shape, shift, &walk->row, &walk->col);
}

/* Goes to the next cell, and multiplies `chance` by those on the way. False if that leaves the
 * map. */
KZ_RULE bool kz_cross_border(kz_walk *walk, kz_field field, const kz_shape *shape, double *chance) {
    bool down = walk->lead >= 0;
    bool across = walk->lead <= 0;
    int row = down ? kz_next_index(walk->row, walk->south, shape->rows, shape->wrap) : walk->row;
    int col = across ? kz_next_index(walk->col, walk->east, shape->cols, shape->wrap) : walk->col;
    if (down && across)
        *chance *= kz_permeability_at(field, shape, row, walk->col) *
                   kz_permeability_at(field, shape, walk->row, col);
    *chance *= kz_permeability_at(field, shape, row, col);
    walk->row = row;
    walk->col = col;
    walk->lead += (across ? 2 * walk->rows : 0) - (down ? 2 * walk->cols : 0);
    walk->borders += down + across;
    return row >= 0 && col >= 0;
}

/* Whether the product of the permeabilities on the path is at least `needed`. `clearance` is
 * optional, and lets it skip open ground. */
KZ_RARE bool kz_path_chance_reaches(kz_field field, const uint8_t *clearance, const kz_shape *map,
                                    int row, int col, kz_shift shift, double needed) {
    const kz_shape shape = *map;
    kz_walk walk = kz_walk_of(row, col, shift);
    if (!field.map && kz_take_shift(&shape, shift, &row, &col))
        return kz_integer_power(kz_permeability_at(field, &shape, 0, 0),
                                kz_path_length(walk.rows, walk.cols)) >= needed;
    int64_t all = walk.rows + walk.cols;
    int64_t longest = 4096 + 4 * ((int64_t)shape.rows + shape.cols);
    double chance = 1;
    for (bool on_map = true, was_open = true; on_map && walk.borders < all && chance >= needed;) {
        /* After many laps of a map that wraps, the rest of the way is taken to be like them. */
        if (walk.borders > 0 && walk.borders >= longest)
            return kz_integer_power(chance, (all + walk.borders / 2) / walk.borders) >= needed;
        int open = clearance && was_open
                       ? kz_open_ahead(clearance, &shape, walk.row, walk.col, walk.south, walk.east)
                       : 0;
        double before = chance;
        /* A skip past the destination ends the walk. */
        on_map = open > 1 ? kz_skip_ahead(&walk, &shape, open)
                          : kz_cross_border(&walk, field, &shape, &chance);
        was_open = chance == before;
    }
    return chance >= needed;
}

KZ_RULE bool kz_gets_through(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                             int row, int col, kz_shift shift) {
    if (jump->clearance) {
        kz_walk walk = kz_walk_of(row, col, shift);
        int open = kz_open_ahead(jump->clearance, shape, row, col, walk.south, walk.east);
        if (walk.rows <= open && walk.cols <= open)
            return true;
    }
    return kz_path_chance_reaches(jump->permeability, jump->clearance, shape, row, col, shift,
                                  kz_uniform(stream));
}
