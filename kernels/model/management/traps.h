/* Traps: surveys at points, whose chance of a find falls with distance. */
#pragma once

#include "kernels/model/management/intervention.h"

enum { KZ_TRAP_SQUARE = 32 }; /* cells a side */

/* A trap's chance halves (d / h)^2 times, and counts as 0 after so many halvings. */
#define KZ_MOST_HALVINGS 24.0F

typedef struct {
    int row, col;
} kz_trap;

/* How far a trap reaches. */
typedef struct {
    int rows, cols;
    float row_halvings, col_halvings; /* at a distance of one cell */
} kz_trap_reach;

typedef struct {
    const kz_trap *sites;  /* square by square; NULL if the survey has none */
    const uint32_t *first; /* of each square's, and the end of the last */
    kz_trap_reach reach;
} kz_traps;

KZ_SHARED int kz_trap_squares(int cells) {
    return (cells + KZ_TRAP_SQUARE - 1) / KZ_TRAP_SQUARE;
}

/* The factor on a trap's chance at that offset. */
KZ_RULE kz_chance kz_trap_falloff(const kz_trap_reach *reach, float rows, float cols) {
    float halvings = fmaf(rows * rows, reach->row_halvings, cols * cols * reach->col_halvings);
    kz_chance lost = kz_any_of(halvings * 0.693147182F);
    bool within = halvings <= KZ_MOST_HALVINGS;
    kz_chance kept = {within ? lost.no : 0.0F, within ? lost.yes : 1.0F};
    return kept;
}

KZ_RULE int kz_gap_along(int one, int other, int length, bool wrap) {
    int gap = one > other ? one - other : other - one;
    return wrap && length - gap < gap ? length - gap : gap;
}

/* The squares along one axis with a cell within `reach` of those from `low` to `high`. */
KZ_RULE void kz_squares_near(int low, int high, int reach, int length, bool wrap, int range[2]) {
    bool crosses = wrap && (low < reach || high + reach >= length);
    range[0] = crosses || low < reach ? 0 : (low - reach) / KZ_TRAP_SQUARE;
    range[1] = (crosses || high + reach >= length ? length - 1 : high + reach) / KZ_TRAP_SQUARE;
}

KZ_RULE kz_chance kz_chance_of_both(kz_chance one, kz_chance other) {
    kz_chance both = {one.yes * other.yes, fmaf(one.yes, other.no, one.no)};
    return both;
}

/* That of being found by any trap. A trap has the fields' values of its own cell, times `even`.
 * One out of a lane's reach leaves its bits as they are, so the number of lanes does not matter. */
KZ_RULE void kz_load_trap_chances(const kz_shape *shape, const kz_traps *traps, kz_field where,
                                  kz_field detect, kz_chance even, int row, int col,
                                  kz_chances *chances) {
    KZ_EACH_LANE (lane) {
        chances->yes[lane] = 0.0F;
        chances->no[lane] = 1.0F;
    }
    const kz_trap_reach *reach = &traps->reach;
    int down[2];
    int across[2];
    kz_squares_near(row, row, reach->rows, shape->rows, shape->wrap, down);
    kz_squares_near(col, col + KZ_LANES - 1, reach->cols, shape->cols, shape->wrap, across);
    for (int square = down[0]; square <= down[1]; square++) {
        const uint32_t *first = traps->first + (size_t)square * kz_trap_squares(shape->cols);
        for (uint32_t index = first[across[0]]; index < first[across[1] + 1]; index++) {
            kz_trap trap = traps->sites[index];
            int rows = kz_gap_along(trap.row, row, shape->rows, shape->wrap);
            if (rows > reach->rows ||
                kz_gap_along(trap.col, col, shape->cols, shape->wrap) >= reach->cols + KZ_LANES)
                continue;
            size_t own = kz_cell(shape, trap.row, trap.col);
            kz_chance at_site = kz_chance_of_both(
                kz_chance_of_both(kz_chance_at(where, own), kz_chance_at(detect, own)), even);
            KZ_EACH_LANE (lane) {
                int cols = kz_gap_along(trap.col, col + lane, shape->cols, shape->wrap);
                kz_chance found =
                    kz_chance_of_both(kz_trap_falloff(reach, (float)rows, (float)cols), at_site);
                chances->yes[lane] = fmaf(found.yes, chances->no[lane], chances->yes[lane]);
                chances->no[lane] *= found.no;
            }
        }
    }
}
