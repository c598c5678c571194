/* Adds a warp's sums of wide counts to those of its tile, in shared memory. */
#pragma once

#include "kernels/cuda/tile_scheduler.cuh"

namespace kudzu {

/* The whole warp calls this, with values below 2^54. Sums of 32 bits take one instruction. */
__device__ inline void add_over_warp(uint64_t *sum, uint64_t value) {
    constexpr int LOW_BITS = 27;
    uint64_t all = warp_sum(uint32_t(value) & ((1U << LOW_BITS) - 1)) +
                   (uint64_t(warp_sum(uint32_t(value >> LOW_BITS))) << LOW_BITS);
    if (lane_index() == 0)
        kz_add64(sum, all);
}

__device__ inline void add_over_warp(kz_tally *sums, const kz_tally &tally) {
    if (!__any_sync(ALL_LANES, tally.total > 0))
        return;
    add_over_warp(&sums->total, tally.total);
    add_over_warp(&sums->occupied, tally.occupied);
    add_over_warp(&sums->rows, tally.rows);
    add_over_warp(&sums->cols, tally.cols);
    add_over_warp(&sums->squares.low, tally.squares.low);
    add_over_warp(&sums->squares.high, tally.squares.high);
}

} // namespace kudzu
