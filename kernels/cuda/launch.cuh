/* Turns a piece of work into kernels. `Work` names its `Pass`, the blocks that should be `RESIDENT`
 * on a multiprocessor, and a device function `run`. Every block has THREADS threads, and `run` must
 * tolerate more blocks than were asked for, since a batch is launched with its largest number. */
#pragma once

#include "kernels/cuda/gpu.cuh"

namespace kudzu {

constexpr int MAX_BATCH = 256;

/* Turing's multiprocessors hold only 1024 threads. */
__host__ __device__ constexpr int resident(int blocks) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    blocks = blocks * THREADS > 1024 ? 1024 / THREADS : blocks;
#endif
    return blocks;
}

struct PassList {
    const void *passes[MAX_BATCH];
};

template <class Work>
__global__ void __launch_bounds__(THREADS, resident(Work::RESIDENT))
    single(const __grid_constant__ typename Work::Pass pass) {
    Work::run(pass);
}

template <class Work>
__global__ void __launch_bounds__(THREADS, resident(Work::RESIDENT))
    batched(const __grid_constant__ PassList list) {
    using Pass = typename Work::Pass;
    __shared__ Pass pass;
    const auto *words = static_cast<const uint32_t *>(list.passes[blockIdx.y]);
    for (unsigned i = threadIdx.x; i < sizeof(Pass) / sizeof *words; i += THREADS)
        reinterpret_cast<uint32_t *>(&pass)[i] = words[i];
    __syncthreads();
    Work::run(pass);
}

template <class Work>
void launch(kz_backend *backend, const typename Work::Pass &pass, size_t blocks,
            size_t shared_bytes = 0) {
    static_assert(sizeof pass <= 4096, "a pass is a kernel's argument");
    if (blocks > 0)
        gpu_of(backend)->submit(gpu_of(backend),
                                {reinterpret_cast<const void *>(single<Work>),
                                 reinterpret_cast<const void *>(batched<Work>), unsigned(blocks),
                                 shared_bytes, &pass, sizeof pass});
}

inline size_t blocks_for(size_t items, size_t per_block = THREADS) {
    return (items + per_block - 1) / per_block;
}

} // namespace kudzu
