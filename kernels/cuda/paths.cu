/* The path pass, and the mapping of barriers. A block takes a square at a time, and lists its
 * *pairs*, two cells of a column, that need the tree. Each thread then sums one pair. */
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/dispersal/path_pass.h"

namespace kudzu {

/* A set of a quadrant's short taps, with a bit for each. */
using TapSet = uint64_t;
constexpr int SIDE = KZ_SHORT_PATH_SIDE;

__host__ __device__ constexpr TapSet tap_at(int row, int col) {
    return row < SIDE && col < SIDE ? TapSet(1) << (row * SIDE + col) : 0;
}

/* Those whose paths go on from the cell with a lead of this sign. */
__host__ __device__ constexpr TapSet going_on(TapSet taps, int row, int col, int sign) {
    TapSet going = 0;
    for (int tap_row = row; tap_row < SIDE; tap_row++)
        for (int tap_col = col; tap_col < SIDE; tap_col++) {
            int lead = KZ_PATH_LEAD(tap_row, tap_col, row, col);
            going |= (lead > 0) - (lead < 0) == sign ? TapSet(1) << (tap_row * SIDE + tap_col) : 0;
        }
    return going & taps & ~tap_at(row, col);
}

/* A square of taps, or those of it that a radial kernel can reach. */
__host__ __device__ constexpr TapSet taps_within(int reach, bool round) {
    TapSet taps = 0;
    for (int row = 0; row <= reach; row++)
        for (int col = 0; col <= reach; col++) {
            int down = row ? row - 1 : 0, across = col ? col - 1 : 0;
            taps |= !round || down * down + across * across < reach * reach ? tap_at(row, col) : 0;
        }
    return taps & ~tap_at(0, 0);
}

/* Padded, so that the pairs of successive rows lie in different banks of shared memory. */
__host__ __device__ constexpr int patch_pitch(int halo) {
    return KZ_SQUARE_SIDE + 2 * halo + KZ_LANES;
}

/* The tree for one quadrant of a set of taps, unrolled. It then loads each cell once for both of a
 * pair, where kz_sum_path_tree loads it for each node, and shared memory is the limit. */
template <int quadrant> struct UnrolledTree {
    using Sums = float[KZ_PATH_LANES];
    static constexpr int PITCH = patch_pitch(SIDE);
    const kz_path_tree &tree;
    const kz_path_patch &patch;

    static __device__ constexpr int at(int row, int col, int lane) {
        return ((quadrant & 2 ? -row : row) + lane) * PITCH + (quadrant & 1 ? -col : col);
    }

    template <TapSet taps, int row, int col> __device__ void add_children(Sums &sums) const {
        constexpr TapSet past_corner = going_on(taps, row, col, 0);
        add_node<going_on(taps, row, col, -1), row, col + 1>(sums);
        add_node<going_on(taps, row, col, 1), row + 1, col>(sums);
        if constexpr (past_corner != 0) {
            Sums beyond = {};
            add_node<past_corner, row + 1, col + 1>(beyond);
            KZ_EACH_PATH_LANE (lane)
                sums[lane] =
                    fmaf(patch.permeability[at(row + 1, col, lane)],
                         beyond[lane] * patch.permeability[at(row, col + 1, lane)], sums[lane]);
        }
    }

    template <TapSet taps, int row, int col> __device__ void add_node(Sums &sums) const {
        if constexpr ((taps & ~tap_at(row, col)) != 0) {
            Sums children = {};
            add_children<taps, row, col>(children);
            KZ_EACH_PATH_LANE (lane)
                sums[lane] =
                    fmaf(patch.permeability[at(row, col, lane)], children[lane], sums[lane]);
        }
        constexpr bool repeated = (row == 0 && quadrant & 2) || (col == 0 && quadrant & 1);
        if constexpr ((taps & tap_at(row, col)) != 0 && !repeated)
            KZ_EACH_PATH_LANE (lane)
                sums[lane] = fmaf(tree.short_taps[quadrant][row][col],
                                  patch.output[at(row, col, lane)], sums[lane]);
    }
};

/* The trees that are unrolled, by their reach: discs, between two squares for matrices. */
constexpr int LEAST_UNROLLED = 3, MOST_UNROLLED = SIDE - 1;

__host__ __device__ constexpr TapSet unrolled_taps(int reach) {
    return taps_within(reach, reach != LEAST_UNROLLED && reach != MOST_UNROLLED);
}

template <int reach = LEAST_UNROLLED>
__device__ void sum_unrolled(int wanted, const kz_path_tree &tree, const kz_path_patch &patch,
                             kz_quadrant_sums sums) {
    if constexpr (reach < MOST_UNROLLED)
        if (wanted > reach)
            return sum_unrolled<reach + 1>(wanted, tree, patch, sums);
    constexpr TapSet taps = unrolled_taps(reach);
    UnrolledTree<0>{tree, patch}.add_children<taps, 0, 0>(sums[0]);
    UnrolledTree<1>{tree, patch}.add_children<taps, 0, 0>(sums[1]);
    UnrolledTree<2>{tree, patch}.add_children<taps, 0, 0>(sums[2]);
    UnrolledTree<3>{tree, patch}.add_children<taps, 0, 0>(sums[3]);
}

/* If `unrolled`, the tree's reach in rows says which. */
template <bool unrolled> struct AddPaths {
    using Pass = kz_path_pass;
    static constexpr int RESIDENT = 3;
    static constexpr int PAIRS = KZ_SQUARE_SIDE * KZ_SQUARE_SIDE / KZ_PATH_LANES;
    static_assert(KZ_SQUARE_SIDE == WARP && KZ_SQUARE_SIDE == int(KZ_TILE_ROWS),
                  "a warp spans a square, and a square lies in one tile");

    static __host__ __device__ int halo(const Pass &pass) {
        return unrolled ? SIDE : (pass.tree.reach_cols + KZ_LANES - 1) / KZ_LANES * KZ_LANES;
    }

    static __host__ __device__ int patch_cells(const Pass &pass) {
        return (KZ_SQUARE_SIDE + 2 * pass.tree.reach_rows) * patch_pitch(halo(pass));
    }

    /* Says whether any of the thread's cells sends. */
    static __device__ bool load_patches(const Pass &pass, int top, int west, float *output,
                                        float *permeability) {
        int quads = (KZ_SQUARE_SIDE + 2 * halo(pass)) / KZ_LANES;
        uint32_t any = 0;
#pragma unroll 1
        for (int i = threadIdx.x; i < (KZ_SQUARE_SIDE + 2 * pass.tree.reach_rows) * quads;
             i += THREADS) {
            int line = i / quads, across = i % quads * KZ_LANES;
            int row = top - pass.tree.reach_rows + line, col = west - halo(pass) + across;
            float chances[KZ_LANES], sent[KZ_LANES];
            kz_load_permeability_near(pass.permeability, &pass.shape, row, col, chances);
            kz_load_output_near(&pass.parents, &pass.shape, row, col, sent);
            kz_store_floats(permeability, line * patch_pitch(halo(pass)) + across, chances);
            kz_store_floats(output, line * patch_pitch(halo(pass)) + across, sent);
            KZ_EACH_LANE (lane)
                any |= kz_bits_of_float(sent[lane]);
        }
        return any;
    }

    /* A pair of the square that the block has loaded. */
    struct Pair {
        size_t cell;
        kz_path_patch patch;

        __device__ Pair(const Pass &pass, int top, int west, const float *patches, int index) {
            int row = index / WARP * KZ_PATH_LANES, col = index % WARP;
            int pitch = patch_pitch(halo(pass));
            const float *output = patches + (pass.tree.reach_rows + row) * pitch + halo(pass) + col;
            cell = kz_cell(&pass.shape, top + row, west + col);
            patch = {output, output + patch_cells(pass), pitch, pitch};
        }

        /* `flagged` has a bit for each lane. No other thread has these cells, and an atomic add
         * would flush tiny numbers to zero. */
        __device__ bool add(const Pass &pass, unsigned flagged, bool enterable) const {
            float *pressure = pass.pressure + cell;
            float before[KZ_PATH_LANES];
            KZ_EACH_PATH_LANE (lane)
                before[lane] = flagged >> lane & 1 ? pressure[lane * pass.shape.pitch] : 0.0F;
            kz_quadrant_sums sums = {};
            if (enterable && unrolled)
                sum_unrolled(pass.tree.reach_rows, pass.tree, patch, sums);
            else if (enterable)
                kz_sum_path_tree(&pass.tree, patch, sums);
            bool any = false;
            KZ_EACH_PATH_LANE (lane) {
                float added = kz_pressure_by_paths(&pass.tree, patch, sums, lane);
                if (!(flagged >> lane & 1) || added == 0)
                    continue;
                if (pass.attraction)
                    added *= pass.attraction[cell + lane * pass.shape.pitch];
                pressure[lane * pass.shape.pitch] = before[lane] + added;
                any |= added != 0;
            }
            return any;
        }
    };

    /* Says whether the thread adds any. */
    static __device__ bool add_square(const Pass &pass, int top, int west) {
        extern __shared__ float4 memory[];
        __shared__ uint32_t flags[KZ_SQUARE_SIDE];
        __shared__ uint16_t list[PAIRS];
        __shared__ int listed;
        auto *patches = reinterpret_cast<float *>(memory);
        __syncthreads();
        if (int row = top + threadIdx.x; threadIdx.x < KZ_SQUARE_SIDE)
            flags[threadIdx.x] =
                row < pass.shape.rows
                    ? kz_cell_bits(pass.maps.near, kz_cell(&pass.shape, row, west), WARP)
                    : 0;
        if (threadIdx.x == 0)
            listed = 0;
        if (!__syncthreads_or(load_patches(pass, top, west, patches, patches + patch_cells(pass))))
            return false;
        auto flags_of = [&](int index) {
            const uint32_t *rows = flags + index / WARP * KZ_PATH_LANES;
            return (rows[0] >> index % WARP & 1) | (rows[1] >> index % WARP & 1) << 1;
        };
        bool any = false;
#pragma unroll
        for (int base = 0; base < PAIRS; base += THREADS) {
            int index = base + threadIdx.x;
            Pair pair(pass, top, west, patches, index);
            unsigned flagged = flags_of(index);
            bool enterable = false;
            KZ_EACH_PATH_LANE (lane)
                enterable |= flagged >> lane & 1 &&
                             pair.patch.permeability[lane * pair.patch.lane_stride] != 0;
            unsigned wanted = __ballot_sync(ALL_LANES, enterable);
            int first = lane_index() == 0 && wanted ? atomicAdd(&listed, __popc(wanted)) : 0;
            first = __shfl_sync(ALL_LANES, first, 0);
            if (enterable)
                list[first + __popc(wanted & ((1U << lane_index()) - 1))] = index;
            else if (flagged)
                any |= pair.add(pass, flagged, false);
        }
        __syncthreads();
#pragma unroll 1
        for (int i = threadIdx.x; i < listed; i += THREADS)
            any |= Pair(pass, top, west, patches, list[i]).add(pass, flags_of(list[i]), true);
        return any;
    }

    static __device__ void run(const Pass &pass) {
        const kz_shape &shape = pass.shape;
        unsigned across = shape.pitch / KZ_SQUARE_SIDE;
        auto tile_of_square = [&](unsigned square) {
            return kz_tile_at(&shape, square / across,
                              square % across / (KZ_TILE_COLS / KZ_SQUARE_SIDE));
        };
        size_t mine = blockIdx.x + size_t(threadIdx.x) * gridDim.x;
        /* One warp decides, since this pass may itself raise the flags of live tiles. */
        __shared__ unsigned due;
        if (threadIdx.x < WARP) {
            unsigned squares =
                __ballot_sync(ALL_LANES, mine < kz_part_count(&shape, KZ_SQUARE_SIDE) &&
                                             pass.maps.near_squares[mine] &&
                                             kz_has_live_neighbour(&pass, tile_of_square(mine)));
            if (threadIdx.x == 0)
                due = squares;
        }
        __syncthreads();
#pragma unroll 1
        for (unsigned left = due; left; left &= left - 1) {
            unsigned square = blockIdx.x + (__ffs(left) - 1) * gridDim.x;
            if (add_square(pass, square / across * KZ_SQUARE_SIDE,
                           square % across * KZ_SQUARE_SIDE))
                kz_set_flag(pass.pressure_tiles + tile_of_square(square).index);
        }
    }
};

template <bool unrolled> static void launch_paths(kz_backend *backend, const kz_path_pass &pass) {
    static_assert(KZ_TILE_COLS / KZ_SQUARE_SIDE == ROWS, "a tile has as many squares as slices");
    launch<AddPaths<unrolled>>(backend, pass, slice_blocks(backend, pass.shape),
                               2 * sizeof(float) * AddPaths<unrolled>::patch_cells(pass));
}

void add_paths(kz_backend *backend, const kz_path_pass *pass) {
    const kz_path_tree &tree = pass->tree;
    if (tree.reach_rows > MOST_UNROLLED || tree.reach_cols > MOST_UNROLLED)
        return launch_paths<false>(backend, *pass);
    TapSet used = 0;
    for (const auto &taps : tree.short_taps)
        for (int tap = 0; tap < SIDE * SIDE; tap++)
            used |= TapSet(taps[tap / SIDE][tap % SIDE] != 0) << tap;
    kz_path_pass padded = *pass;
    padded.tree.reach_rows = LEAST_UNROLLED;
    while (used & ~unrolled_taps(padded.tree.reach_rows))
        padded.tree.reach_rows++;
    launch_paths<true>(backend, padded);
}

struct MapBarriers {
    using Pass = kz_barrier_mapping;
    static constexpr int RESIDENT = 4;

    static __device__ void run(const Pass &pass) {
        size_t item = size_t(blockIdx.x) * THREADS + threadIdx.x;
        if (item < kz_barrier_items(&pass))
            kz_map_barriers(&pass, item);
    }
};

void map_barriers(kz_backend *backend, const kz_barrier_mapping *mapping) {
    launch<MapBarriers>(backend, *mapping, blocks_for(kz_barrier_items(mapping)));
}

} // namespace kudzu
