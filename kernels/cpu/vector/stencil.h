/* The propagule pressure on one tile. Several rows are summed at once, so that each load serves
 * many taps. */
#pragma once

#include "kernels/cpu/vector/tile.h"
#include "kernels/model/core/margins.h"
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
    GROUP = 16, /* columns */
};

/* The output of a tile and of the cells within reach of it. */
typedef struct {
    _Alignas(KZ_CACHE_LINE) float output[PATCH_ROWS][PATCH_COLS];
    uint16_t sends[PATCH_ROWS]; /* a bit for each group that has any output */
} stencil_patch;

typedef struct {
    _Alignas(KZ_CACHE_LINE) float at[KZ_TILE_ROWS][KZ_TILE_COLS];
    int rows, cols; /* those on the map, which alone are filled */
} tile_pressure;

_Static_assert(GROUP * sizeof(float) == KZ_CACHE_LINE, "any_bits takes a group");

KZ_RULE unsigned sending_groups(const stencil_patch *patch, int first_line, int lines) {
    uint16_t groups = 0;
    for (int line = first_line; line < first_line + lines; line++)
        groups |= patch->sends[line];
    return groups;
}

/* The patch's groups that are within reach of some columns of the tile. */
KZ_RULE unsigned groups_within(int reach, int col, int cols) {
    int first = (MAX_REACH + col - reach) / GROUP;
    int last = (MAX_REACH + col + cols - 1 + reach) / GROUP;
    return (2U << last) - (1U << first);
}

/* As kz_load_unscaled, for a group. `type` repeats that of the counts, to make it a constant. */
KZ_RULE void load_group(const kz_parents *parents, kz_type type, size_t cell,
                        float *restrict output) {
    if (type == KZ_FLOAT32) {
        memcpy(output, parents->output + cell, GROUP * sizeof *output);
        return;
    }
    uint32_t counts[GROUP];
#ifdef __AVX512F__
    /* Compilers widen so few bytes in small pieces. */
    if (type == KZ_UINT8)
        _mm512_storeu_si512(counts,
                            _mm512_cvtepu8_epi32(_mm_loadu_si128(
                                (const __m128i *)((uint8_t *)parents->counts.cells + cell))));
    else if (type == KZ_UINT16)
        _mm512_storeu_si512(counts,
                            _mm512_cvtepu16_epi32(_mm256_loadu_si256(
                                (const __m256i *)((uint16_t *)parents->counts.cells + cell))));
    else
#endif
        for (int i = 0; i < GROUP; i++)
            counts[i] = kz_count_at((kz_plane){parents->counts.cells, type}, cell + i);
    float living[GROUP];
#pragma GCC unroll 1
    for (int i = 0; i < GROUP; i++)
        living[i] = kz_float_of_count(counts[i] == kz_outside(type) ? 0 : counts[i], type);
    kz_field fecundity = parents->fecundity;
    if (fecundity.map)
#pragma GCC unroll 1
        for (int i = 0; i < GROUP; i++)
            output[i] = fecundity.map[cell + i] * fecundity.number * living[i];
    else
#pragma GCC unroll 1
        for (int i = 0; i < GROUP; i++)
            output[i] = fecundity.number * living[i];
    if (parents->allee > 0.0F)
#pragma GCC unroll 1
        for (int i = 0; i < GROUP; i++)
            output[i] *= kz_allee_factor(living[i], parents->allee);
}

/* Loads the patch's cells within a rectangle of the map. Its first line is `first_row`. */
KZ_RULE void load_part(const kz_update *update, kz_type type, kz_rectangle part, int first_row,
                       int first_col, stencil_patch *restrict patch) {
    const kz_parents parents = update->parents;
    for (int row = part.top; row < part.bottom; row++) {
        size_t cell = kz_cell(&update->shape, row, part.west);
        float *output = patch->output[row - first_row];
        unsigned sends = 0;
        for (int col = part.west - first_col; col < part.east - first_col;
             col += GROUP, cell += GROUP) {
            load_group(&parents, type, cell, output + col);
            if (parents.scales)
#pragma GCC unroll 1
                for (int i = 0; i < GROUP; i++)
                    output[col + i] *= parents.scales[cell + i];
            sends |= any_bits(output + col) << col / GROUP;
        }
        patch->sends[row - first_row] = (uint16_t)sends;
    }
}

/* Loads the cells of a line that lie west and east of `part`: zeros, unless the edge wraps. */
KZ_RULE void load_rest_of_line(const kz_update *update, kz_rectangle whole, kz_rectangle part,
                               int row, int first_col, bool wraps, stencil_patch *restrict patch) {
    bool loaded = row >= part.top && row < part.bottom;
    int line = row - whole.top;
    for (int col = whole.west; col < whole.east; col += GROUP) {
        if (loaded && col == part.west && (col = part.east) >= whole.east)
            return;
        float *output = patch->output[line] + (col - first_col);
        memset(output, 0, GROUP * sizeof *output);
        for (int i = 0; wraps && i < GROUP; i++)
            output[i] = kz_output_at(&update->parents, &update->shape, row, col + i);
        if (wraps)
            patch->sends[line] |= (uint16_t)(any_bits(output) << (col - first_col) / GROUP);
    }
}

/* The rectangle around the flagged tiles among a tile and its neighbours. */
KZ_RULE kz_rectangle around_live_tiles(const kz_update *update, kz_tile tile) {
    enum {
        NORTH = 07,
        MIDDLE_ROW = 070,
        SOUTH = 0700,
        WEST = 0111,
        MIDDLE_COL = 0222,
        EAST = 0444
    };
    unsigned live = 0;
    for (int neighbour = 0; neighbour < KZ_NEIGHBOURS; neighbour++)
        live |= (unsigned)kz_tile_is_due(update, tile, neighbour) << neighbour;
    int top = live & NORTH ? -1 : !(live & MIDDLE_ROW);
    int bottom = live & SOUTH ? 2 : !!(live & MIDDLE_ROW);
    int west = live & WEST ? -1 : !(live & MIDDLE_COL);
    int east = live & EAST ? 2 : !!(live & MIDDLE_COL);
    return (kz_rectangle){tile.row + top * KZ_TILE_ROWS, tile.col + west * KZ_TILE_COLS,
                          tile.row + bottom * KZ_TILE_ROWS, tile.col + east * KZ_TILE_COLS};
}

/* Says whether any cell sends. If none does, the patch is left unfinished. */
__attribute__((noinline)) static bool load_patch(const kz_update *update, kz_tile tile,
                                                 int reach_rows, int reach_cols,
                                                 stencil_patch *patch) {
    const kz_shape *shape = &update->shape;
    kz_rectangle own = {tile.row, tile.col, tile.row + KZ_TILE_ROWS,
                        tile.col + cols_of(shape, tile)};
    kz_rectangle whole = kz_widened(own, reach_rows, (reach_cols + GROUP - 1) / GROUP * GROUP);
    bool wraps = kz_margin_may_wrap(shape, tile);
    kz_rectangle map = {0, 0, shape->rows, wraps ? shape->cols / GROUP * GROUP : shape->pitch};
    kz_rectangle part = kz_overlap(map, whole);
    if (!wraps)
        part = kz_overlap(around_live_tiles(update, tile), part);
    if (part.west >= part.east)
        part.bottom = part.top;
    int first_col = tile.col - MAX_REACH;
    memset(patch->sends, 0, sizeof patch->sends);
    if (update->parents.output)
        load_part(update, KZ_FLOAT32, part, whole.top, first_col, patch);
    else if (update->parents.counts.type == KZ_UINT8)
        load_part(update, KZ_UINT8, part, whole.top, first_col, patch);
    else if (update->parents.counts.type == KZ_UINT16)
        load_part(update, KZ_UINT16, part, whole.top, first_col, patch);
    else
        load_part(update, KZ_UINT32, part, whole.top, first_col, patch);
    if (!wraps && !sending_groups(patch, 0, PATCH_ROWS))
        return false;
    /* A wide stencil reads only the lines that send. */
    bool all_lines = wraps || kz_is_near(&update->stencil);
    for (int row = whole.top; row < whole.bottom; row++)
        if (all_lines || patch->sends[row - whole.top])
            load_rest_of_line(update, whole, part, row, first_col, wraps, patch);
    return true;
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

/* For each line that reaches a block of WIDE_ROWS rows, how far its taps for them reach. A radial
 * kernel's corners are zeros. */
typedef struct {
    int8_t of_line[WIDE_ROWS + 2 * MAX_REACH];
} line_reaches;

static void find_line_reaches(const kz_stencil *stencil, line_reaches *reaches) {
    *reaches = (line_reaches){{0}};
    for (int line = 0; line <= 2 * stencil->reach_rows; line++) {
        const float *taps = stencil->taps + kz_tap_index(stencil, line - stencil->reach_rows, 0);
        int reach = stencil->reach_cols;
        while (reach > 0 && taps[-reach] == 0.0F && taps[reach] == 0.0F)
            reach--;
        for (int8_t *each = reaches->of_line + line; each < reaches->of_line + line + WIDE_ROWS;
             each++)
            *each = (int8_t)(reach > *each ? reach : *each);
    }
}

/* Adds one line of the patch to the block's rows from `first` up to `end`. */
KZ_RULE void gather_line(const kz_stencil *stencil, int line, int reach, const float *output,
                         int first, int end, int cols, float sums[WIDE_ROWS][WIDE_COLS]) {
    const float *taps = stencil->taps + kz_tap_index(stencil, line - stencil->reach_rows, 0);
    ptrdiff_t above = 2 * (ptrdiff_t)stencil->halo;
    // NOLINTBEGIN(clang-analyzer-core.*): it supposes a negative reach, and so an empty patch
    for (int offset = -reach; stencil->mirrored && offset < 0; offset++)
        for (int lane = 0; lane < cols; lane++) {
            float sent = output[offset + lane] + output[lane - offset];
            KZ_UNROLL
            for (int row = first; row < end; row++)
                sums[row][lane] = fmaf(taps[offset - row * above], sent, sums[row][lane]);
        }
    int unfolded = stencil->mirrored ? 0 : reach;
    for (int offset = -unfolded; offset <= unfolded; offset++)
        for (int lane = 0; lane < cols; lane++) {
            KZ_UNROLL
            for (int row = first; row < end; row++)
                sums[row][lane] =
                    fmaf(taps[offset - row * above], output[offset + lane], sums[row][lane]);
        }
    // NOLINTEND(clang-analyzer-core.*)
}

typedef struct {
    const kz_stencil *stencil;
    const stencil_patch *patch;
    line_reaches reaches;
    tile_pressure *pressure;
} wide_sum;

/* The outer lines reach only half of the block's rows. */
KZ_RULE void gather_block(const wide_sum *self, int top, int col, int cols) {
    enum { HALF = WIDE_ROWS / 2 };
    const kz_stencil stencil = *self->stencil;
    const uint16_t *sends = self->patch->sends + top;
    const float(*output)[PATCH_COLS] = self->patch->output + top;
    const int8_t *reach = self->reaches.of_line;
    unsigned near = groups_within(stencil.reach_cols, col, cols);
    float sums[WIDE_ROWS][WIDE_COLS] = {{0}};
    int line = 0;
    for (; line < HALF; line++)
        if (sends[line] & near)
            gather_line(&stencil, line, reach[line], output[line] + MAX_REACH + col, 0, HALF, cols,
                        sums);
    for (; line < HALF + 2 * stencil.reach_rows; line++)
        if (sends[line] & near)
            gather_line(&stencil, line, reach[line], output[line] + MAX_REACH + col, 0, WIDE_ROWS,
                        cols, sums);
    for (; line < WIDE_ROWS + 2 * stencil.reach_rows; line++)
        if (sends[line] & near)
            gather_line(&stencil, line, reach[line], output[line] + MAX_REACH + col, HALF,
                        WIDE_ROWS, cols, sums);
    for (int row = 0; row < WIDE_ROWS; row++)
        for (int lane = 0; lane < cols; lane++)
            self->pressure->at[top + row][col + lane] = sums[row][lane];
}

/* Out of line, so that the sums have the vector registers to themselves. */
__attribute__((noinline)) static void gather_whole_block(const wide_sum *self, int top, int col) {
    gather_block(self, top, col, WIDE_COLS);
}

__attribute__((noinline)) static void gather_half_block(const wide_sum *self, int top, int col) {
    gather_block(self, top, col, WIDE_COLS / 2);
}

KZ_RULE void gather_wide(const kz_stencil *stencil, const stencil_patch *patch,
                         tile_pressure *pressure) {
    enum { HALF = WIDE_COLS / 2 };
    wide_sum self = {stencil, patch, .pressure = pressure};
    find_line_reaches(stencil, &self.reaches);
    for (int top = 0; top < pressure->rows; top += WIDE_ROWS) {
        unsigned groups = sending_groups(patch, top, WIDE_ROWS + 2 * stencil->reach_rows);
        for (int col = 0; col < pressure->cols; col += HALF) {
            if (!(groups & groups_within(stencil->reach_cols, col, HALF))) {
                for (int row = top; row < top + WIDE_ROWS; row++)
                    for (int lane = 0; lane < HALF; lane++)
                        pressure->at[row][col + lane] = 0.0F;
            } else if (col + HALF < pressure->cols &&
                       groups & groups_within(stencil->reach_cols, col + HALF, HALF)) {
                gather_whole_block(&self, top, col);
                col += HALF;
            } else {
                gather_half_block(&self, top, col);
            }
        }
    }
}

/* Whether only its neighbours' flags make a tile due. */
KZ_RULE bool stays_without_pressure(const kz_update *update, kz_tile tile) {
    bool due = kz_added_in(update, tile) || kz_tile_is_due(update, tile, KZ_ITSELF);
    for (int reason = KZ_NEIGHBOURS; reason < KZ_TILE_REASONS; reason++)
        due = due || kz_tile_is_due(update, tile, reason);
    return !due;
}

/* Says whether there may be any pressure. */
__attribute__((noinline)) static bool gather(const kz_update *update, kz_tile tile,
                                             tile_pressure *pressure) {
    const kz_stencil *stencil = &update->stencil;
    int rows = pressure->rows = rows_of(&update->shape, tile);
    int cols = pressure->cols = cols_of(&update->shape, tile);
    bool near = kz_is_near(stencil);
    stencil_patch patch;
    if (stencil->empty || !load_patch(update, tile, near ? KZ_NEAR_REACH : stencil->reach_rows,
                                      near ? KZ_NEAR_REACH : stencil->reach_cols, &patch)) {
        memset(pressure->at, 0, sizeof pressure->at);
        return false;
    }
    if (!near) {
        gather_wide(stencil, &patch, pressure);
        return true;
    }
    bool vertical = is_mirrored_vertically(stencil);
    const stencil_patch *loaded = &patch;
    for (int top = 0; top < rows; top += NEAR_ROWS) {
        if (!sending_groups(&patch, top, NEAR_ROWS + 2 * KZ_NEAR_REACH))
            memset(pressure->at[top], 0, NEAR_ROWS * sizeof *pressure->at);
        else if (stencil->mirrored && vertical)
            gather_near(stencil->near, true, true, loaded->output + top, cols, pressure->at + top);
        else if (stencil->mirrored)
            gather_near(stencil->near, true, false, loaded->output + top, cols, pressure->at + top);
        else
            gather_near(stencil->near, false, false, loaded->output + top, cols,
                        pressure->at + top);
    }
    return true;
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
