/* The jump pass. A block takes up to WARP groups of cells at a time. Its threads share the
 * candidates of those where jumps are rare, and each warp takes a row of the others. */
#include "kernels/cuda/warp_queue.cuh"
#include "kernels/model/dispersal/jump_pass.h"

namespace kudzu {

static_assert(KZ_GROUP_ROWS == WARPS, "a group has a row for each warp");

/* `plain` says that all jumps are, and under Philox. The code for the others would take registers
 * from them. */
template <bool plain> struct Jump {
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
        stream.xorwow = plain ? nullptr : stream.xorwow;
        if (plain ? kz_draw_plain_jump(kz_pick_jump(&pass.jumps, &stream), &pass.population.shape,
                                       &stream, &row, &col) == KZ_LANDED
                  : kz_jump_propagule(&pass, &stream, &row, &col))
            kz_count_landing(&pass, row, col);
    }

    /* Each lane asks for a quarter of a row. */
    static __device__ void prefetch_group(const Pass &pass, kz_corner corner) {
        const kz_shape &shape = pass.population.shape;
        const kz_parents &parents = pass.parents;
        int row = corner.row + lane_index() / 4;
        int col = corner.col + lane_index() % 4 * (KZ_TILE_COLS / 4);
        if (row >= shape.rows || col >= shape.pitch)
            return;
        size_t cell = kz_cell(&shape, row, col);
        prefetch(parents.counts.cells, kz_type_size(parents.counts.type), cell);
        prefetch(parents.output, sizeof(float), cell);
        prefetch(parents.fecundity.map, sizeof(float), cell);
        prefetch(parents.scales, sizeof(float), cell);
    }

    /* The commonest parents, with nothing left to decide from row to row. */
    template <kz_type type>
    static __device__ void weigh_counts(const Pass &pass, size_t cell, uint32_t sums[KZ_LANES]) {
        kz_parents parents = pass.parents;
        parents.output = nullptr;
        parents.allee = 0;
        parents.counts.type = type;
#pragma unroll 4
        for (int row = 0; row < KZ_GROUP_ROWS; row++, cell += pass.population.shape.pitch) {
            float output[KZ_LANES];
            kz_load_output(&parents, cell, output);
            KZ_EACH_LANE (lane)
                sums[lane] += kz_jump_weight(&pass, output[lane] * float(pass.jumps.share));
        }
    }

    static __device__ uint32_t weigh(const Pass &pass, kz_corner corner, ColumnStarts &starts) {
        const kz_shape &shape = pass.population.shape;
        const kz_parents &parents = pass.parents;
        prefetch_group(pass, corner);
        int col = corner.col + lane_index() * KZ_LANES;
        int rows = col < shape.pitch ? min(KZ_GROUP_ROWS, shape.rows - corner.row) : 0;
        size_t cell = kz_cell(&shape, corner.row, col);
        uint32_t sums[KZ_LANES] = {};
        bool common =
            rows == KZ_GROUP_ROWS && !parents.output && parents.allee == 0 && pass.quantum == 0;
        if (common && parents.counts.type == KZ_UINT8) {
            weigh_counts<KZ_UINT8>(pass, cell, sums);
        } else if (common && parents.counts.type == KZ_UINT16) {
            weigh_counts<KZ_UINT16>(pass, cell, sums);
        } else {
#pragma unroll 1
            for (int row = 0; row < rows; row++, cell += shape.pitch)
                kz_add_jump_weights(&pass, cell, sums);
        }
        rejoin_warp();
        return starts.fill(sums);
    }

    /* The whole block calls this. `due` has a bit for each group from `first` on, and so has the
     * result, for those that are left to do. */
    static __device__ unsigned jump_where_rare(const Pass &pass, int first, unsigned due,
                                               Groups &groups) {
        int turn = 0;
        for (unsigned left = due; left; left &= left - 1)
            if (int slot = __ffs(left) - 1; turn++ % WARPS == warp_index()) {
                uint32_t weight = weigh(pass, corner_of(pass, first + slot), groups.starts[slot]);
                if (lane_index() == 0)
                    groups.weights[slot] = weight;
            }
        __syncthreads();
        uint32_t weight = due >> lane_index() & 1 ? groups.weights[lane_index()] : 0;
        unsigned crowded = __ballot_sync(ALL_LANES, !kz_jumps_are_rare(weight));
        if (__ballot_sync(ALL_LANES, weight > 0) == crowded)
            return crowded;
        if (warp_index() == 0) {
            kz_corner corner = corner_of(pass, first + lane_index());
            uint32_t count = kz_jumps_are_rare(weight)
                                 ? kz_count_candidates(&pass, corner.row, corner.col, weight)
                                 : 0;
            rejoin_warp();
            groups.first_candidates[lane_index() + 1] = warp_exclusive_sum(count) + count;
            if (lane_index() == 0)
                groups.first_candidates[0] = 0;
        }
        __syncthreads();
        uint32_t all = groups.first_candidates[WARP];
        for (uint32_t candidate = threadIdx.x; candidate - lane_index() < all;
             candidate += THREADS) {
            int slot = 0;
#pragma unroll
            for (int half = WARP / 2; half > 0; half /= 2)
                slot += groups.first_candidates[slot + half] <= candidate ? half : 0;
            kz_corner at = corner_of(pass, first + slot);
            kz_stream stream =
                kz_jump_stream(&pass, at.row, at.col, candidate - groups.first_candidates[slot]);
            stream.xorwow = nullptr;
            bool sent =
                candidate < all && kz_find_sender(&pass, groups.starts[slot].columns(),
                                                  groups.weights[slot], &stream, &at.row, &at.col);
            rejoin_warp();
            if (sent)
                jump(pass, stream, at.row, at.col);
            rejoin_warp();
        }
        return crowded;
    }

    /* A warp for each row of the group. */
    static __device__ void jump_by_rows(const Pass &pass, kz_corner corner, ColumnStarts &starts) {
        const kz_population_state &population = pass.population;
        const kz_shape &shape = population.shape;
        int row = corner.row + warp_index();
        int col = corner.col + lane_index() * KZ_LANES;
        uint32_t counts[KZ_LANES] = {};
        if (row < shape.rows && col < shape.pitch)
            kz_count_jumps(&pass, kz_cell(&shape, row, col), counts);
        rejoin_warp();
        if (!plain && population.random.xorwow) {
            KZ_EACH_LANE_WITH (lane, counts)
                jump_in_turn(pass, row, col + lane, counts[lane]);
        } else if (__any_sync(ALL_LANES, kz_any(counts))) {
            share_row(population, row, counts, false, starts,
                      [&](bool due, int column, uint32_t propagule) {
                          kz_stream stream =
                              kz_jump_stream(&pass, row, corner.col + column, propagule);
                          stream.xorwow = nullptr;
                          if (due)
                              jump(pass, stream, row, corner.col + column);
                      });
        }
        rejoin_warp();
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
        __shared__ unsigned all_due[WARPS];
        const kz_population_state &population = pass.population;
        /* A flag is read once for all, since other blocks raise them meanwhile. Many steps may be
         * queued behind one that was interrupted. */
        size_t tile = group_index(threadIdx.x) / ROWS;
        unsigned due = __ballot_sync(ALL_LANES, tile < size_t(kz_tile_count(&population.shape)) &&
                                                    kz_flag_is_set(population.live + tile) &&
                                                    !kz_flag_is_set(population.abort_flag));
        if (lane_index() == 0)
            all_due[warp_index()] = due;
        if (!__syncthreads_or(due))
            return;
#pragma unroll 1
        for (int first = 0; first < THREADS; first += WARP) {
            unsigned left = all_due[first / WARP];
            if (left && (plain || !population.random.xorwow)) {
                __syncthreads();
                left = jump_where_rare(pass, first, left, groups);
            }
            for (; left; left &= left - 1)
                jump_by_rows(pass, corner_of(pass, first + __ffs(left) - 1),
                             row_starts[warp_index()]);
        }
    }
};

/* Each wave of blocks costs a nearly empty map some time, and slow jumps need more waves to even
 * out. The number is odd, so that a block's groups do not line up down one column of tiles. */
template <bool plain> static void launch_jumps(kz_backend *backend, const kz_jump_pass *pass) {
    size_t groups = size_t(kz_tile_count(&pass->population.shape)) * ROWS;
    size_t wave = Jump<plain>::RESIDENT * size_t(gpu_of(backend)->multiprocessors);
    size_t blocks =
        std::max(std::min(groups, (plain ? 2 : 4) * wave - 1), blocks_for(groups, THREADS));
    launch<Jump<plain>>(backend, *pass, {blocks, std::min(blocks, blocks_for(groups, WARP))});
}

void jump(kz_backend *backend, const kz_jump_pass *pass) {
    const kz_jump_kernel *jumps = pass->jumps.jumps;
    if (!pass->population.random.xorwow &&
        std::all_of(jumps, jumps + pass->jumps.count,
                    [](const kz_jump_kernel &jump) { return kz_is_plain_jump(&jump); }))
        launch_jumps<true>(backend, pass);
    else
        launch_jumps<false>(backend, pass);
}

} // namespace kudzu
