/* The reduce pass. */
#include "kernels/cuda/bytes.cuh"
#include "kernels/cuda/census.cuh"

namespace kudzu {

struct MeasureKernel {
    using Pass = kz_measure;
    static constexpr int RESIDENT = 4;

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ kz_tally tallies[WARPS];
        if (threadIdx.x < WARPS)
            tallies[threadIdx.x] = {};
        scheduler.assign(pass.shape, [&](kz_tile tile, int) { return pass.live[tile.index] != 0; });
        for (int slot = 0; slot < WARPS; slot++) {
            kz_tile tile = scheduler.tiles[slot];
            if (tile.index < 0)
                continue;
            kz_tally tally = {};
            int col = lane_index() * KZ_LANES;
            for (int row = warp_index(); row < KZ_TILE_ROWS; row += WARPS)
                if (tile.row + row < pass.shape.rows && tile.col + col < pass.shape.pitch)
                    kz_measure_lanes(&pass, tile, row, col, &tally);
            add_over_warp(&tallies[slot], tally);
        }
        __syncthreads();
        if (threadIdx.x < WARPS && scheduler.tiles[threadIdx.x].index >= 0)
            kz_add_tally(pass.sums, &tallies[threadIdx.x], scheduler.tiles[threadIdx.x]);
    }
};

/* The same for counts of one byte. */
struct MeasureBytesKernel {
    using Pass = kz_measure;
    static constexpr int RESIDENT = 6;

    static __device__ ByteTally measure_tile(const Pass &pass, kz_tile tile) {
        int rows = rows_on_map(pass.shape, tile);
        size_t first = first_cell(pass.shape, tile);
        const auto *counts = static_cast<const uint8_t *>(pass.counts.cells) + first;
        uint32_t words[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            words[row] = row < rows
                             ? *reinterpret_cast<const uint32_t *>(counts + row * pass.shape.pitch)
                             : 0;
        ByteTally tally = {};
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            uint32_t living = words[row] & ~outside_bytes(words[row]);
            uint32_t present[KZ_LANES];
            KZ_EACH_LANE (lane)
                present[lane] = living >> 8 * lane & 0xFF;
            tally.count(living, warp_index() * ROWS + row);
            kz_note_arrivals(pass.arrival, first + row * pass.shape.pitch, present, pass.step);
        }
        return tally;
    }

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ kz_small_tally tallies[WARPS];
        if (threadIdx.x < WARPS)
            tallies[threadIdx.x] = {};
        scheduler.assign(pass.shape, [&](kz_tile tile, int) { return pass.live[tile.index] != 0; });
        for (int slot = 0; slot < WARPS; slot++)
            if (scheduler.tiles[slot].index >= 0)
                measure_tile(pass, scheduler.tiles[slot]).add_to(&tallies[slot]);
        __syncthreads();
        if (threadIdx.x >= WARPS || scheduler.tiles[threadIdx.x].index < 0)
            return;
        kz_tally tally = kz_widen_tally(tallies[threadIdx.x]);
        kz_add_tally(pass.sums, &tally, scheduler.tiles[threadIdx.x]);
    }
};

void measure(kz_backend *backend, const kz_measure *pass) {
    if (pass->census.stage_count > 0)
        launch<CensusKernel>(backend, *pass,
                             scheduler_blocks(backend, pass->shape, CensusKernel::RESIDENT));
    else if (pass->counts.type == KZ_UINT8)
        launch<MeasureBytesKernel>(
            backend, *pass, scheduler_blocks(backend, pass->shape, MeasureBytesKernel::RESIDENT));
    else
        launch<MeasureKernel>(backend, *pass,
                              scheduler_blocks(backend, pass->shape, MeasureKernel::RESIDENT));
}

} // namespace kudzu
