/* The permeability and attraction around a tile's movers. */
#pragma once

#include "kernels/model/dispersal/move_pass.h"

#define KZ_OFF_THE_MAP (-1.0F)

/* A missing map is 1 everywhere. */
KZ_RARE float kz_land_at(const float *map, const kz_shape *shape, int row, int col) {
    if (!kz_find_on_map(shape, &row, &col))
        return KZ_OFF_THE_MAP;
    return map ? map[kz_cell(shape, row, col)] : 1.0F;
}

KZ_RULE bool kz_is_on_map(const kz_shape *shape, int row, int col, int rows, int cols) {
    return row >= 0 && row + rows <= shape->rows && col >= 0 && col + cols <= shape->cols;
}

/* From any column, also off the map. Lanes without `movers` may get any value. */
KZ_RULE void kz_load_land(const float *map, const kz_shape *shape, int row, int col,
                          const uint32_t movers[KZ_LANES], float values[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        values[lane] = 1.0F;
    if (!kz_is_on_map(shape, row, col, 1, KZ_LANES)) {
        KZ_EACH_LANE_WITH (lane, movers)
            values[lane] = kz_land_at(map, shape, row, col + (int)lane);
    } else if (map) {
        const float *first = map + kz_cell(shape, row, col);
        KZ_EACH_LANE (lane)
            values[lane] = first[lane];
    }
}

KZ_RULE void kz_cross_cells(kz_field permeability, const kz_shape *shape, int row, int col,
                            const uint32_t movers[KZ_LANES], kz_chances *through) {
    float values[KZ_LANES];
    kz_load_land(permeability.map, shape, row, col, movers, values);
    KZ_EACH_LANE (lane) {
        kz_chance cell = kz_chance_of(permeability, values[lane]);
        bool counts = (values[lane] >= 0.0F) & (movers[lane] > 0);
        through->no[lane] = fmaf(through->yes[lane], counts ? cell.no : 0.0F, through->no[lane]);
        through->yes[lane] *= counts ? cell.yes : 1.0F;
    }
}

/* The chance that a hop gets through, along the path of kz_gets_through. It is 1 in the lanes
 * without `movers`. */
KZ_RULE void kz_load_path_chances(kz_field permeability, const kz_shape *shape, int row, int col,
                                  kz_hop hop, const uint32_t movers[KZ_LANES],
                                  kz_chances *through) {
    KZ_EACH_LANE (lane) {
        through->yes[lane] = 1.0F;
        through->no[lane] = 0.0F;
    }
    int south = hop.down < 0 ? -1 : 1;
    int east = hop.across < 0 ? -1 : 1;
    int rows = hop.down * south;
    int cols = hop.across * east;
    for (int lead = rows - cols, borders = 0; borders < rows + cols;) {
        bool down = lead >= 0;
        bool across = lead <= 0;
        int next_row = row + (down ? south : 0);
        int next_col = col + (across ? east : 0);
        /* At a corner, the two cells beside it as well. */
        for (int cell = down && across ? 2 : 0; cell >= 0; cell--)
            kz_cross_cells(permeability, shape, cell == 1 ? row : next_row,
                           cell == 2 ? col : next_col, movers, through);
        row = next_row;
        col = next_col;
        lead += (across ? 2 * rows : 0) - (down ? 2 * cols : 0);
        borders += down + across;
    }
}

/* Whether a barrier may lie within `reach` of a cell on the map. */
KZ_RULE bool kz_is_near_barrier(const kz_jump_kernel *entry, const kz_shape *shape, int reach,
                                int row, int col) {
    if (!entry->clearance)
        return kz_meets_barriers(entry);
    return (entry->clearance[kz_part_at(shape, KZ_BLOCK_SIDE, row, col)] - 1) * KZ_BLOCK_SIDE <
           reach;
}

/* The greatest attraction is kept for squares of cells: a tile's own, and those within reach. */
enum {
    KZ_LAND_SIDE = 8,
    KZ_LAND_ROWS = KZ_TILE_ROWS / KZ_LAND_SIDE,
    KZ_LAND_COLS = KZ_TILE_COLS / KZ_LAND_SIDE,
    KZ_LAND_SQUARES = KZ_LAND_ROWS * KZ_LAND_COLS,
    KZ_MOST_LAND_SQUARES = 3 * KZ_LAND_ROWS * (KZ_LAND_COLS + 2 * KZ_LAND_ROWS),
};

/* For each of a tile's squares, the greatest attraction within the reach of one part. */
typedef struct {
    float most_attraction[KZ_LAND_SQUARES];
} kz_surroundings;

KZ_RULE int kz_land_square_of(int row, int col) {
    return row % KZ_TILE_ROWS / KZ_LAND_SIDE * KZ_LAND_COLS + col % KZ_TILE_COLS / KZ_LAND_SIDE;
}

KZ_RULE int kz_land_margin(const kz_move_part *part) {
    return (part->reach + KZ_LAND_SIDE - 1) / KZ_LAND_SIDE;
}

KZ_RULE int kz_land_squares_across(const kz_move_part *part) {
    return KZ_LAND_COLS + 2 * kz_land_margin(part);
}

KZ_RULE int kz_land_square_count(const kz_move_part *part) {
    return (KZ_LAND_ROWS + 2 * kz_land_margin(part)) * kz_land_squares_across(part);
}

KZ_RULE bool kz_is_attracted_part(const kz_move *move, const kz_move_part *part) {
    return part->slot >= 0 && kz_is_attracted(&move->jumps.jumps[part->slot]);
}

/* Of one of kz_land_square_count squares. Floats above 0 are in the order of their bits, and those
 * vectorise. */
KZ_RULE float kz_most_attraction_in(const kz_move_pass *pass, const kz_move_part *part,
                                    kz_tile tile, int square) {
    const kz_shape *shape = &pass->population.shape;
    const float *map = pass->move.jumps.jumps[part->slot].attraction.map;
    int across = kz_land_squares_across(part);
    int top = tile.row + (square / across - kz_land_margin(part)) * KZ_LAND_SIDE;
    int west = tile.col + (square % across - kz_land_margin(part)) * KZ_LAND_SIDE;
    int32_t most = 0;
    if (map && kz_is_on_map(shape, top, west, KZ_LAND_SIDE, KZ_LAND_SIDE)) {
        for (int row = top; row < top + KZ_LAND_SIDE; row++)
            for (int col = 0; col < KZ_LAND_SIDE; col++) {
                int32_t bits = (int32_t)kz_bits_of_float(map[kz_cell(shape, row, west) + col]);
                most = bits > most ? bits : most;
            }
    } else if (shape->wrap || kz_is_on_map(shape, top, west, 1, 1)) {
        for (int cell = 0; cell < KZ_LAND_SIDE * KZ_LAND_SIDE; cell++) {
            int32_t bits = (int32_t)kz_bits_of_float(
                kz_land_at(map, shape, top + cell / KZ_LAND_SIDE, west + cell % KZ_LAND_SIDE));
            most = bits > most ? bits : most;
        }
    }
    return kz_float_of_bits((uint32_t)most);
}

/* Fills in one of the tile's own squares. */
KZ_RULE void kz_find_surroundings(const kz_move_part *part, const float *squares, int square,
                                  kz_surroundings *around) {
    int across = kz_land_squares_across(part);
    int last = 2 * kz_land_margin(part);
    const float *corner = squares + (square / KZ_LAND_COLS * across + square % KZ_LAND_COLS);
    float most = 0.0F;
    for (int row = 0; row <= last; row++)
        for (int col = 0; col <= last; col++)
            most = corner[row * across + col] > most ? corner[row * across + col] : most;
    around->most_attraction[square] = most;
}
