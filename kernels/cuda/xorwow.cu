/* Gives every cell its own cuRAND generator. */
#include "kernels/cuda/launch.cuh"
#include "kernels/model/random/random.h"

namespace kudzu {

struct SeedKernel {
    struct Pass {
        kz_shape shape;
        uint64_t seed;
        uint32_t replicate;
        uint32_t *planes;
    };
    static constexpr int RESIDENT = 2;

    static __device__ void run(const Pass &pass) {
        const kz_shape &shape = pass.shape;
        size_t cells = size_t(shape.rows) * shape.cols;
        size_t index = size_t(blockIdx.x) * THREADS + threadIdx.x;
        if (index >= cells)
            return;
        curandState state;
        curand_init(pass.seed, pass.replicate * cells + index, 0, &state);
        uint32_t *words = pass.planes + kz_cell(&shape, index / shape.cols, index % shape.cols);
        for (int i = 0; i < 5; i++)
            words[i * kz_padded_cells(&shape)] = state.v[i];
        words[5 * kz_padded_cells(&shape)] = state.d;
    }
};

void seed_xorwow(kz_backend *backend, const kz_shape *shape, uint64_t seed, uint32_t replicate,
                 uint32_t *planes) {
    launch<SeedKernel>(backend, {*shape, seed, replicate, planes},
                       blocks_for(size_t(shape->rows) * shape->cols));
}

} // namespace kudzu
