/* The propagule pressure on one tile. Several rows are summed at once, so that each load serves
 * many taps. */
#pragma once

#include "kernels/cpu/vector/tile.h"
#include "kernels/model/population/update.h"

enum {
    MAX_REACH = KZ_TILE_ROWS,
    PATCH_ROWS = KZ_TILE_ROWS + 2 * MAX_REACH,
    PATCH_COLS = KZ_TILE_COLS + 2 * MAX_REACH,
    NEAR_ROWS = 16,
    WIDE_ROWS = KZ_TAP_MARGIN + 1,
#ifdef __AVX512F__
    WIDE_COLS = 64,
#else
    WIDE_COLS = 16,
#endif
};

/* The output of a tile and of the cells within reach of it. */
typedef struct {
    _Alignas(KZ_CACHE_LINE) float output[PATCH_ROWS][PATCH_COLS];
    bool sends[PATCH_ROWS];
} stencil_patch;

typedef struct {
    _Alignas(KZ_CACHE_LINE) float at[KZ_TILE_ROWS][KZ_TILE_COLS];
    int rows, cols; /* those on the map, which alone are filled */
} tile_pressure;

/* Loads the cells on either side of a row of the tile. Says whether any of them sends. */
KZ_RULE bool load_margins(const kz_parents *parents, const kz_shape *shape, int row, kz_tile tile,
                          int reach, float *output) {
    int cols = cols_of(shape, tile);
    bool on_map = row >= 0 && row < shape->rows && tile.col >= reach &&
                  tile.col + cols + reach <= shape->cols;
    uint32_t any = 0;
    for (int west = -1, east = cols; west >= -reach; west--, east++) {
        output[west] = on_map ? kz_output_of(parents, kz_cell(shape, row, tile.col + west))
                              : kz_output_at(parents, shape, row, tile.col + west);
        output[east] = on_map ? kz_output_of(parents, kz_cell(shape, row, tile.col + east))
                              : kz_output_at(parents, shape, row, tile.col + east);
        any |= kz_bits_of_float(output[west]) | kz_bits_of_float(output[east]);
    }
    return any != 0;
}

KZ_RULE void load_patch(const kz_update *update, kz_tile tile, int reach_rows, int reach,
                        stencil_patch *patch) {
    const kz_shape shape = update->shape;
    const kz_parents parents = update->parents;
    for (int line = 0; line < KZ_TILE_ROWS + 2 * reach_rows; line++) {
        int row = tile.row + line - reach_rows;
        float *output = patch->output[line] + MAX_REACH;
        bool sends = load_margins(&parents, &shape, row, tile, reach, output);
        for (int col = 0; col < cols_of(&shape, tile); col += KZ_LANES) {
            kz_load_output_near(&parents, &shape, row, tile.col + col, output + col);
            sends = sends || kz_any_float(output + col);
        }
        patch->sends[line] = sends;
    }
}

/* Whether the near taps are symmetric from north to south. */
static inline bool is_mirrored_vertically(const kz_stencil *stencil) {
    for (int down = 0; down < KZ_NEAR_REACH; down++)
        for (int tap = 0; tap < KZ_NEAR_SIDE; tap++)
            if (stencil->near[down][tap] != stencil->near[KZ_NEAR_SIDE - 1 - down][tap])
                return false;
    return true;
}

/* Taps that are symmetric both ways are few enough to stay in registers. */
KZ_RULE void gather_near(const float taps[restrict KZ_NEAR_SIDE][KZ_NEAR_SIDE], bool mirrored,
                         bool vertical, const float output[restrict][PATCH_COLS], int cols,
                         float pressure[restrict][KZ_TILE_COLS]) {
    for (int col = 0; col < cols; col++) {
        float sums[NEAR_ROWS] = {0};
#pragma GCC unroll 32
        for (int line = 0; line < NEAR_ROWS + 2 * KZ_NEAR_REACH; line++) {
            const float *west = output[line] + MAX_REACH - KZ_NEAR_REACH + col;
            KZ_UNROLL
            for (int tap = 0; tap < KZ_NEAR_SIDE; tap++) {
                if (mirrored && tap > KZ_NEAR_REACH)
                    continue;
                float sent = west[tap];
                if (mirrored && tap < KZ_NEAR_REACH)
                    sent += west[KZ_NEAR_SIDE - 1 - tap];
                KZ_UNROLL
                for (int down = 0; down < KZ_NEAR_SIDE; down++) {
                    int row = line - down;
                    int same = vertical && down > KZ_NEAR_REACH ? KZ_NEAR_SIDE - 1 - down : down;
                    if (row >= 0 && row < NEAR_ROWS)
                        sums[row] = fmaf(taps[same][tap], sent, sums[row]);
                }
            }
            if (line >= 2 * KZ_NEAR_REACH)
                pressure[line - 2 * KZ_NEAR_REACH][col] = sums[line - 2 * KZ_NEAR_REACH];
        }
    }
}

/* Out of line, so that the sums have the vector registers to themselves. */
__attribute__((noinline)) static void gather_wide(const kz_stencil *stencil,
                                                  const stencil_patch *patch, int top, int col,
                                                  tile_pressure *pressure) {
    float sums[WIDE_ROWS][WIDE_COLS] = {{0}};
    int reach = stencil->reach_cols;
    ptrdiff_t above = 2 * (ptrdiff_t)stencil->halo;
    // NOLINTBEGIN(clang-analyzer-core.*): it supposes a negative reach, and so an empty patch
    for (int line = 0; line < WIDE_ROWS + 2 * stencil->reach_rows; line++) {
        if (!patch->sends[top + line])
            continue;
        const float *taps = stencil->taps + kz_tap_index(stencil, line - stencil->reach_rows, 0);
        const float *output = patch->output[top + line] + MAX_REACH + col;
        for (int offset = -reach; stencil->mirrored && offset < 0; offset++)
            for (int lane = 0; lane < WIDE_COLS; lane++) {
                float sent = output[offset + lane] + output[lane - offset];
                KZ_UNROLL
                for (int row = 0; row < WIDE_ROWS; row++)
                    sums[row][lane] = fmaf(taps[offset - row * above], sent, sums[row][lane]);
            }
        int unfolded = stencil->mirrored ? 0 : reach;
        for (int offset = -unfolded; offset <= unfolded; offset++)
            for (int lane = 0; lane < WIDE_COLS; lane++) {
                KZ_UNROLL
                for (int row = 0; row < WIDE_ROWS; row++)
                    sums[row][lane] =
                        fmaf(taps[offset - row * above], output[offset + lane], sums[row][lane]);
            }
    }
    // NOLINTEND(clang-analyzer-core.*)
    for (int row = 0; row < WIDE_ROWS; row++)
        for (int lane = 0; lane < WIDE_COLS; lane++)
            pressure->at[top + row][col + lane] = sums[row][lane];
}

__attribute__((noinline)) static void gather(const kz_update *update, kz_tile tile,
                                             tile_pressure *pressure) {
    const kz_stencil *stencil = &update->stencil;
    int rows = pressure->rows = rows_of(&update->shape, tile);
    int cols = pressure->cols = cols_of(&update->shape, tile);
    if (stencil->empty) {
        memset(pressure->at, 0, sizeof pressure->at);
        return;
    }
    stencil_patch patch;
    memset(patch.sends, 0, sizeof patch.sends);
    if (!kz_is_near(stencil)) {
        /* The last run of lanes may reach past a narrow tile. */
        if (cols < KZ_TILE_COLS)
            memset(patch.output, 0, sizeof patch.output);
        load_patch(update, tile, stencil->reach_rows, stencil->reach_cols, &patch);
        for (int top = 0; top < rows; top += WIDE_ROWS)
            for (int col = 0; col < cols; col += WIDE_COLS)
                gather_wide(stencil, &patch, top, col, pressure);
        return;
    }
    load_patch(update, tile, KZ_NEAR_REACH, KZ_NEAR_REACH, &patch);
    bool vertical = is_mirrored_vertically(stencil);
    const stencil_patch *loaded = &patch;
    for (int top = 0; top < rows; top += NEAR_ROWS) {
        if (!memchr(patch.sends + top, true, NEAR_ROWS + 2 * KZ_NEAR_REACH))
            memset(pressure->at[top], 0, NEAR_ROWS * sizeof *pressure->at);
        else if (stencil->mirrored && vertical)
            gather_near(stencil->near, true, true, loaded->output + top, cols, pressure->at + top);
        else if (stencil->mirrored)
            gather_near(stencil->near, true, false, loaded->output + top, cols, pressure->at + top);
        else
            gather_near(stencil->near, false, false, loaded->output + top, cols,
                        pressure->at + top);
    }
}

KZ_RULE void add_earlier_pressure(const kz_update *update, kz_tile tile,
                                  tile_pressure *restrict pressure) {
    const float *attraction = update->attraction;
    for (int row = 0; attraction && row < pressure->rows; row++)
        for (int col = 0; col < pressure->cols; col += KZ_LANES) {
            size_t cell = kz_cell(&update->shape, tile.row + row, tile.col + col);
            prefetch(attraction, sizeof *attraction, cell);
            KZ_EACH_LANE (lane)
                pressure->at[row][col + lane] *= attraction[cell + lane];
        }
    const float *added = kz_added_in(update, tile);
    for (int row = 0; added && row < pressure->rows; row++)
        for (int col = 0; col < pressure->cols; col += KZ_LANES) {
            size_t cell = kz_cell(&update->shape, tile.row + row, tile.col + col);
            prefetch(added, sizeof *added, cell);
            KZ_EACH_LANE (lane)
                pressure->at[row][col + lane] += added[cell + lane];
        }
}
