/* Device memory for many small maps, since cudaMalloc is slow and serves one thread at a time. */
#pragma once

#include "kernels/cuda/gpu.cuh"

#include <algorithm>
#include <vector>

namespace kudzu {

class Slabs {
  public:
    /* `bytes` is a multiple of 256. Null on failure. */
    void *take(Gpu *gpu, size_t bytes) {
        if (bytes <= left) {
            left -= bytes;
            return current + left;
        }
        /* Slabs double, so that at most half is idle. */
        size_t size = std::clamp(total, SMALLEST, LARGEST);
        bool whole = 2 * bytes > size;
        char *slab = nullptr;
        if (!ready(gpu) || !check(gpu, cudaMalloc(&slab, whole ? bytes : size), "allocating"))
            return nullptr;
        slabs.push_back(slab);
        total += whole ? bytes : size;
        if (whole)
            return slab;
        current = slab;
        left = size - bytes;
        return current + left;
    }

    void free_all(Gpu *gpu) {
        for (char *slab : slabs)
            check(gpu, cudaFree(slab), "closing");
    }

  private:
    static constexpr size_t SMALLEST = 8 << 20, LARGEST = 256 << 20;
    std::vector<char *> slabs;
    char *current = nullptr;
    size_t left = 0, total = 0;
};

} // namespace kudzu
