/* The expansion pass. A block looks at many tiles at once, and then fills those that are wanted. */
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/core/expansion.h"

#include <algorithm>

namespace kudzu {
namespace {

struct Expand {
    using Pass = kz_expansion;
    static constexpr int RESIDENT = 5;

    static __device__ void fill(const Pass &pass, kz_tile tile) {
        int col = tile.col + lane_index() * KZ_LANES;
        int end = min(tile.row + KZ_TILE_ROWS, pass.shape.rows);
        if (col < pass.shape.pitch)
            for (int row = tile.row + warp_index(); row < end; row += WARPS)
                kz_expand(&pass, row, col);
    }

    static __device__ void run(const Pass &pass) {
        __shared__ uint32_t wanted;
        int tiles = kz_tile_count(&pass.shape);
        int stride = int(gridDim.x);
        for (int first = int(blockIdx.x); first < tiles; first += WARP * stride) {
            if (threadIdx.x < WARP) {
                int index = first + int(threadIdx.x) * stride;
                bool own = index < tiles && kz_is_to_expand(&pass, tile_of(pass.shape, index));
                if (own && pass.done)
                    kz_set_flag(pass.done + index);
                uint32_t all = __ballot_sync(ALL_LANES, own);
                if (threadIdx.x == 0)
                    wanted = all;
            }
            __syncthreads();
            for (uint32_t left = wanted; left; left &= left - 1)
                fill(pass, tile_of(pass.shape, first + (__ffs(int(left)) - 1) * stride));
            __syncthreads();
        }
    }
};

} // namespace

void expand(kz_backend *backend, const kz_expansion *pass) {
    size_t tiles = size_t(kz_tile_count(&pass->shape));
    size_t resident = size_t(gpu_of(backend)->multiprocessors) * Expand::RESIDENT;
    size_t alone = std::min(tiles, 4 * resident);
    launch<Expand>(backend, *pass, {alone, std::min(alone, blocks_for(tiles, WARPS))});
}

} // namespace kudzu
