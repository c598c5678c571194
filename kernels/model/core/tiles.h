/* Passes work tile by tile, and skip the tiles whose flags say that nothing can happen there. */
#pragma once

#include "kernels/model/core/atomics.h"
#include "kernels/model/core/plane.h"

enum { KZ_TILE_ROWS = 32, KZ_TILE_COLS = 128 };

typedef struct {
    int index;
    int row, col; /* of its first cell */
} kz_tile;

KZ_SHARED int kz_tiles_across(const kz_shape *shape) {
    return (shape->pitch + KZ_TILE_COLS - 1) / KZ_TILE_COLS;
}

KZ_SHARED int kz_tiles_down(const kz_shape *shape) {
    return (shape->rows + KZ_TILE_ROWS - 1) / KZ_TILE_ROWS;
}

KZ_SHARED int kz_tile_count(const kz_shape *shape) {
    return kz_tiles_across(shape) * kz_tiles_down(shape);
}

KZ_RULE kz_tile kz_tile_at(const kz_shape *shape, int down, int across) {
    kz_tile tile = {down * kz_tiles_across(shape) + across, down * KZ_TILE_ROWS,
                    across * KZ_TILE_COLS};
    return tile;
}

KZ_RULE void kz_flag_tile_of(uint8_t *flags, const kz_shape *shape, int row, int col) {
    kz_set_flag(flags + kz_tile_at(shape, row / KZ_TILE_ROWS, col / KZ_TILE_COLS).index);
}

/* Whether neighbour 0..8 of a tile, itself included, is flagged. A stencil reaches no further
 * than that, except round a wrapped edge, where the last tile may be thin: so tiles near such an
 * edge always count. */
KZ_RULE bool kz_neighbour_flagged(const uint8_t *flags, const kz_shape *shape, kz_tile tile,
                                  int neighbour) {
    int row = tile.row + (neighbour / 3 - 1) * KZ_TILE_ROWS;
    int col = tile.col + (neighbour % 3 - 1) * KZ_TILE_COLS;
    if (row < 0 || col < 0 || row >= shape->rows || col >= shape->cols)
        return shape->wrap;
    if (shape->wrap && (row + KZ_TILE_ROWS > shape->rows || col + KZ_TILE_COLS > shape->cols))
        return true;
    return kz_flag_is_set(flags + kz_tile_at(shape, row / KZ_TILE_ROWS, col / KZ_TILE_COLS).index);
}

KZ_RULE int kz_wrapped(int position, int length) {
    int rest = position % length;
    return rest < 0 ? rest + length : rest;
}

/* False if the position is off the map; a wrapped edge brings it back on. */
KZ_RULE bool kz_find_on_map(const kz_shape *shape, int *row, int *col) {
    if (*row >= 0 && *row < shape->rows && *col >= 0 && *col < shape->cols)
        return true;
    if (!shape->wrap)
        return false;
    *row = kz_wrapped(*row, shape->rows);
    *col = kz_wrapped(*col, shape->cols);
    return true;
}
