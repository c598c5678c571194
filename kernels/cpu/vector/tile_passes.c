/* The work on one tile. The build compiles this once for each instruction set, and names each
 * copy's table with KZ_TILE_PASSES. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector/jumps.h"
#include "kernels/cpu/vector/stencil.h"
#include "kernels/model/cell_pass.h"

enum { CACHE_LINE = 64 };

static int rows_of(const kz_shape *shape, kz_tile tile) {
    return shape->rows - tile.row < KZ_TILE_ROWS ? shape->rows - tile.row : KZ_TILE_ROWS;
}

/* A tile's rows are too short for the processor to see what comes next: the tile to the east. */
KZ_RULE void fetch_ahead(const void *map, size_t cell_bytes, size_t cell) {
    if (map)
        for (size_t byte = 0; byte < KZ_LANES * cell_bytes; byte += CACHE_LINE)
            __builtin_prefetch((const char *)map + (cell + KZ_TILE_COLS) * cell_bytes + byte, 0, 2);
}

KZ_RULE void fetch_plane_ahead(kz_plane plane, size_t cell) {
    fetch_ahead(plane.cells, kz_type_size(plane.type), cell);
}

static void update_tile(const kz_update *update, kz_tile tile) {
    bool due = false;
    for (int reason = 0; reason < KZ_TILE_REASONS && !due; reason++)
        due = kz_tile_is_due(update, tile, reason);
    if (!due)
        return;
    tile_rain rain;
    gather(update, tile, &rain);
    uint32_t *landed = kz_landed_in(update, tile);
    bool small = update->after.type == KZ_UINT8;
    kz_small_tally tally = {0};
    bool live = false;
    for (int row = 0; row < rows_of(&update->shape, tile); row++)
        for (int col = 0; col < cols_of(&update->shape, tile); col += KZ_LANES) {
            size_t cell = kz_cell(&update->shape, tile.row + row, tile.col + col);
            fetch_plane_ahead(update->parents.counts, cell + KZ_TILE_COLS);
            fetch_plane_ahead(update->after, cell);
            fetch_ahead(update->rates.survival.map, sizeof(float), cell);
            fetch_ahead(landed, sizeof *landed, cell);
            uint32_t counts[KZ_LANES];
            kz_update_lanes(update, update->rule, update->after.type, &update->random, cell,
                            rain.at[row] + col, landed, counts);
            live = live || kz_any(counts);
            if (small)
                kz_tally_small_lanes(&tally, counts, row, col);
        }
    kz_close_tile(update, tile, live);
    if (small && update->sums) {
        kz_tally wide = kz_widen_tally(tally);
        kz_add_tally(update->sums, &wide, tile);
    }
}

static void each_cell_of_tile(const kz_cell_pass *pass, kz_tile tile) {
    kz_losses losses = {0};
    landings landed;
    landed.count = 0;
    for (int row = 0; row < rows_of(&pass->extent, tile); row++)
        for (int col = 0; col < cols_of(&pass->extent, tile); col += KZ_LANES) {
            for (int stage = 0; pass->only && stage < pass->community.stage_count; stage++)
                fetch_plane_ahead(pass->community.stages[stage].counts,
                                  kz_cell(&pass->extent, tile.row + row, tile.col + col));
            if (pass->kind == KZ_PASS_JUMP)
                jump_lanes(pass, tile.row + row, tile.col + col, &landed);
            else
                kz_pass_lanes(pass, pass->kind, tile.row + row, tile.col + col, &losses);
        }
    count_landings(pass, &landed);
    kz_add_losses(pass->losses, &losses);
}

static void measure_tile(const kz_measure *measure, kz_tile tile) {
    kz_tally tally = {0};
    for (int row = 0; row < rows_of(&measure->shape, tile); row++)
        for (int col = 0; col < cols_of(&measure->shape, tile); col += KZ_LANES)
            kz_measure_lanes(measure, tile, row, col, &tally);
    kz_add_tally(measure->sums, &tally, tile);
}

const kz_tile_passes KZ_TILE_PASSES = {update_tile, each_cell_of_tile, measure_tile,
                                       KZ_MANAGE_TILE};
