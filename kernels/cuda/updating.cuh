/* What the kernels of the gather pass share: which tiles a block takes, and their series. */
#pragma once

#include "kernels/cuda/stencil.cuh"

namespace kudzu {

/* Does lanes that a quicker way left unfinished, and gives their counts as bytes, or else whether
 * they are occupied. Out of line, so that the quick way keeps its registers. */
template <kz_update_rule rule>
static __device__ __noinline__ uint32_t update_fully(const kz_update &pass, size_t cell,
                                                     float4 quad, uint32_t *landed) {
    float pressure[KZ_LANES];
    uint32_t counts[KZ_LANES];
    spill(quad, pressure);
    kz_update_lanes(&pass, rule, pass.after.type, &pass.random, cell, pressure, landed, counts);
    return pass.after.type == KZ_UINT8 ? packed(counts) : kz_any(counts);
}

/* `Tiling` has a `Pass` that is a kz_update, RESIDENT, whether it MEASURES, and its `shared_bytes`.
 * The whole block calls its `prepare`, and then `run_tile` with the number of tiles done so far. */
template <class Tiling> struct Updating : Tiling {
    using Pass = typename Tiling::Pass;

    static __device__ void prefetch(const Pass &pass, const void *map, size_t cell_bytes, int row,
                                    int col) {
        if (map && unsigned(row) < unsigned(pass.shape.rows) && col < pass.shape.pitch)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(
                static_cast<const char *>(map) + kz_cell(&pass.shape, row, col) * cell_bytes));
    }

    /* Survival is wanted after the stencil, and the next tile's counts after that. */
    static __device__ void look_ahead(const Pass &pass, kz_tile tile, const kz_tile *next) {
        constexpr int A_ROW = THREADS / KZ_TILE_ROWS;
        int row = threadIdx.x / A_ROW;
        int col = threadIdx.x % A_ROW * (KZ_TILE_COLS / A_ROW);
        prefetch(pass, pass.rates.survival.map, sizeof(float), tile.row + row, tile.col + col);
        if (Tiling::MEASURES && next && next->index >= 0 && threadIdx.x < 2 * NEAR_LINES)
            prefetch(pass, pass.parents.counts.cells, 1,
                     next->row - KZ_NEAR_REACH + threadIdx.x / 2,
                     next->col + threadIdx.x % 2 * (KZ_TILE_COLS / 2));
    }

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ kz_small_tally tallies[WARPS];
        if (threadIdx.x < WARPS)
            tallies[threadIdx.x] = {};
        Tiling::prepare(pass);
        scheduler.draw_up(pass.shape, [&](kz_tile tile, int reason) {
            return reason < KZ_TILE_REASONS && kz_tile_is_due(&pass, tile, reason);
        });
#pragma unroll 1
        for (int turn = 0, done = 0; turn < WARPS; turn++) {
            kz_tile tile = scheduler.turns[turn];
            if (tile.index < 0)
                continue;
            look_ahead(pass, tile, turn + 1 < WARPS ? &scheduler.turns[turn + 1] : nullptr);
            Tiling::run_tile(pass, tile, done++).add_to(&tallies[turn]);
        }
        __syncthreads();
        if (threadIdx.x >= WARPS || scheduler.turns[threadIdx.x].index < 0)
            return;
        kz_tally tally = kz_widen_tally(tallies[threadIdx.x]);
        kz_close_tile(&pass, scheduler.turns[threadIdx.x], tally.occupied > 0);
        if (Tiling::MEASURES && pass.sums)
            kz_add_tally(pass.sums, &tally, scheduler.turns[threadIdx.x]);
    }
};

template <class Tiling> void launch_update(kz_backend *backend, const typename Tiling::Pass &pass) {
    launch<Updating<Tiling>>(backend, pass, scheduler_blocks(backend, pass.shape, Tiling::RESIDENT),
                             Tiling::shared_bytes(pass));
}

} // namespace kudzu
