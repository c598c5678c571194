/* What the kernels of the gather pass share: which tiles a block takes, and their series. */
#pragma once

#include "kernels/cuda/margins.cuh"
#include "kernels/cuda/update/stencil.cuh"

namespace kudzu {

/* Runs the exact rule on lanes that a fast path left unfinished, and gives their counts as bytes,
 * or else whether they are occupied. Out of line, so that the fast path keeps its registers. */
template <kz_update_rule rule>
static __device__ __noinline__ uint32_t update_exactly(const kz_update &pass, size_t cell,
                                                       float4 quad, uint32_t *landed) {
    float pressure[KZ_LANES];
    uint32_t counts[KZ_LANES];
    unpack(quad, pressure);
    kz_update_lanes(&pass, rule, pass.after.type, &pass.habitat, &pass.random, cell, pressure,
                    landed, counts);
    return pass.after.type == KZ_UINT8 ? packed(counts) : kz_any(counts);
}

/* The whole warp calls this. A tile that only its neighbours' flags make due is left alone, unless
 * someone sends from within reach of it. */
__device__ inline bool is_due(const kz_update &pass, kz_tile tile, int lane) {
    constexpr unsigned OTHER_TILES = (1U << KZ_NEIGHBOURS) - 1 - (1U << KZ_ITSELF);
    unsigned reasons =
        __ballot_sync(ALL_LANES, lane < KZ_TILE_REASONS && kz_tile_is_due(&pass, tile, lane));
    if (!reasons || reasons & ~OTHER_TILES || kz_added_in(&pass, tile) ||
        kz_margin_may_wrap(&pass.shape, tile))
        return reasons;
    kz_plane output = {const_cast<float *>(pass.parents.output), KZ_FLOAT32};
    return !pass.stencil.empty &&
           margin_holds_anyone(output.cells ? output : pass.parents.counts, pass.shape, tile,
                               reasons, pass.stencil.reach_rows, pass.stencil.reach_cols);
}

/* `TileUpdate` has a `Pass` that is a kz_update, RESIDENT, whether it MEASURES, and its
 * `shared_bytes`. The whole block calls its `prepare`, and then `run_tile` with the number of tiles
 * done so far. */
template <class TileUpdate> struct UpdateKernel : TileUpdate {
    using Pass = typename TileUpdate::Pass;

    /* Survival is wanted after the stencil, and the next tile's counts after that. */
    static __device__ void prefetch_next(const Pass &pass, kz_tile tile, kz_tile next) {
        constexpr int THREADS_PER_ROW = THREADS / KZ_TILE_ROWS;
        const kz_shape &shape = pass.shape;
        int row = tile.row + threadIdx.x / THREADS_PER_ROW;
        int col = tile.col + threadIdx.x % THREADS_PER_ROW * (KZ_TILE_COLS / THREADS_PER_ROW);
        if ((row < shape.rows) & (col < shape.pitch))
            prefetch(pass.rates.survival.map, sizeof(float), kz_cell(&shape, row, col));
        if (!TileUpdate::MEASURES || threadIdx.x >= 2 * NEAR_LINES)
            return;
        row = next.row - KZ_NEAR_REACH + threadIdx.x / 2;
        col = next.col + threadIdx.x % 2 * (KZ_TILE_COLS / 2);
        if ((next.index >= 0) & (unsigned(row) < unsigned(shape.rows)) & (col < shape.pitch))
            prefetch(pass.parents.counts.cells, 1, kz_cell(&shape, row, col));
    }

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ kz_small_tally tallies[WARPS];
        if (threadIdx.x < WARPS)
            tallies[threadIdx.x] = {};
        TileUpdate::prepare(pass);
        if (!scheduler.assign(pass.shape,
                              [&](kz_tile tile, int lane) { return is_due(pass, tile, lane); }))
            return;
#pragma unroll 1
        for (int slot = 0, done = 0; slot < WARPS; slot++) {
            kz_tile tile = scheduler.tiles[slot];
            if (tile.index < 0)
                continue;
            prefetch_next(pass, tile, scheduler.tiles[min(slot + 1, WARPS - 1)]);
            TileUpdate::run_tile(pass, tile, done++).add_to(&tallies[slot]);
        }
        __syncthreads();
        if (threadIdx.x >= WARPS || scheduler.tiles[threadIdx.x].index < 0)
            return;
        kz_tally tally = kz_widen_tally(tallies[threadIdx.x]);
        kz_close_tile(&pass, scheduler.tiles[threadIdx.x], tally.occupied > 0);
        if (TileUpdate::MEASURES && pass.sums)
            kz_add_tally(pass.sums, &tally, scheduler.tiles[threadIdx.x]);
    }
};

template <class TileUpdate>
void launch_update(kz_backend *backend, const typename TileUpdate::Pass &pass) {
    launch<UpdateKernel<TileUpdate>>(backend, pass,
                                     scheduler_blocks(backend, pass.shape, TileUpdate::RESIDENT),
                                     TileUpdate::shared_bytes(pass));
}

} // namespace kudzu
