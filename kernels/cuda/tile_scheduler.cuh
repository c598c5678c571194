/* Shares tiles among blocks. A block looks at the flags of several far-apart tiles at once, so an
 * empty map costs few blocks and a clustered outbreak still spreads over many. */
#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/model/population/measure.h"

#include <algorithm>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace kudzu {

/* A thread has KZ_LANES cells in each of ROWS rows. */
constexpr int ROWS = KZ_TILE_ROWS / WARPS;
static_assert(WARP * KZ_LANES == KZ_TILE_COLS, "a warp spans a tile");

__device__ inline int warp_index() {
    __builtin_assume(threadIdx.x < THREADS);
    return threadIdx.x / WARP;
}

__device__ inline int lane_index() {
    return threadIdx.x % WARP;
}

/* For use after a rule. ptxas drops a plain __syncwarp where it expects the warp to have converged,
 * but after deeply nested calls some lanes have been seen to run ahead, past a warp's sum and the
 * block's barrier. It expects nothing after a sleep, which here no thread takes. */
__device__ inline void rejoin_warp() {
    if (threadIdx.z)
        __nanosleep(0);
    __syncwarp();
}

/* Into the L2 cache, if there is a map. */
__device__ inline void prefetch(const void *map, size_t cell_bytes, size_t cell) {
    if (map)
        asm volatile(
            "prefetch.global.L2 [%0];" ::"l"(static_cast<const char *>(map) + cell * cell_bytes));
}

__device__ inline float4 quad_of(const float values[KZ_LANES]) {
    return make_float4(values[0], values[1], values[2], values[3]);
}

__device__ inline void unpack(float4 quad, float *values) {
    values[0] = quad.x, values[1] = quad.y, values[2] = quad.z, values[3] = quad.w;
}

template <class Number> __device__ inline Number warp_sum(Number value) {
    namespace cg = cooperative_groups;
    return cg::reduce(cg::tiled_partition<WARP>(cg::this_thread_block()), value,
                      cg::plus<Number>());
}

/* Of the lanes before the caller's. */
__device__ inline uint32_t warp_exclusive_sum(uint32_t value) {
    namespace cg = cooperative_groups;
    return cg::inclusive_scan(cg::tiled_partition<WARP>(cg::this_thread_block()), value) - value;
}

__device__ inline kz_tile tile_of(const kz_shape &shape, unsigned index) {
    unsigned across = kz_tiles_across(&shape);
    return kz_tile_at(&shape, index / across, index % across);
}

/* How many of a thread's rows are on the map. */
__device__ inline int rows_on_map(const kz_shape &shape, kz_tile tile) {
    bool on_map = tile.col + lane_index() * KZ_LANES < shape.pitch;
    return on_map ? min(ROWS, shape.rows - tile.row - warp_index() * ROWS) : 0;
}

__device__ inline size_t first_cell(const kz_shape &shape, kz_tile tile) {
    return kz_cell(&shape, tile.row + warp_index() * ROWS, tile.col + lane_index() * KZ_LANES);
}

/* Whole waves of blocks, with up to an item for each warp to look at. */
inline Blocks scheduler_blocks(kz_backend *backend, const kz_shape &shape, int resident,
                               int items_per_tile = 1) {
    size_t items = size_t(kz_tile_count(&shape)) * items_per_tile;
    size_t wave = size_t(gpu_of(backend)->multiprocessors) * resident;
    return {items <= 2 * wave ? items : wave * blocks_for(items, wave * WARPS),
            blocks_for(items, WARPS)};
}

/* For a kernel whose blocks look at a slice for each lane. A slice is a row of a tile for each
 * warp, so a tile has ROWS of them. */
inline Blocks slice_blocks(kz_backend *backend, const kz_shape &shape) {
    size_t slices = size_t(kz_tile_count(&shape)) * ROWS;
    size_t fewest = blocks_for(slices, WARP);
    /* Odd, so that a block's slices do not line up down one column of tiles. */
    size_t plenty = 24 * size_t(gpu_of(backend)->multiprocessors) + 1;
    return {std::min(slices, std::max(fewest, plenty)), fewest};
}

/* A block's tiles, in shared memory. A skipped tile has a negative index. */
struct TileScheduler {
    kz_tile tiles[WARPS];

    /* Of the items that the blocks take in turn. */
    static __device__ unsigned item(int slot) {
        return blockIdx.x + slot * gridDim.x;
    }

    /* A tile is kept if `is_due(tile, lane)` is true in any lane of its warp. Each is so many
     * `items`. Says whether the block has any. */
    template <class Test>
    __device__ bool assign(const kz_shape &shape, Test is_due, unsigned items = 1) {
        unsigned index = item(warp_index()) / items;
        kz_tile tile = tile_of(shape, index);
        bool due = index < unsigned(kz_tile_count(&shape)) && is_due(tile, lane_index());
        if (!__any_sync(ALL_LANES, due))
            tile.index = -1;
        if (lane_index() == 0)
            tiles[warp_index()] = tile;
        return __syncthreads_or(due);
    }
};

} // namespace kudzu
