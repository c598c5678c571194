/* The jump pass. A block has up to WARP groups of cells. Its threads share the candidates of those
 * where jumps are rare, and each warp takes a row of the others. */
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/dispersal/jump_pass.h"

namespace kudzu {

static_assert(KZ_GROUP_ROWS == WARPS, "a group has a row for each warp");

/* For each column of a tile, the sum of what lies west of it. */
struct ColumnStarts {
    kz_lanes32 lanes[WARP];

    /* The whole warp calls this, with its lanes' amounts. Gives the sum of them all. */
    __device__ uint32_t fill(const uint32_t amounts[KZ_LANES]) {
        kz_lanes32 starts;
        uint32_t mine = 0;
        KZ_EACH_LANE (lane) {
            starts.at[lane] = mine;
            mine += amounts[lane];
        }
        uint32_t before = warp_exclusive_sum(mine);
        KZ_EACH_LANE (lane)
            starts.at[lane] += before;
        lanes[lane_index()] = starts;
        rejoin_warp();
        return __shfl_sync(ALL_LANES, before + mine, WARP - 1);
    }

    __device__ const uint32_t *columns() const {
        return lanes[0].at;
    }
};

struct Jump {
    using Pass = kz_jump_pass;
    static constexpr int RESIDENT = 4;

    struct Groups {
        ColumnStarts starts[WARP];
        uint32_t weights[WARP];
        uint32_t first_candidates[WARP + 1];
    };

    static __device__ size_t group_index(int slot) {
        return blockIdx.x + size_t(slot) * gridDim.x;
    }

    static __device__ kz_corner corner_of(const Pass &pass, int slot) {
        kz_tile tile = tile_of(pass.population.shape, group_index(slot) / ROWS);
        return {tile.row + int(group_index(slot) % ROWS) * KZ_GROUP_ROWS, tile.col};
    }

    static __device__ void jump(const Pass &pass, kz_stream &stream, int row, int col) {
        if (kz_jump_propagule(&pass, &stream, &row, &col))
            kz_count_landing(&pass, row, col);
    }

    /* Each lane asks for a quarter of a row. */
    static __device__ void prefetch(const Pass &pass, const void *map, size_t cell_bytes,
                                    kz_corner corner) {
        const kz_shape &shape = pass.population.shape;
        int row = corner.row + lane_index() / 4;
        int col = corner.col + lane_index() % 4 * (KZ_TILE_COLS / 4);
        if (map && row < shape.rows && col < shape.pitch)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char *>(map) +
                                                          kz_cell(&shape, row, col) * cell_bytes));
    }

    static __device__ void weigh(const Pass &pass, int slot, Groups &groups) {
        const kz_shape &shape = pass.population.shape;
        const kz_parents &parents = pass.parents;
        kz_corner corner = corner_of(pass, slot);
        prefetch(pass, parents.counts.cells, kz_type_size(parents.counts.type), corner);
        prefetch(pass, parents.output, sizeof(float), corner);
        prefetch(pass, parents.fecundity.map, sizeof(float), corner);
        prefetch(pass, parents.scales, sizeof(float), corner);
        int col = corner.col + lane_index() * KZ_LANES;
        int rows = col < shape.pitch ? min(KZ_GROUP_ROWS, shape.rows - corner.row) : 0;
        size_t cell = kz_cell(&shape, corner.row, col);
        uint32_t sums[KZ_LANES] = {};
#pragma unroll 2
        for (int row = 0; row < rows; row++, cell += shape.pitch)
            kz_add_jump_weights(&pass, cell, sums);
        uint32_t weight = groups.starts[slot].fill(sums);
        if (lane_index() == 0)
            groups.weights[slot] = weight;
    }

    /* The whole block calls this. Gives a bit for each of the groups `due` that is left to do. */
    static __device__ unsigned jump_where_rare(const Pass &pass, unsigned due, Groups &groups) {
        int turn = 0;
        for (unsigned left = due; left; left &= left - 1)
            if (turn++ % WARPS == warp_index())
                weigh(pass, __ffs(left) - 1, groups);
        __syncthreads();
        uint32_t weight = due >> lane_index() & 1 ? groups.weights[lane_index()] : 0;
        unsigned crowded = __ballot_sync(ALL_LANES, !kz_jumps_are_rare(weight));
        if (__ballot_sync(ALL_LANES, weight > 0) == crowded)
            return crowded;
        if (warp_index() == 0) {
            kz_corner corner = corner_of(pass, lane_index());
            uint32_t count = kz_jumps_are_rare(weight)
                                 ? kz_count_candidates(&pass, corner.row, corner.col, weight)
                                 : 0;
            rejoin_warp();
            groups.first_candidates[lane_index() + 1] = warp_exclusive_sum(count) + count;
            if (lane_index() == 0)
                groups.first_candidates[0] = 0;
        }
        __syncthreads();
        for (uint32_t base = 0; base < groups.first_candidates[WARP]; base += THREADS) {
            uint32_t candidate = base + threadIdx.x;
            int slot = 0;
#pragma unroll
            for (int half = WARP / 2; half > 0; half /= 2)
                slot += groups.first_candidates[slot + half] <= candidate ? half : 0;
            kz_corner at = corner_of(pass, slot);
            kz_stream stream =
                kz_jump_stream(&pass, at.row, at.col, candidate - groups.first_candidates[slot]);
            bool sent = candidate < groups.first_candidates[WARP] &&
                        kz_find_sender(&pass, groups.starts[slot].columns(), groups.weights[slot],
                                       &stream, &at.row, &at.col);
            rejoin_warp();
            if (sent)
                jump(pass, stream, at.row, at.col);
            rejoin_warp();
        }
        return crowded;
    }

    /* Cells send very different numbers of propagules, so a warp shares those of its row evenly
     * among its threads. */
    static __device__ void jump_by_warp(const Pass &pass, int row, int west,
                                        const uint32_t counts[KZ_LANES], ColumnStarts &starts) {
        uint32_t total = starts.fill(counts);
        /* All lanes loop equally often, or the warp would stay diverged. */
        for (uint32_t base = 0; base < total; base += WARP) {
            uint32_t propagule = base + lane_index();
            int source = kz_column_at(starts.columns(), propagule);
            kz_stream stream =
                kz_jump_stream(&pass, row, west + source, propagule - starts.columns()[source]);
            if (propagule < total)
                jump(pass, stream, row, west + source);
            rejoin_warp();
            uint32_t iteration = base / WARP;
            if (iteration % KZ_POLL_INTERVAL == KZ_POLL_INTERVAL - 1 &&
                __any_sync(ALL_LANES, kz_is_interrupted(&pass.population, iteration, row)))
                return;
        }
    }

    /* Under XORWOW a cell's propagules take turns at its generator. */
    static __device__ __noinline__ void jump_in_turn(const Pass &pass, int row, int col,
                                                     uint32_t count) {
        kz_stream stream = kz_jump_stream(&pass, row, col, 0);
        for (uint32_t propagule = 0;
             propagule < count && !kz_is_interrupted(&pass.population, propagule, row + col);
             propagule++)
            jump(pass, stream, row, col);
    }

    static __device__ void run(const Pass &pass) {
        __shared__ Groups groups;
        __shared__ ColumnStarts row_starts[WARPS];
        __shared__ unsigned all_due;
        const kz_population_state &population = pass.population;
        const kz_shape &shape = population.shape;
        /* One warp reads the flags for all, since other blocks raise them meanwhile. Many steps may
         * be queued behind one that was interrupted. */
        if (warp_index() == 0) {
            size_t tile = group_index(lane_index()) / ROWS;
            unsigned due = __ballot_sync(ALL_LANES, tile < size_t(kz_tile_count(&shape)) &&
                                                        kz_flag_is_set(population.live + tile) &&
                                                        !kz_flag_is_set(population.abort_flag));
            if (lane_index() == 0)
                all_due = due;
        }
        __syncthreads();
        unsigned left = all_due;
        if (left && !population.random.xorwow)
            left = jump_where_rare(pass, left, groups);
        for (; left; left &= left - 1) {
            kz_corner corner = corner_of(pass, __ffs(left) - 1);
            int row = corner.row + warp_index();
            int col = corner.col + lane_index() * KZ_LANES;
            uint32_t counts[KZ_LANES] = {};
            if (row < shape.rows && col < shape.pitch)
                kz_count_jumps(&pass, kz_cell(&shape, row, col), counts);
            rejoin_warp();
            if (population.random.xorwow) {
                KZ_EACH_LANE_WITH (lane, counts)
                    jump_in_turn(pass, row, col + lane, counts[lane]);
            } else if (__any_sync(ALL_LANES, kz_any(counts))) {
                jump_by_warp(pass, row, corner.col, counts, row_starts[warp_index()]);
            }
            rejoin_warp();
        }
    }
};

void jump(kz_backend *backend, const kz_jump_pass *pass) {
    Blocks blocks = slice_blocks(backend, pass->population.shape);
    /* Beside a stencil, attracted jumps are few and slow, and a block waits for its slowest. */
    size_t wave = Jump::RESIDENT * size_t(gpu_of(backend)->multiprocessors) - 1;
    if (pass->parents.scales)
        blocks.alone = std::min(blocks.alone, std::max(blocks.fewest, wave));
    launch<Jump>(backend, *pass, blocks);
}

} // namespace kudzu
