/* A warp's look at the margin of a tile. */
#pragma once

#include "kernels/cuda/bytes.cuh"
#include "kernels/model/core/margins.h"

namespace kudzu {

/* Whether a word of a plane has a count, or a float, that is neither 0 nor outside. */
__device__ inline bool holds_anyone(uint32_t word, kz_type type) {
    if (type == KZ_UINT8)
        return word & ~outside_bytes(word);
    if (type == KZ_UINT16)
        return word & ~__vcmpeq2(word, UINT32_MAX);
    return word != 0 && word != UINT32_MAX;
}

/* The whole warp calls this, with a bit for each neighbour to look at. It is true in some lane if
 * the margin holds anyone. */
static __device__ __noinline__ bool margin_holds_anyone(kz_plane plane, kz_shape shape,
                                                        kz_tile tile, unsigned neighbours,
                                                        int reach_rows, int reach_cols) {
    unsigned size = kz_type_size(plane.type);
    bool any = false;
    for (; neighbours && !__any_sync(ALL_LANES, any); neighbours &= neighbours - 1) {
        kz_rectangle margin = kz_margin_in(&shape, tile, __ffs(neighbours) - 1, reach_rows,
                                           (reach_cols + KZ_LANES - 1) / KZ_LANES * KZ_LANES);
        unsigned across = (margin.east - margin.west) * size / 4;
        unsigned count = across * (margin.bottom - margin.top);
        const uint32_t *words = static_cast<const uint32_t *>(plane.cells) +
                                kz_cell(&shape, margin.top, margin.west) * size / 4;
#pragma unroll 4
        for (unsigned i = lane_index(); i < count; i += WARP)
            any |= holds_anyone(__ldg(words + i / across * (shape.pitch * size / 4) + i % across),
                                plane.type);
    }
    return any;
}

} // namespace kudzu
