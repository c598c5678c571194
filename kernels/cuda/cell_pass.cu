/* The local and scatter passes. Their work differs much from cell to cell, so a thread takes only
 * one set of lanes at a time, and no warp waits for another. */
#include "kernels/model/cell_pass.h"

#include "kernels/cuda/tile_scheduler.cuh"

namespace kudzu {

/* Cells send very different numbers of propagules, so a warp shares those of its row evenly among
 * its threads. */
static __device__ void jump_by_warp(const kz_cell_pass &pass, int row, int col, bool on_map) {
    uint32_t counts[KZ_LANES] = {};
    if (on_map)
        kz_count_jumps(&pass.population, &pass.with.jump_pass, kz_cell(&pass.extent, row, col),
                       counts);
    if (!__any_sync(ALL_LANES, kz_any(counts)))
        return;
    __shared__ kz_lanes32 all_starts[WARPS][WARP];
    kz_lanes32 starts;
    uint32_t mine = 0;
    KZ_EACH_LANE (lane) {
        starts.at[lane] = mine;
        mine += counts[lane];
    }
    uint32_t before = warp_exclusive_sum(mine);
    uint32_t total = __shfl_sync(ALL_LANES, before + mine, WARP - 1);
    KZ_EACH_LANE (lane)
        starts.at[lane] += before;
    all_starts[warp_index()][lane_index()] = starts;
    __syncwarp();
    const auto *first_of = reinterpret_cast<const uint32_t *>(all_starts[warp_index()]);
    int west = col - lane_index() * KZ_LANES;
    /* All lanes loop equally often, or the warp would stay diverged. */
    for (uint32_t base = 0; base < total; base += WARP) {
        uint32_t propagule = base + lane_index();
        int source = 0;
#pragma unroll
        for (int half = KZ_TILE_COLS / 2; half > 0; half /= 2)
            source += first_of[source + half] <= propagule ? half : 0;
        if (propagule < total)
            kz_jump_one(&pass.population, &pass.with.jump_pass, row, west + source,
                        propagule - first_of[source]);
        __syncwarp();
        uint32_t iteration = base / WARP;
        if (iteration % KZ_POLL_INTERVAL == KZ_POLL_INTERVAL - 1 &&
            __any_sync(ALL_LANES, kz_is_interrupted(&pass.population, iteration, row)))
            return;
    }
}

/* A slice is a row of a tile for each warp, so a tile has ROWS of them. */
template <kz_pass_kind kind> struct EachCell {
    using Pass = kz_cell_pass;
    static constexpr int RESIDENT = kind == KZ_PASS_JUMP ? 4 : 3;

    static __device__ void run(const Pass &pass) {
        const kz_shape &extent = pass.extent;
        size_t mine = blockIdx.x + size_t(lane_index()) * gridDim.x;
        bool due = mine < size_t(kz_tile_count(&extent)) * ROWS &&
                   (!pass.only || kz_flag_is_set(pass.only + mine / ROWS));
        /* Many steps may be queued behind one that was interrupted. */
        if (kind == KZ_PASS_JUMP)
            due &= !kz_flag_is_set(pass.population.abort_flag);
        kz_event_counts events = {};
        for (unsigned left = __ballot_sync(ALL_LANES, due); left; left &= left - 1) {
            size_t slice = blockIdx.x + size_t(__ffs(left) - 1) * gridDim.x;
            kz_tile tile = tile_of(extent, slice / ROWS);
            int row = tile.row + slice % ROWS * WARPS + warp_index();
            int col = tile.col + lane_index() * KZ_LANES;
            bool on_map = row < extent.rows && col < extent.pitch;
            if (kind == KZ_PASS_JUMP && !pass.population.random.xorwow)
                jump_by_warp(pass, row, col, on_map);
            else if (on_map)
                kz_pass_lanes(&pass, kind, row, col, &events);
            __syncwarp();
        }
        if (!__any_sync(ALL_LANES, kz_has_events(&events)))
            return;
        for (int i = 0; i < int(sizeof events / sizeof(uint64_t)); i++) {
            uint64_t &count = reinterpret_cast<uint64_t *>(&events)[i];
            count = warp_sum(count);
        }
        if (lane_index() == 0)
            kz_add_events(pass.events, &events);
    }
};

template <int kind = 0>
static void launch_kind(kz_backend *backend, const kz_cell_pass &pass, Blocks blocks) {
    if (pass.kind == kind)
        launch<EachCell<kz_pass_kind(kind)>>(backend, pass, blocks);
    else if constexpr (kind + 1 < KZ_PASS_KINDS)
        launch_kind<kind + 1>(backend, pass, blocks);
}

void each_cell(kz_backend *backend, const kz_cell_pass *pass) {
    launch_kind(backend, *pass, slice_blocks(backend, pass->extent));
}

} // namespace kudzu
