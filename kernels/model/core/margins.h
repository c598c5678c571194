/* The margin of a tile is the cells of its eight neighbours that are within reach of it. A flag
 * only says that a neighbour holds someone, so a look at the margin often spares a tile. */
#pragma once

#include "kernels/model/core/tiles.h"

enum { KZ_NEIGHBOURS = 9, KZ_ITSELF = 4 };

/* Up to, but without, `bottom` and `east`. */
typedef struct {
    int top, west, bottom, east;
} kz_rectangle;

KZ_RULE int kz_held_within(int position, int least, int most) {
    if (position < least)
        return least;
    return position > most ? most : position;
}

KZ_RULE kz_rectangle kz_overlap(kz_rectangle a, kz_rectangle b) {
    kz_rectangle both = {
        kz_held_within(a.top, b.top, b.bottom), kz_held_within(a.west, b.west, b.east),
        kz_held_within(a.bottom, b.top, b.bottom), kz_held_within(a.east, b.west, b.east)};
    return both;
}

KZ_RULE kz_rectangle kz_widened(kz_rectangle cells, int rows, int cols) {
    kz_rectangle wider = {cells.top - rows, cells.west - cols, cells.bottom + rows,
                          cells.east + cols};
    return wider;
}

/* The padded map's cells in neighbour 0..8 of a tile. */
KZ_RULE kz_rectangle kz_cells_of_neighbour(const kz_shape *shape, kz_tile tile, int neighbour) {
    int top = tile.row + (neighbour / 3 - 1) * KZ_TILE_ROWS;
    int west = tile.col + (neighbour % 3 - 1) * KZ_TILE_COLS;
    kz_rectangle cells = {top, west, top + KZ_TILE_ROWS, west + KZ_TILE_COLS};
    kz_rectangle map = {0, 0, shape->rows, shape->pitch};
    return kz_overlap(cells, map);
}

/* Those of them that are within reach of the tile. */
KZ_RULE kz_rectangle kz_margin_in(const kz_shape *shape, kz_tile tile, int neighbour,
                                  int reach_rows, int reach_cols) {
    kz_rectangle own = kz_cells_of_neighbour(shape, tile, KZ_ITSELF);
    return kz_overlap(kz_cells_of_neighbour(shape, tile, neighbour),
                      kz_widened(own, reach_rows, reach_cols));
}

/* Whether the margin may go on round a wrapped edge, which the functions above leave out. */
KZ_RULE bool kz_margin_may_wrap(const kz_shape *shape, kz_tile tile) {
    return shape->wrap &&
           (tile.row == 0 || tile.col == 0 || tile.row + 2 * KZ_TILE_ROWS > shape->rows ||
            tile.col + 2 * KZ_TILE_COLS > shape->cols);
}
