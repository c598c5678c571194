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

/* The passes of a batch are kilobytes long and much alike, so each is sent as the words of 16 bytes
 * in which it differs from an earlier one. Those words follow this header. */
struct alignas(uint4) PassDifference {
    uint32_t differs[WARPS]; /* a bit for each word */
    uint8_t before[WARPS];   /* how many bits are set in the earlier entries */
    uint32_t earlier;        /* where the whole pass starts */
};

/* Places are counted in words. */
struct PassList {
    const uint4 *words;
    uint32_t differences[MAX_BATCH];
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
    constexpr unsigned WORDS = (sizeof(Pass) + sizeof(uint4) - 1) / sizeof(uint4);
    __shared__ uint4 pass[WORDS];
    if (threadIdx.x < WORDS) {
        const auto *difference =
            reinterpret_cast<const PassDifference *>(list.words + list.differences[blockIdx.y]);
        uint32_t differs = difference->differs[threadIdx.x / WARP];
        uint32_t bit = 1U << threadIdx.x % WARP;
        const uint4 *changed = reinterpret_cast<const uint4 *>(difference + 1) +
                               difference->before[threadIdx.x / WARP] + __popc(differs & (bit - 1));
        const uint4 *unchanged = list.words + difference->earlier + threadIdx.x;
        pass[threadIdx.x] = *(differs & bit ? changed : unchanged);
    }
    __syncthreads();
    Work::run(*reinterpret_cast<const Pass *>(pass));
}

/* How many blocks a pass wants when it has the GPU to itself, and how few can do its work. */
struct Blocks {
    size_t alone, fewest;

    Blocks(size_t exactly) : Blocks(exactly, exactly) {
    }
    Blocks(size_t when_alone, size_t at_least) : alone(when_alone), fewest(at_least) {
    }
};

template <class Work>
void launch(kz_backend *backend, const typename Work::Pass &pass, Blocks blocks,
            size_t shared_bytes = 0) {
    static_assert(sizeof pass <= MAX_PASS_BYTES, "a pass is a kernel's argument");
    if (blocks.alone > 0)
        gpu_of(backend)->submit(gpu_of(backend), {reinterpret_cast<const void *>(single<Work>),
                                                  reinterpret_cast<const void *>(batched<Work>),
                                                  unsigned(blocks.alone), unsigned(blocks.fewest),
                                                  shared_bytes, &pass, sizeof pass});
}

inline size_t blocks_for(size_t items, size_t per_block = THREADS) {
    return (items + per_block - 1) / per_block;
}

} // namespace kudzu
