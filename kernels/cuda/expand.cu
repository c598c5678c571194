/* The expansion pass: a block for each tile, and a warp for each of its rows in turn. */
#include "kernels/cuda/launch.cuh"
#include "kernels/model/core/expansion.h"

namespace kudzu {
namespace {

struct Expand {
    using Pass = kz_expansion;
    static constexpr int RESIDENT = 6;

    static __device__ void run(const Pass &pass) {
        const kz_shape &shape = pass.shape;
        int across = kz_tiles_across(&shape);
        for (int index = blockIdx.x; index < kz_tile_count(&shape); index += gridDim.x) {
            kz_tile tile = kz_tile_at(&shape, index / across, index % across);
            if (!__syncthreads_or(threadIdx.x == 0 && kz_is_to_expand(&pass, tile)))
                continue;
            int col = tile.col + threadIdx.x % WARP * KZ_LANES;
            int end = min(tile.row + KZ_TILE_ROWS, shape.rows);
            for (int row = tile.row + threadIdx.x / WARP; row < end && col < shape.pitch;
                 row += WARPS)
                kz_expand(&pass, row, col);
            if (pass.done && threadIdx.x == 0)
                kz_set_flag(pass.done + index);
        }
    }
};

} // namespace

void expand(kz_backend *backend, const kz_expansion *pass) {
    launch<Expand>(backend, *pass, size_t(kz_tile_count(&pass->shape)));
}

} // namespace kudzu
