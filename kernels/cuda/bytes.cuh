/* A thread's lanes as the four bytes of one word, where counts are that narrow. */
#pragma once

#include "kernels/cuda/tile_scheduler.cuh"

namespace kudzu {

constexpr uint32_t EACH_BYTE = 0x01010101U;

/* 1 in each byte that is not 0. */
__device__ inline uint32_t nonzero_bytes(uint32_t word) {
    return ((word & 0x7F * EACH_BYTE) + 0x7F * EACH_BYTE | word) >> 7 & EACH_BYTE;
}

/* Selectors from 8 up spread a byte's sign over the whole byte. */
template <int selectors> __device__ inline uint32_t pick_bytes(uint32_t low, uint32_t high) {
    uint32_t picked;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "n"(selectors));
    return picked;
}

/* All ones in each byte that marks an outside cell. */
__device__ inline uint32_t outside_bytes(uint32_t word) {
    return pick_bytes<0xBA98>((word & 0x7F * EACH_BYTE) + EACH_BYTE & word, 0);
}

/* All ones in each byte whose value is negative. */
__device__ inline uint32_t negative_bytes(const float values[KZ_LANES]) {
    return pick_bytes<0x5410>(
        pick_bytes<0xFB>(__float_as_uint(values[0]), __float_as_uint(values[1])),
        pick_bytes<0xFB>(__float_as_uint(values[2]), __float_as_uint(values[3])));
}

__device__ inline uint32_t packed(const uint32_t counts[KZ_LANES]) {
    return pick_bytes<0x5410>(pick_bytes<0x40>(counts[0], counts[1]),
                              pick_bytes<0x40>(counts[2], counts[3]));
}

/* A byte put under the exponent of 2^23 is that float plus the byte, so one fma both converts and
 * multiplies, with the rounding of the plain product. */
template <int byte> __device__ inline float times(uint32_t word, float factor) {
    return fmaf(__uint_as_float(pick_bytes<0x7540 + byte>(word, 0x4B000000U)), factor,
                -0x1p23F * factor);
}

__device__ inline float4 times(uint32_t word, float4 factors) {
    return make_float4(times<0>(word, factors.x), times<1>(word, factors.y),
                       times<2>(word, factors.z), times<3>(word, factors.w));
}

/* A thread's part of a tile's sums. Columns count from its own first until `add_to`. */
struct ByteTally : kz_small_tally {
    __device__ void count(uint32_t word, int row) {
        uint32_t here = __dp4a(word, EACH_BYTE, 0U);
        total += here;
        rows += here * row;
        cols = __dp4a(word, 0x03020100U, cols);
        squares = __dp4a(word, word, squares);
        occupied = __dp4a(nonzero_bytes(word), EACH_BYTE, occupied);
    }

    /* The whole warp calls this. `sums` is in shared memory. */
    __device__ void add_to(kz_small_tally *sums) const {
        const uint32_t parts[] = {total, occupied, rows, cols + total * lane_index() * KZ_LANES,
                                  squares};
        static_assert(sizeof parts == sizeof *sums, "a lane adds each member");
        uint32_t mine = 0;
#pragma unroll
        for (int i = 0; i < int(sizeof parts / sizeof *parts); i++) {
            uint32_t sum = warp_sum(parts[i]);
            mine = lane_index() == i ? sum : mine;
        }
        if (mine)
            atomicAdd(reinterpret_cast<uint32_t *>(sums) + lane_index(), mine);
    }
};

} // namespace kudzu
