/* The local and scatter passes. Their work differs much from cell to cell, so a thread takes only
 * one set of lanes at a time, and no warp waits for another. */
#include "kernels/model/cell_pass.h"

#include "kernels/cuda/tile_scheduler.cuh"

namespace kudzu {

/* These rules read their maps one after another, and would wait for memory each time. So the next
 * row is fetched while they work. */
template <kz_pass_kind kind>
static __device__ void prefetch_life_cycle(const kz_cell_pass &pass, size_t cell) {
    const kz_population_state &population = pass.population;
    int stages =
        kz_is_development(kind) ? population.stage_count : pass.with.life_cycle.recruiting_stages;
#pragma unroll 1
    for (int index = 0; index < stages; index++) {
        const kz_stage_state &stage = population.stages[index];
        prefetch(stage.counts.cells, kz_type_size(stage.counts.type), cell);
        prefetch(kz_is_development(kind) ? static_cast<const void *>(stage.rates.survival.map)
                                         : stage.incoming,
                 sizeof(float), cell);
    }
    if (kind == KZ_PASS_RECRUIT) {
        prefetch(pass.with.life_cycle.pressure, sizeof(float), cell);
        prefetch(pass.with.life_cycle.landed, sizeof(uint32_t), cell);
        prefetch(pass.with.life_cycle.crowding.crowd, sizeof(float), cell);
        prefetch(population.habitat.cell_survival.map, sizeof(float), cell);
    }
}

/* A slice is a row of a tile for each warp, so a tile has ROWS of them. The code for stages that
 * share room outgrows the instruction cache and the registers, so for that a block's warps keep
 * `in_step`, and fewer blocks are resident. Cohorts and protected hosts need as many registers. */
template <kz_pass_kind kind, bool in_step = false> struct EachCell {
    using Pass = kz_cell_pass;
    static constexpr bool OF_COHORTS =
        kind >= KZ_PASS_RECONCILE_COHORTS && kind <= KZ_PASS_TAKE_MATURE;
    static constexpr int RESIDENT = in_step || OF_COHORTS || kind == KZ_PASS_PROTECT_PARTS ? 2 : 3;

    static __device__ void run(const Pass &pass) {
        const kz_shape &extent = pass.extent;
        size_t mine = blockIdx.x + size_t(lane_index()) * gridDim.x;
        bool due = mine < size_t(kz_tile_count(&extent)) * ROWS &&
                   (!pass.only || kz_flag_is_set(pass.only + mine / ROWS));
        kz_event_counts events = {};
        kz_tile tile = tile_of(extent, mine / ROWS);
        int own_row = tile.row + mine % ROWS * WARPS + warp_index();
        /* Of the first of `slices`. Says whether the thread's cells are on the map. */
        auto find = [&](unsigned slices, int &row, int &col) {
            row = __shfl_sync(ALL_LANES, own_row, __ffs(slices) - 1);
            col = __shfl_sync(ALL_LANES, tile.col, __ffs(slices) - 1) + lane_index() * KZ_LANES;
            return slices && row < extent.rows && col < extent.pitch;
        };
        for (unsigned left = __ballot_sync(ALL_LANES, due); left; left &= left - 1) {
            int row;
            int col;
            if ((kz_is_development(kind) || kind == KZ_PASS_RECRUIT) &&
                find(left & (left - 1), row, col))
                prefetch_life_cycle<kind>(pass, kz_cell(&extent, row, col));
            if (find(left, row, col))
                kz_pass_lanes(&pass, kind, row, col, &events);
            rejoin_warp();
            if (in_step)
                __syncthreads();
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

static bool stages_share_room(const kz_population_state &population) {
    int seeking = 0;
    for (int stage = 1; stage < population.stage_count; stage++)
        seeking += population.stages[stage].holds_host &&
                   !population.stages[stage - 1].holds_host &&
                   population.stages[stage - 1].advance.number > 0;
    return population.competition == KZ_FOR_SITES && seeking > 1;
}

void each_cell(kz_backend *backend, const kz_cell_pass *pass) {
    Blocks blocks = slice_blocks(backend, pass->extent);
    if (pass->kind == KZ_PASS_DEVELOP && stages_share_room(pass->population))
        launch<EachCell<KZ_PASS_DEVELOP, true>>(backend, *pass, blocks);
    else
        launch_kind(backend, *pass, blocks);
}

} // namespace kudzu
