/* The work on one tile. The build compiles this once for each instruction set, and names each
 * copy's table with KZ_TILE_PASSES. */
#include "kernels/cpu/cpu.h"
#include "kernels/model/cell_pass.h"

enum {
    MAX_REACH = KZ_TILE_ROWS,
    PATCH_ROWS = KZ_TILE_ROWS + 2 * MAX_REACH,
    PATCH_COLS = KZ_TILE_COLS + 2 * MAX_REACH,
};

/* The output of a tile and of the cells within reach of it. */
typedef struct {
    _Alignas(64) float output[PATCH_ROWS][PATCH_COLS];
    bool sends[PATCH_ROWS];
} patch;

static int rows_of(const kz_shape *shape, kz_tile tile) {
    return shape->rows - tile.row < KZ_TILE_ROWS ? shape->rows - tile.row : KZ_TILE_ROWS;
}

static int cols_of(const kz_shape *shape, kz_tile tile) {
    return shape->pitch - tile.col < KZ_TILE_COLS ? shape->pitch - tile.col : KZ_TILE_COLS;
}

static void load_patch(const kz_update *update, kz_tile tile, patch *around) {
    const kz_shape shape = update->shape;
    const kz_parents parents = update->parents;
    int reach = update->stencil.reach_cols;
    int cols = cols_of(&shape, tile);
    for (int line = 0; line < rows_of(&shape, tile) + 2 * update->stencil.reach_rows; line++) {
        int row = tile.row + line - update->stencil.reach_rows;
        float *output = around->output[line] + MAX_REACH;
        for (int col = 0; col < cols; col += KZ_LANES)
            kz_load_output_near(&parents, &shape, row, tile.col + col, output + col);
        for (int col = 0; col < reach; col++) {
            output[-1 - col] = kz_output_at(&parents, &shape, row, tile.col - 1 - col);
            output[cols + col] = kz_output_at(&parents, &shape, row, tile.col + cols + col);
        }
        uint32_t any = 0;
        for (int col = -reach; col < cols + reach; col++)
            any |= kz_bits_of_float(output[col]);
        around->sends[line] = any != 0;
    }
}

/* Out of line, so that the sums have the vector registers to themselves. */
__attribute__((noinline)) static bool gather(const kz_stencil *stencil, const patch *around,
                                             int row, int col, float rain[restrict KZ_LANES]) {
    float sums[KZ_LANES] = {0};
    int reach = stencil->reach_cols;
    for (int line = 0; line <= 2 * stencil->reach_rows; line++) {
        if (!around->sends[row + line])
            continue;
        const float *taps = stencil->taps + kz_tap_index(stencil, line - stencil->reach_rows, 0);
        const float *output = around->output[row + line] + MAX_REACH + col;
        for (int offset = -reach; offset <= reach; offset++) {
            float tap = taps[offset];
            if (tap == 0.0F)
                continue;
            KZ_EACH_LANE (lane)
                sums[lane] = fmaf(tap, output[offset + lane], sums[lane]);
        }
    }
    uint32_t any = 0;
    KZ_EACH_LANE (lane) {
        rain[lane] = sums[lane];
        any |= kz_bits_of_float(sums[lane]);
    }
    return any != 0;
}

/* Whether no one lives or has landed in the lanes. If so, they are as empty after the step. */
static bool stays_empty(const kz_update *update, size_t cell, uint32_t *landed) {
    if (update->rule == KZ_UPDATE_RAIN)
        return true;
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(update->parents.counts, cell, counts, outside);
    if (kz_any(counts) || (landed && kz_any(landed + cell)))
        return false;
    kz_store_living(update->after, cell, counts, outside);
    return true;
}

static void update_tile(const kz_update *update, kz_tile tile) {
    bool due = false;
    for (int reason = 0; reason < KZ_TILE_REASONS && !due; reason++)
        due = kz_tile_is_due(update, tile, reason);
    if (!due)
        return;
    patch around;
    load_patch(update, tile, &around);
    uint32_t *landed = kz_landed_in(update, tile);
    bool small = update->after.type == KZ_UINT8;
    kz_small_tally tally = {0};
    bool live = false;
    for (int row = 0; row < rows_of(&update->shape, tile); row++)
        for (int col = 0; col < cols_of(&update->shape, tile); col += KZ_LANES) {
            size_t cell = kz_cell(&update->shape, tile.row + row, tile.col + col);
            float rain[KZ_LANES];
            if (!gather(&update->stencil, &around, row, col, rain) &&
                stays_empty(update, cell, landed))
                continue;
            uint32_t counts[KZ_LANES];
            kz_update_lanes(update, update->rule, update->after.type, &update->random, cell, rain,
                            landed, counts);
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
    for (int row = 0; row < rows_of(&pass->extent, tile); row++)
        for (int col = 0; col < cols_of(&pass->extent, tile); col += KZ_LANES)
            kz_pass_lanes(pass, pass->kind, tile.row + row, tile.col + col, &losses);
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
