/* The local and scatter passes. Their work differs much from cell to cell, so a thread takes only
 * one set of lanes at a time, and no warp waits for another. */
#include "kernels/model/cell_pass.h"

#include "kernels/cuda/tile_scheduler.cuh"

namespace kudzu {

static __device__ void prefetch(const void *map, size_t cell_bytes, size_t cell) {
    if (map)
        asm volatile(
            "prefetch.global.L1 [%0];" ::"l"(static_cast<const char *>(map) + cell * cell_bytes));
}

/* These rules read their maps one after another, and would wait for memory each time. */
template <kz_pass_kind kind>
static __device__ void prefetch_life_cycle(const kz_cell_pass &pass, size_t cell) {
    const kz_population_state &population = pass.population;
#pragma unroll 1
    for (int index = 0; index < population.stage_count; index++) {
        const kz_stage_state &stage = population.stages[index];
        prefetch(stage.counts.cells, kz_type_size(stage.counts.type), cell);
        prefetch(kind == KZ_PASS_DEVELOP ? static_cast<const void *>(stage.rates.survival.map)
                                         : stage.incoming,
                 sizeof(float), cell);
    }
    if (kind == KZ_PASS_RECRUIT) {
        prefetch(pass.with.life_cycle.pressure, sizeof(float), cell);
        prefetch(pass.with.life_cycle.landed, sizeof(uint32_t), cell);
        prefetch(pass.with.life_cycle.start, sizeof(uint32_t), cell);
        prefetch(population.habitat.cell_survival.map, sizeof(float), cell);
    }
}

/* A slice is a row of a tile for each warp, so a tile has ROWS of them. */
template <kz_pass_kind kind> struct EachCell {
    using Pass = kz_cell_pass;
    static constexpr int RESIDENT = 3;

    static __device__ void run(const Pass &pass) {
        const kz_shape &extent = pass.extent;
        size_t mine = blockIdx.x + size_t(lane_index()) * gridDim.x;
        bool due = mine < size_t(kz_tile_count(&extent)) * ROWS &&
                   (!pass.only || kz_flag_is_set(pass.only + mine / ROWS));
        kz_event_counts events = {};
        for (unsigned left = __ballot_sync(ALL_LANES, due); left; left &= left - 1) {
            size_t slice = blockIdx.x + size_t(__ffs(left) - 1) * gridDim.x;
            kz_tile tile = tile_of(extent, slice / ROWS);
            int row = tile.row + slice % ROWS * WARPS + warp_index();
            int col = tile.col + lane_index() * KZ_LANES;
            bool on_map = row < extent.rows && col < extent.pitch;
            if (on_map && (kind == KZ_PASS_DEVELOP || kind == KZ_PASS_RECRUIT))
                prefetch_life_cycle<kind>(pass, kz_cell(&extent, row, col));
            if (on_map)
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
