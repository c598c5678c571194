/* The largest window statistics of one tile. They need no map, so they are found only around the
 * occupied cells. */
#pragma once

#include "kernels/model/core/margins.h"
#include "kernels/model/observe/window.h"

enum { KZ_TILE_WINDOW_REACH = KZ_TILE_ROWS };

KZ_SHARED bool kz_window_goes_by_tiles(const kz_window *window) {
    return window->live && !window->mean && window->reach <= KZ_TILE_WINDOW_REACH;
}

/* The moments of such a window are packed, so that they add as plain words. Counts of one byte take
 * one word, of cells, sum and squares. Wider ones take three: cells and sum, and the sums of the
 * squares' low and high halves. */
enum { KZ_NARROW_WORDS = 1, KZ_WIDE_WORDS = 3, KZ_CELLS_BIT = 50, KZ_NARROW_SUM_BIT = 29 };

/* Word `word` of one cell's moments. */
KZ_RULE uint64_t kz_packed_moments(uint32_t count, kz_type type, int word) {
    const uint64_t cell = (uint64_t)1 << KZ_CELLS_BIT;
    uint64_t square = (uint64_t)count * count;
    uint64_t packed = cell + count;
    if (type == KZ_UINT8)
        packed = cell + (uint64_t)count * (count + (1U << KZ_NARROW_SUM_BIT));
    else if (word > 0)
        packed = word == 1 ? square & UINT32_MAX : square >> 32;
    return count == kz_outside(type) ? 0 : packed;
}

/* Of the first word. */
KZ_RULE bool kz_holds_anyone(uint64_t packed) {
    return packed << (64 - KZ_CELLS_BIT) != 0;
}

/* Among windows of as many cells, the statistics rise with the sum and the spread. So those that
 * are whole, as most are, are compared as integers. */
typedef struct {
    uint64_t sum;
    kz_uint128 spread;
    kz_window_statistics of_others;
} kz_window_maxima;

KZ_RULE kz_window_statistics kz_larger_statistics(kz_window_statistics a, kz_window_statistics b) {
    kz_window_statistics larger = {b.mean > a.mean ? b.mean : a.mean,
                                   b.variance > a.variance ? b.variance : a.variance};
    return larger;
}

/* `whole` is the number of cells in a window that nothing clips. */
KZ_RULE void kz_raise_maxima(kz_window_maxima *maxima, const uint64_t *packed, int words,
                             uint32_t whole) {
    uint32_t cells = (uint32_t)(packed[0] >> KZ_CELLS_BIT);
    uint64_t sum = packed[0] & (((uint64_t)1 << KZ_CELLS_BIT) - 1);
    kz_uint128 spread;
    if (words == KZ_NARROW_WORDS) {
        uint32_t squares = (uint32_t)sum & ((1U << KZ_NARROW_SUM_BIT) - 1);
        sum >>= KZ_NARROW_SUM_BIT;
        spread = (uint64_t)squares * cells - sum * sum;
    } else {
        spread = (packed[1] + ((kz_uint128)packed[2] << 32)) * cells - (kz_uint128)sum * sum;
    }
    if (cells != whole) {
        maxima->of_others =
            kz_larger_statistics(maxima->of_others, kz_statistics_of_spread(cells, sum, spread));
        return;
    }
    maxima->sum = sum > maxima->sum ? sum : maxima->sum;
    if (words == KZ_NARROW_WORDS)
        maxima->spread = (uint64_t)spread > (uint64_t)maxima->spread ? (uint64_t)spread
                                                                     : (uint64_t)maxima->spread;
    else if (spread > maxima->spread)
        maxima->spread = spread;
}

KZ_RULE uint32_t kz_whole_window(const kz_window *window) {
    return (uint32_t)((2 * window->reach + 1) * (2 * window->reach + 1));
}

KZ_RULE kz_window_statistics kz_largest_statistics(const kz_window_maxima *maxima, uint32_t whole) {
    return kz_larger_statistics(maxima->of_others,
                                kz_statistics_of_spread(whole, maxima->sum, maxima->spread));
}
