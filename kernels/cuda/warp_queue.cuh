/* Cells send very different numbers of individuals, so a warp shares those of its row evenly among
 * its threads. */
#pragma once

#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/dispersal/travel.h"

namespace kudzu {

/* For each column of a tile, the sum of what lies west of it. */
struct ColumnStarts {
    kz_lanes32 lanes[WARP];

    /* The whole warp calls this, with its lanes' amounts. Gives the sum of them all. */
    __device__ uint32_t fill(const uint32_t amounts[KZ_LANES]) {
        kz_lanes32 starts;
        uint32_t mine = 0;
        KZ_EACH_LANE (lane) {
            starts.at[lane] = mine;
            mine += amounts[lane];
        }
        uint32_t before = warp_exclusive_sum(mine);
        KZ_EACH_LANE (lane)
            starts.at[lane] += before;
        lanes[lane_index()] = starts;
        rejoin_warp();
        return __shfl_sync(ALL_LANES, before + mine, WARP - 1);
    }

    __device__ const uint32_t *columns() const {
        return lanes[0].at;
    }
};

/* The whole warp calls this, and calls `send(due, column, item)` together: `due` says whether the
 * thread has one of that column's `items`. If `in_order`, as under XORWOW, each thread takes those
 * of its own cells. `offset` is as in kz_is_interrupted. */
template <class Send>
__device__ __forceinline__ void share_row(const kz_population_state &population, int offset,
                                          const uint32_t items[KZ_LANES], bool in_order,
                                          ColumnStarts &starts, Send send) {
    uint32_t end = starts.fill(items);
    uint32_t item = lane_index();
    if (in_order) {
        item = starts.lanes[lane_index()].at[0];
        end = starts.lanes[lane_index()].at[KZ_LANES - 1] + items[KZ_LANES - 1];
    }
    /* All lanes loop equally often, or the warp would stay diverged. */
    for (uint32_t iteration = 0; __any_sync(ALL_LANES, item < end); iteration++) {
        int column = kz_column_at(starts.columns(), item);
        send(item < end, column, item - starts.columns()[column]);
        item += in_order ? 1 : WARP;
        rejoin_warp();
        if (iteration % KZ_POLL_INTERVAL == KZ_POLL_INTERVAL - 1 &&
            __any_sync(ALL_LANES, kz_is_interrupted(&population, iteration, offset)))
            break;
    }
    rejoin_warp();
}

} // namespace kudzu
