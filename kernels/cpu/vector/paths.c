/* The path pass on one tile, and the mapping of barriers. A *group* is KZ_PATH_LANES cells of a
 * row, which are summed together if any needs it. */
#include "kernels/cpu/vector/tile.h"
#include "kernels/model/dispersal/path_pass.h"

enum {
    PATCH_LINES = KZ_TILE_ROWS + 2 * KZ_MAX_PATH_REACH,
    /* A set of lanes on either side, and padding, so that lines differ in their cache sets. */
    PATCH_SETS = KZ_TILE_COLS / KZ_LANES + 2,
    PATCH_PITCH = PATCH_SETS * KZ_LANES + KZ_PATH_LANES,
    SET_GROUPS = KZ_LANES / KZ_PATH_LANES,
};

/* The cells within reach of a tile. Only the sets of lanes that it needs are filled. */
typedef struct {
    _Alignas(KZ_CACHE_LINE) float output[PATCH_LINES][PATCH_PITCH];
    float permeability[PATCH_LINES][PATCH_PITCH];
    uint32_t sending[PATCH_LINES]; /* a bit for each group, as are all sets of groups here */
} path_patch;

static uint32_t flagged_groups(const kz_path_pass *pass, kz_tile tile, int row) {
    size_t first = kz_cell(&pass->shape, tile.row + row, tile.col);
    uint32_t groups = 0;
    for (int col = 0; col < cols_of(&pass->shape, tile); col += KZ_PATH_LANES)
        groups |= (uint32_t)(kz_cell_bits(pass->maps.near, first + col, KZ_PATH_LANES) != 0)
                  << (SET_GROUPS + col / KZ_PATH_LANES);
    return groups;
}

/* The groups within reach of any of those in lines `first` to `last`. */
static uint32_t groups_near(const uint32_t *groups, int first, int last, int reach_cols) {
    uint32_t near = 0;
    for (int line = first; line <= last; line++)
        near |= groups[line];
    for (int cols = 0; cols < reach_cols; cols += KZ_PATH_LANES)
        near |= near << 1 | near >> 1;
    return near;
}

KZ_RULE uint32_t groups_with(const float values[KZ_LANES]) {
    uint32_t bits[KZ_LANES];
    KZ_EACH_LANE (lane)
        bits[lane] = kz_bits_of_float(values[lane]);
    uint64_t lanes = kz_lanes_with(bits);
    uint32_t groups = 0;
    for (int group = 0; group < SET_GROUPS; group++)
        groups |=
            (uint32_t)(kz_cell_bits(&lanes, (size_t)group * KZ_PATH_LANES, KZ_PATH_LANES) != 0)
            << group;
    return groups;
}

/* Loads the output or the permeability within reach of the wanted groups of the tile's rows. */
KZ_RULE void load_near(const kz_path_pass *restrict pass, kz_tile tile, const uint32_t *wanted,
                       bool output, path_patch *restrict patch) {
    int reach = pass->tree.reach_rows;
    for (int line = 0; line < KZ_TILE_ROWS + 2 * reach; line++) {
        uint32_t needed =
            groups_near(wanted, line > 2 * reach ? line - 2 * reach : 0,
                        line < KZ_TILE_ROWS ? line : KZ_TILE_ROWS - 1, pass->tree.reach_cols);
        for (int set = 0; set < PATCH_SETS; set++) {
            if (!(needed >> set * SET_GROUPS & ((1U << SET_GROUPS) - 1)))
                continue;
            int row = tile.row + line - reach;
            int col = tile.col + (set - 1) * KZ_LANES;
            float *values = (output ? patch->output : patch->permeability)[line];
            values += (ptrdiff_t)set * KZ_LANES;
            if (output) {
                kz_load_output_near(&pass->parents, &pass->shape, row, col, values);
                patch->sending[line] |= groups_with(values) << set * SET_GROUPS;
            } else {
                kz_load_permeability_near(pass->permeability, &pass->shape, row, col, values);
            }
        }
    }
}

/* Says whether it adds any. Out of line, so that the sums have the registers to themselves. */
__attribute__((noinline)) static bool add_group(const kz_path_tree *restrict tree,
                                                kz_path_patch patch, uint32_t flagged,
                                                const float *restrict attraction,
                                                float *restrict pressure) {
    uint32_t wanted[KZ_PATH_LANES];
    uint32_t enterable = 0;
    KZ_EACH_PATH_LANE (lane) {
        wanted[lane] = -(flagged >> lane & 1);
        enterable |= wanted[lane] & kz_bits_of_float(patch.permeability[lane]);
    }
    kz_quadrant_sums sums = {{0}};
    patch.row_stride = PATCH_PITCH;
    patch.lane_stride = 1;
    if (enterable)
        kz_sum_path_tree(tree, patch, sums);
    float added[KZ_PATH_LANES];
    KZ_EACH_PATH_LANE (lane)
        added[lane] = kz_pressure_by_paths(tree, patch, sums, lane);
    if (attraction)
        KZ_EACH_PATH_LANE (lane)
            added[lane] *= attraction[lane];
    uint32_t any = 0;
    KZ_EACH_PATH_LANE (lane) {
        uint32_t bits = kz_bits_of_float(added[lane]);
        pressure[lane] += kz_float_of_bits(bits & wanted[lane]);
        any |= bits & wanted[lane];
    }
    return any;
}

static bool has_flagged_square(const kz_path_pass *pass, kz_tile tile) {
    return memchr(pass->maps.near_squares +
                      kz_part_at(&pass->shape, KZ_SQUARE_SIDE, tile.row, tile.col),
                  1, (size_t)cols_of(&pass->shape, tile) / KZ_SQUARE_SIDE);
}

void KZ_PATH_TILE(const kz_path_pass *pass, kz_tile tile) {
    if (!has_flagged_square(pass, tile) || !kz_has_live_neighbour(pass, tile))
        return;
    const kz_path_tree *tree = &pass->tree;
    int rows = rows_of(&pass->shape, tile);
    uint32_t wanted[KZ_TILE_ROWS] = {0};
    for (int row = 0; row < rows; row++)
        wanted[row] = flagged_groups(pass, tile, row);
    path_patch patch;
    memset(patch.sending, 0, sizeof patch.sending);
    load_near(pass, tile, wanted, true, &patch);
    for (int row = 0; row < rows; row++)
        wanted[row] &=
            groups_near(patch.sending, row, row + 2 * tree->reach_rows, tree->reach_cols);
    load_near(pass, tile, wanted, false, &patch);
    bool any = false;
    for (int row = 0; row < rows; row++)
        for (uint32_t left = wanted[row]; left; left &= left - 1) {
            int line = row + tree->reach_rows;
            int col = __builtin_ctz(left) * KZ_PATH_LANES;
            size_t cell = kz_cell(&pass->shape, tile.row + row, tile.col + col - KZ_LANES);
            kz_path_patch at = {.output = &patch.output[line][col],
                                .permeability = &patch.permeability[line][col]};
            any |=
                add_group(tree, at, kz_cell_bits(pass->maps.near, cell, KZ_PATH_LANES),
                          pass->attraction ? pass->attraction + cell : NULL, pass->pressure + cell);
        }
    if (any)
        kz_set_flag(pass->pressure_tiles + tile.index);
}

void KZ_MAP_BARRIERS(const kz_barrier_mapping *mapping, size_t first_item, size_t end) {
    for (size_t item = first_item; item < end; item++)
        kz_map_barriers(mapping, item);
}
