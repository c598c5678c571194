/* The jump pass on one tile, compiled once for each instruction set like tile_passes.c. An atomic
 * add waits for its cell to come from memory, so landings are buffered while their cells are
 * prefetched. */
#include "kernels/cpu/vector/tile.h"
#include "kernels/model/dispersal/jump_pass.h"

enum { MOST_LANDINGS = 32 };

typedef struct {
    int count;
    int rows[MOST_LANDINGS], cols[MOST_LANDINGS];
} landings;

/* The part of a group that is on the map. */
typedef struct {
    int row, col, rows, cols;
} cell_group;

static void count_landings(const kz_jump_pass *pass, landings *pending) {
    for (int i = 0; i < pending->count; i++)
        kz_count_landing(pass, pending->rows[i], pending->cols[i]);
    pending->count = 0;
}

KZ_RULE void jump(const kz_jump_pass *pass, kz_stream *stream, int row, int col,
                  landings *pending) {
    if (!kz_jump_propagule(pass, stream, &row, &col))
        return;
    __builtin_prefetch(pass->landed + kz_cell(&pass->population.shape, row, col), 1);
    if (pending->count == MOST_LANDINGS)
        count_landings(pass, pending);
    pending->rows[pending->count] = row;
    pending->cols[pending->count++] = col;
}

KZ_RARE void jump_from(const kz_jump_pass *pass, int row, int col, uint32_t count,
                       landings *pending) {
    for (uint32_t propagule = 0;
         propagule < count && !kz_is_interrupted(&pass->population, propagule, 0); propagule++) {
        kz_stream stream = kz_jump_stream(pass, row, col, propagule);
        jump(pass, &stream, row, col, pending);
    }
}

KZ_RARE void jump_lanes(const kz_jump_pass *pass, int row, int col, landings *pending) {
    uint32_t counts[KZ_LANES];
    if (kz_count_jumps(pass, kz_cell(&pass->population.shape, row, col), counts))
        KZ_EACH_LANE_WITH (lane, counts)
            jump_from(pass, row, col + (int)lane, counts[lane], pending);
}

static void jump_by_cell(const kz_jump_pass *pass, cell_group group, landings *pending) {
    for (int row = group.row; row < group.row + group.rows; row++)
        for (int col = group.col; col < group.col + group.cols; col += KZ_LANES)
            jump_lanes(pass, row, col, pending);
}

static uint32_t weigh_columns(const kz_jump_pass *restrict pass, cell_group group,
                              uint32_t sums[restrict KZ_TILE_COLS]) {
    const kz_parents *parents = &pass->parents;
    for (int row = group.row; row < group.row + group.rows; row++)
        for (int col = 0; col < group.cols; col += KZ_LANES) {
            size_t cell = kz_cell(&pass->population.shape, row, group.col + col);
            prefetch_plane(parents->counts, cell);
            if (!parents->output &&
                is_blank(parents->counts.cells, kz_type_size(parents->counts.type), cell))
                continue;
            prefetch(parents->output, sizeof(float), cell);
            prefetch(parents->fecundity.map, sizeof(float), cell);
            prefetch(parents->scales, sizeof(float), cell);
            kz_add_jump_weights(pass, cell, sums + col);
        }
    uint32_t weight = 0;
    for (int col = 0; col < KZ_TILE_COLS; col++)
        weight += sums[col];
    return weight;
}

static void jump_group(const kz_jump_pass *pass, cell_group group, landings *pending) {
    _Alignas(KZ_CACHE_LINE) uint32_t columns[KZ_TILE_COLS] = {0};
    uint32_t weight = weigh_columns(pass, group, columns);
    if (weight == 0)
        return;
    if (!kz_jumps_are_rare(weight)) {
        jump_by_cell(pass, group, pending);
        return;
    }
    uint32_t count = kz_count_candidates(pass, group.row, group.col, weight);
    for (uint32_t col = 0, west = 0; count > 0 && col < KZ_TILE_COLS; col++) {
        uint32_t own = columns[col];
        columns[col] = west;
        west += own;
    }
    for (uint32_t candidate = 0;
         candidate < count && !kz_is_interrupted(&pass->population, candidate, 0); candidate++) {
        int row = group.row;
        int col = group.col;
        kz_stream stream = kz_jump_stream(pass, row, col, candidate);
        if (kz_find_sender(pass, columns, weight, &stream, &row, &col))
            jump(pass, &stream, row, col, pending);
    }
}

void KZ_JUMP_TILE(const kz_jump_pass *pass, kz_tile tile) {
    const kz_shape *shape = &pass->population.shape;
    landings pending;
    pending.count = 0;
    for (int top = 0; top < rows_of(shape, tile); top += KZ_GROUP_ROWS) {
        int left = rows_of(shape, tile) - top;
        cell_group group = {tile.row + top, tile.col, left < KZ_GROUP_ROWS ? left : KZ_GROUP_ROWS,
                            cols_of(shape, tile)};
        /* Under XORWOW a cell's numbers come from its own generator alone. */
        if (pass->population.random.xorwow)
            jump_by_cell(pass, group, &pending);
        else
            jump_group(pass, group, &pending);
    }
    count_landings(pass, &pending);
}
