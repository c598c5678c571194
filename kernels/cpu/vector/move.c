/* The move pass on one tile, compiled once for each instruction set like tile_passes.c. */
#include "kernels/cpu/vector/tile.h"
#include "kernels/model/dispersal/move_pass.h"

void KZ_MOVE_TILE(const kz_move_pass *pass, kz_tile tile) {
    const kz_shape *shape = &pass->population.shape;
    kz_event_counts events = {0};
    for (int row = tile.row; row < tile.row + rows_of(shape, tile); row++)
        for (int col = tile.col; col < tile.col + cols_of(shape, tile); col += KZ_LANES)
            kz_move_lanes(&pass->population, &pass->move, row, col, &events);
    kz_add_events(pass->events, &events);
}
