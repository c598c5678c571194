/* Helpers for loops over a tile. */
#pragma once

#include "kernels/cpu/cpu.h"
#include "kernels/model/core/lanes.h"

static inline int rows_of(const kz_shape *shape, kz_tile tile) {
    return shape->rows - tile.row < KZ_TILE_ROWS ? shape->rows - tile.row : KZ_TILE_ROWS;
}

static inline int cols_of(const kz_shape *shape, kz_tile tile) {
    return shape->pitch - tile.col < KZ_TILE_COLS ? shape->pitch - tile.col : KZ_TILE_COLS;
}

/* A tile's rows are too short for the hardware's prefetcher, so this prefetches the tile to the
 * east. */
KZ_RULE void prefetch(const void *map, size_t cell_bytes, size_t cell) {
    if (map)
        for (size_t byte = 0; byte < KZ_LANES * cell_bytes; byte += KZ_CACHE_LINE)
            __builtin_prefetch((const char *)map + (cell + KZ_TILE_COLS) * cell_bytes + byte, 0, 2);
}

KZ_RULE void prefetch_plane(kz_plane plane, size_t cell) {
    prefetch(plane.cells, kz_type_size(plane.type), cell);
}

/* Whether KZ_CACHE_LINE bytes have any bit set. */
KZ_RULE unsigned any_bits(const void *line) {
#ifdef __AVX512F__
    __m512i bits = _mm512_loadu_si512(line);
    return _mm512_test_epi32_mask(bits, bits) != 0;
#else
    uint32_t words[KZ_CACHE_LINE / sizeof(uint32_t)];
    uint32_t any = 0;
    memcpy(words, line, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        any |= words[i];
    return any != 0;
#endif
}

/* Whether a set of lanes has only zeros. On a sparse map, that is quicker than any rule. */
KZ_RULE bool is_blank(const void *map, size_t cell_bytes, size_t cell) {
    _Static_assert(KZ_LANES == KZ_CACHE_LINE, "a set of lanes has a line for each byte of a cell");
    for (size_t line = 0; line < cell_bytes; line++)
        if (any_bits((const char *)map + cell * cell_bytes + line * KZ_CACHE_LINE))
            return false;
    return true;
}
