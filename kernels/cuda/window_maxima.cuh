#pragma once

#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/core/maths.h"
#include "kernels/model/observe/window_maxima.h"

namespace kudzu {

/* For a pass of which kz_window_goes_by_tiles. */
void window_maxima(kz_backend *backend, const kz_window &pass);

/* The whole warp calls this. Floats that are not negative order as their bits do. */
__device__ inline void raise_maxima(const kz_window &pass, kz_window_statistics largest) {
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        largest = {fmaxf(largest.mean, __shfl_xor_sync(ALL_LANES, largest.mean, apart)),
                   fmaxf(largest.variance, __shfl_xor_sync(ALL_LANES, largest.variance, apart))};
    if (lane_index() < 2)
        kz_atomic_max32(reinterpret_cast<uint32_t *>(pass.maxima) + lane_index(),
                        kz_bits_of_float(lane_index() ? largest.variance : largest.mean));
}

} // namespace kudzu
