#include "kernels/cuda/copy.cuh"

#include "kernels/cuda/launch.cuh"

#include <algorithm>

namespace kudzu {

template <class Word> static __device__ void copy_words(const Copy &copy) {
    size_t words = copy.bytes / sizeof(Word);
    for (size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x; i < words * copy.rows;
         i += size_t(gridDim.x) * THREADS) {
        size_t row = copy.rows > 1 ? i / words : 0;
        size_t word = i - row * words;
        reinterpret_cast<Word *>(copy.to + row * copy.to_pitch)[word] =
            copy.from ? reinterpret_cast<const Word *>(copy.from + row * copy.from_pitch)[word]
                      : Word{};
    }
    size_t rest = words * sizeof(Word) + threadIdx.x;
    if (blockIdx.x == 0 && rest < copy.bytes)
        copy.to[rest] = copy.from ? copy.from[rest] : 0;
}

struct CopyKernel {
    using Pass = Copy;
    static constexpr int RESIDENT = 6;

    /* Only a lone row may end within a word. */
    static __device__ void run(const Copy &shared) {
        const Copy copy = shared;
        size_t bits = size_t(copy.to) | size_t(copy.from) |
                      (copy.rows > 1 ? copy.to_pitch | copy.from_pitch | copy.bytes : 0);
        if (bits % sizeof(uint4) == 0)
            copy_words<uint4>(copy);
        else if (bits % sizeof(uint32_t) == 0)
            copy_words<uint32_t>(copy);
        else
            copy_words<char>(copy);
    }
};

void queue_copy(kz_backend *backend, const Copy &copy) {
    constexpr size_t MOST_BLOCKS = 1024;
    size_t bytes = copy.bytes * copy.rows;
    launch<CopyKernel>(backend, copy,
                       {std::min(blocks_for(bytes, 8 << 10), MOST_BLOCKS),
                        std::min(blocks_for(bytes, 128 << 10), MOST_BLOCKS)});
}

} // namespace kudzu
