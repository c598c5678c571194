/* The census: one read of every stage gives the abundance, the series and the tiles' flags. */
#pragma once

#include "kernels/cuda/tally.cuh"
#include "kernels/model/population/census.h"

namespace kudzu {

struct CensusKernel {
    using Pass = kz_measure;
    static constexpr int RESIDENT = 3;

    struct TileSums {
        kz_tally tally;
        uint64_t stages[KZ_STAGE_SLOTS];
    };

    static __device__ void count_tile(const Pass &pass, kz_tile tile, TileSums &sums) {
        const kz_shape &shape = pass.shape;
        int rows = rows_on_map(shape, tile);
        size_t first = first_cell(shape, tile);
        uint32_t abundance[ROWS][KZ_LANES] = {};
        uint32_t outside[ROWS][KZ_LANES] = {};
        for (int stage = 0; stage < pass.census.stage_count; stage++) {
            uint64_t total = 0;
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                if (row < rows)
                    total += kz_count_stage(&pass, stage, first + unsigned(row * shape.pitch),
                                            abundance[row], outside[row]);
            add_over_warp(&sums.stages[stage], total);
        }
        kz_tally tally = {};
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (row < rows)
                kz_record_abundance(&pass, first + unsigned(row * shape.pitch),
                                    warp_index() * ROWS + row, lane_index() * KZ_LANES,
                                    abundance[row], outside[row], &tally);
        add_over_warp(&sums.tally, tally);
    }

    /* The loads of the stages would otherwise wait for memory one after another. */
    static __device__ void prefetch_stages(const Pass &pass, kz_tile tile) {
        const kz_shape &shape = pass.shape;
        constexpr int THREADS_PER_ROW = THREADS / KZ_TILE_ROWS;
        int row = tile.row + threadIdx.x / THREADS_PER_ROW;
        int col = tile.col + threadIdx.x % THREADS_PER_ROW * (KZ_TILE_COLS / THREADS_PER_ROW);
        if (tile.index < 0 || row >= shape.rows || col >= shape.pitch)
            return;
        for (int stage = 0; stage < pass.census.stage_count; stage++)
            prefetch(pass.census.stages[stage].cells, kz_type_size(pass.census.stages[stage].type),
                     kz_cell(&shape, row, col));
    }

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ TileSums sums[WARPS];
        if (threadIdx.x < WARPS)
            sums[threadIdx.x] = {};
        scheduler.assign(pass.shape, [&](kz_tile tile, int) { return pass.live[tile.index] != 0; });
        for (int slot = 0; slot < WARPS; slot++) {
            if (slot + 1 < WARPS)
                prefetch_stages(pass, scheduler.tiles[slot + 1]);
            if (scheduler.tiles[slot].index >= 0)
                count_tile(pass, scheduler.tiles[slot], sums[slot]);
        }
        __syncthreads();
        kz_tile tile = scheduler.tiles[warp_index()];
        if (tile.index < 0)
            return;
        const TileSums &found = sums[warp_index()];
        uint64_t total = lane_index() < pass.census.stage_count ? found.stages[lane_index()] : 0;
        if (pass.census.stage_sums && total)
            kz_add64(&pass.census.stage_sums[lane_index()].total, total);
        bool live = __any_sync(ALL_LANES, total > 0);
        if (lane_index() > 0)
            return;
        pass.census.live[tile.index] = live;
        if (pass.sums)
            kz_add_tally(pass.sums, &found.tally, tile);
    }
};

} // namespace kudzu
