/* The propagule pressure on a tile, of which some cells are left to the path pass. */
#pragma once

#include "kernels/cpu/vector/stencil.h"
#include "kernels/model/dispersal/barrier_maps.h"

__attribute__((noinline)) static void gather_omitting(const kz_update *update, kz_tile tile,
                                                      tile_pressure *pressure) {
    enum { AT_ONCE = 32 };
    const kz_shape *shape = &update->shape;
    pressure->rows = rows_of(shape, tile);
    pressure->cols = cols_of(shape, tile);
    uint32_t omitted[KZ_TILE_ROWS][KZ_TILE_COLS / AT_ONCE];
    uint32_t all = UINT32_MAX;
    for (int row = 0; row < pressure->rows; row++)
        for (int col = 0; col < pressure->cols; col += AT_ONCE)
            all &= omitted[row][col / AT_ONCE] = kz_cell_bits(
                update->omitted, kz_cell(shape, tile.row + row, tile.col + col), AT_ONCE);
    if (all == UINT32_MAX) {
        memset(pressure->at, 0, sizeof pressure->at);
        return;
    }
    gather(update, tile, pressure);
    for (int row = 0; row < rows_of(shape, tile); row++)
        for (int col = 0; col < cols_of(shape, tile); col += AT_ONCE) {
            uint32_t bits = omitted[row][col / AT_ONCE];
            float *at = pressure->at[row] + col;
            if (bits)
#pragma GCC unroll 1
                for (int lane = 0; lane < AT_ONCE; lane++)
                    at[lane] = bits >> lane & 1 ? 0.0F : at[lane];
        }
}
