/* The exact sums behind the series, and the map of arrival. */
#pragma once

#include "kernels/model/population/population_state.h"

/* Stands for low + 2^32 x high, so that 64-bit atomics can keep a longer sum. */
typedef struct {
    uint64_t low, high;
} kz_long_sum;

typedef struct {
    uint64_t total, occupied;
    kz_long_sum squares, rows, cols; /* of count^2, count x row and count x column */
} kz_sums;

/* Where the counts to be measured are first summed from stages, by the rules of census.h. */
typedef struct {
    int stage_count;   /* 0: the counts are there already */
    uint32_t analysed; /* a bit for each stage that counts as abundance */
    kz_plane stages[KZ_STAGE_SLOTS];
    uint8_t *live;       /* the measure's own; lowered where no one is left */
    kz_sums *stage_sums; /* optional: each stage's total is added to */
    kz_alarms *alarms;
} kz_census;

typedef struct kz_measure {
    kz_shape shape;
    kz_plane counts;
    const uint8_t *live; /* the tiles that hold anyone */
    kz_sums *sums;       /* added to; optional in a census */
    kz_plane arrival;    /* optional */
    int step;
    kz_census census;
} kz_measure;

/* The sums of one tile, with rows and columns counted from its corner. */
typedef struct {
    uint64_t total, occupied, rows, cols;
    kz_long_sum squares;
} kz_tally;

/* The same for counts of one byte, where 32 bits are enough and much quicker. */
typedef struct {
    uint32_t total, occupied, rows, cols, squares;
} kz_small_tally;

KZ_RULE void kz_tally_lanes(kz_tally *tally, const uint32_t counts[KZ_LANES], int row, int col) {
    KZ_EACH_LANE (lane) {
        uint64_t count = counts[lane];
        tally->total += count;
        tally->occupied += count > 0;
        tally->rows += count * (uint32_t)row;
        tally->cols += count * (uint32_t)(col + lane);
        tally->squares.low += count * count & UINT32_MAX;
        tally->squares.high += count * count >> 32;
    }
}

KZ_RULE kz_tally kz_widen_tally(kz_small_tally small) {
    kz_tally tally = {small.total, small.occupied, small.rows, small.cols, {small.squares, 0}};
    return tally;
}

KZ_RULE void kz_add_long(kz_long_sum *sum, uint64_t value) {
    kz_add64(&sum->low, value & UINT32_MAX);
    kz_add64(&sum->high, value >> 32);
}

KZ_RULE void kz_add_tally(kz_sums *sums, const kz_tally *tally, kz_tile tile) {
    kz_add64(&sums->total, tally->total);
    kz_add64(&sums->occupied, tally->occupied);
    kz_add_long(&sums->squares, tally->squares.low);
    kz_add64(&sums->squares.high, tally->squares.high);
    kz_add_long(&sums->rows, tally->rows + tally->total * (uint32_t)tile.row);
    kz_add_long(&sums->cols, tally->cols + tally->total * (uint32_t)tile.col);
}

enum { KZ_NOT_ARRIVED = -1 };

KZ_RULE void kz_note_arrivals(kz_plane arrival, size_t cell, const uint32_t present[KZ_LANES],
                              int step) {
    if (!arrival.cells || !kz_any(present))
        return;
    if (arrival.type == KZ_INT16) {
        int16_t *first = (int16_t *)arrival.cells + cell;
        KZ_EACH_LANE (lane)
            first[lane] =
                (int16_t)((present[lane] > 0) & (first[lane] == KZ_NOT_ARRIVED) ? step
                                                                                : first[lane]);
    } else {
        int32_t *first = (int32_t *)arrival.cells + cell;
        KZ_EACH_LANE (lane)
            first[lane] =
                (present[lane] > 0) & (first[lane] == KZ_NOT_ARRIVED) ? step : first[lane];
    }
}

/* `row` and `col` count from the tile's corner. */
KZ_RULE void kz_measure_lanes(const kz_measure *measure, kz_tile tile, int row, int col,
                              kz_tally *tally) {
    size_t cell = kz_cell(&measure->shape, tile.row + row, tile.col + col);
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(measure->counts, cell, counts, outside);
    if (!kz_any(counts))
        return;
    kz_tally_lanes(tally, counts, row, col);
    kz_note_arrivals(measure->arrival, cell, counts, measure->step);
}
