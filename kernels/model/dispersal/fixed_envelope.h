/* An envelope of the kernel times the attraction that is made in advance, for a map that does not
 * wrap.
 *
 * It has the interaction lists of the fast multipole method. At each level, a source's list holds
 * the squares that are not near its own square, but whose parents are near its parent; at the
 * finest level it holds the near ones too. So each cell of the map is in one listed square, whose
 * weight is its attraction times the kernel's highest density there. A square keeps the sum of its
 * list's weights and of those of all coarser levels. */
#pragma once

#include "kernels/model/dispersal/jump_pyramid.h"

/* Squares are near if their rows and columns differ by at most KZ_NEAR_SQUARES. */
enum {
    KZ_FINEST_LIST = 2,
    KZ_NEAR_SQUARES = 2,
    KZ_LIST_REACH = 2 * KZ_NEAR_SQUARES + 1,
    KZ_LISTED = 2 * KZ_LIST_REACH,
    KZ_LIST_SIDE = KZ_LISTED + 1
};

static_assert((int)KZ_LIST_REACH <= (int)KZ_PYRAMID_MARGIN, "a list ends within the margin");

KZ_SHARED bool kz_has_fixed_envelope(const kz_jump_kernel *jump, kz_kernel_part part) {
    return kz_places_table(jump)[KZ_DENSITY_STARTS + part] > 0;
}

/* Among a part's densities, which are chances a cell. Those of unlisted squares are 0. */
KZ_SHARED int kz_density_index(int level, int down, int across) {
    return ((level - KZ_FINEST_LIST) * KZ_LIST_SIDE + down + KZ_LIST_REACH) * KZ_LIST_SIDE +
           across + KZ_LIST_REACH;
}

KZ_RULE const double *kz_densities_of(const kz_jump_kernel *jump, kz_kernel_part part) {
    return kz_places_table(jump) + (int64_t)kz_places_table(jump)[KZ_DENSITY_STARTS + part];
}

/* Along the rows or the columns, a list has KZ_LISTED squares from this one. */
KZ_RULE int kz_first_listed(int own) {
    return 2 * (own / 2 - KZ_NEAR_SQUARES);
}

KZ_RULE const double *kz_weight_of(const kz_jump_kernel *jump, const kz_shape *shape,
                                   kz_kernel_part part, kz_square square) {
    kz_pyramid_level level = kz_level_of(jump, shape, square.level);
    return level.sums + (int64_t)kz_places_table(jump)[KZ_WEIGHT_OFFSETS + part] +
           (size_t)square.row * (size_t)level.pitch + square.col;
}

KZ_RULE kz_square kz_square_over(int level, int row, int col) {
    kz_square square = {level, row >> level, col >> level};
    return square;
}

/* The envelope's whole weight for a source; infinite if there is no envelope. */
KZ_RULE double kz_fixed_weight(const kz_jump_kernel *jump, const kz_shape *shape,
                               kz_kernel_part part, int row, int col) {
    return kz_has_fixed_envelope(jump, part)
               ? *kz_weight_of(jump, shape, part, kz_square_over(KZ_FINEST_LIST, row, col))
               : INFINITY;
}

/* A bound on the sum, over all that lies beyond the stencil, of the kernel times the attraction.
 * This one follows from the greatest attraction; the fixed envelope's weight is another. */
KZ_RULE double kz_even_far_bound(const kz_jump_kernel *jump) {
    return kz_places_table(jump)[KZ_FAR_SHARE] * kz_places_table(jump)[KZ_MOST_ATTRACTION];
}

/* The weight at which their sum reaches `left`, or else the last above 0. Takes the earlier ones
 * off `left`. */
KZ_RULE int kz_pick_weight(const double weights[KZ_LISTED], double *left) {
    int chosen = 0;
    double passed = 0;
    double sum = 0;
    KZ_UNROLL
    for (int i = 0; i < KZ_LISTED; i++) {
        bool taken = (weights[i] > 0) & (sum < *left);
        chosen = taken ? i : chosen;
        passed = taken ? sum : passed;
        sum += weights[i];
    }
    *left -= passed;
    return chosen;
}

/* The listed square at which the weights reach `left`, which is above 0 and at most their sum.
 * Gives the envelope's density there. */
KZ_RULE double kz_pick_listed(const kz_jump_kernel *jump, const kz_shape *shape,
                              kz_kernel_part part, int row, int col, double left,
                              kz_square *picked) {
    int level = KZ_FINEST_LIST;
    double coarser = 0;
    for (int top = kz_whole_map(jump).level; level < top; level++) {
        double above = *kz_weight_of(jump, shape, part, kz_square_over(level + 1, row, col));
        coarser = above < left ? above : 0;
        if (above < left)
            break;
    }
    left -= coarser;
    kz_square own = kz_square_over(level, row, col);
    kz_pyramid_level squares = kz_level_of(jump, shape, level);
    int top = kz_first_listed(own.row);
    int west = kz_first_listed(own.col);
    const double *densities =
        kz_densities_of(jump, part) + kz_density_index(level, top - own.row, west - own.col);
    const double *sums = squares.sums + (ptrdiff_t)top * squares.pitch + west;
    /* A column first, as their sums do not wait for each other. */
    double weights[KZ_LISTED] = {0};
    for (int line = 0; line < KZ_LISTED; line++) {
        KZ_UNROLL
        for (int i = 0; i < KZ_LISTED; i++)
            weights[i] = fma(densities[line * KZ_LIST_SIDE + i],
                             sums[(ptrdiff_t)line * squares.pitch + i], weights[i]);
    }
    int across = kz_pick_weight(weights, &left);
    KZ_UNROLL
    for (int line = 0; line < KZ_LISTED; line++)
        weights[line] = densities[line * KZ_LIST_SIDE + across] *
                        sums[(ptrdiff_t)line * squares.pitch + across];
    int down = kz_pick_weight(weights, &left);
    kz_square square = {level, top + down, west + across};
    *picked = square;
    return densities[down * KZ_LIST_SIDE + across];
}
