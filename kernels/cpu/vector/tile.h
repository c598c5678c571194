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
