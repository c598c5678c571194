/* The sums of a tile of one-byte counts. Adding across a vector is slow, so each column has sums of
 * its own until the tile is done. */
#pragma once

#include "kernels/cpu/cpu.h"
#include "kernels/model/population/measure.h"

typedef struct {
    _Alignas(KZ_CACHE_LINE) uint32_t total[KZ_TILE_COLS];
    uint32_t occupied[KZ_TILE_COLS], rows[KZ_TILE_COLS], squares[KZ_TILE_COLS];
} column_tally;

KZ_RULE void tally_columns(column_tally *restrict columns, const uint32_t counts[KZ_LANES], int row,
                           int col) {
    KZ_EACH_LANE (lane) {
        columns->total[col + lane] += counts[lane];
        columns->occupied[col + lane] += kz_least(counts[lane], 1);
        columns->rows[col + lane] += counts[lane] * (uint32_t)row;
        columns->squares[col + lane] += counts[lane] * counts[lane];
    }
}

static inline kz_tally sum_columns(const column_tally *columns) {
    kz_small_tally tally = {0};
    for (uint32_t col = 0; col < KZ_TILE_COLS; col++) {
        tally.total += columns->total[col];
        tally.occupied += columns->occupied[col];
        tally.rows += columns->rows[col];
        tally.cols += columns->total[col] * col;
        tally.squares += columns->squares[col];
    }
    return kz_widen_tally(tally);
}
