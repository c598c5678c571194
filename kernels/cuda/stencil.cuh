/* The rain on one tile. The output of the tile and its surroundings goes to shared memory, and each
 * thread keeps the sums of its ROWS x KZ_LANES cells in registers. */
#pragma once

#include "kernels/cuda/rota.cuh"
#include "kernels/model/update.h"

namespace kudzu {

using Rain = float[ROWS][KZ_LANES];

/* Rows of quads. The near patch has a spare row or two, so that every warp loads as many. */
constexpr int NEAR_QUADS = WARP + 2;
constexpr int NEAR_LOADS = (KZ_TILE_ROWS + 2 * KZ_NEAR_REACH + WARPS - 1) / WARPS;
constexpr int NEAR_LINES = NEAR_LOADS * WARPS;
constexpr int MOST_PATCH_BYTES = 44 << 10;

__host__ __device__ inline bool is_near(const kz_stencil &stencil) {
    return stencil.reach_rows <= KZ_NEAR_REACH && stencil.reach_cols <= KZ_NEAR_REACH;
}

__host__ __device__ inline int wide_quads(const kz_stencil &stencil) {
    return WARP + 2 * stencil.halo / KZ_LANES;
}

/* A patch too tall for shared memory is taken in bands of this many lines. */
__host__ __device__ inline int wide_band(const kz_stencil &stencil) {
    int fitting = MOST_PATCH_BYTES / int(sizeof(float4)) / wide_quads(stencil);
    return min(KZ_TILE_ROWS + 2 * stencil.reach_rows, fitting);
}

inline size_t patch_bytes(const kz_stencil &stencil) {
    return sizeof(float4) *
           (is_near(stencil) ? NEAR_QUADS * NEAR_LINES : wide_quads(stencil) * wide_band(stencil));
}

__device__ inline float4 quad_of(const float values[KZ_LANES]) {
    return make_float4(values[0], values[1], values[2], values[3]);
}

__device__ inline void spill(float4 quad, float *values) {
    values[0] = quad.x, values[1] = quad.y, values[2] = quad.z, values[3] = quad.w;
}

/* `row` and `col` are those of the patch's corner, which may be off the map. */
__device__ inline void load_patch(const kz_update &pass, int row, int col, int lines, int quads,
                                  float4 *patch) {
#pragma unroll 1
    for (int index = threadIdx.x; index < lines * quads; index += THREADS) {
        float output[KZ_LANES];
        kz_load_output_near(&pass.parents, &pass.shape, row + index / quads,
                            col + index % quads * KZ_LANES, output);
        patch[index] = quad_of(output);
    }
}

/* With nothing to decide between them, all of a thread's loads are in flight together. */
__device__ inline void load_inner_patch(const kz_parents &parents, const kz_shape &shape,
                                        kz_tile tile, float4 *patch) {
    size_t corner = kz_cell(&shape, tile.row - KZ_NEAR_REACH, tile.col - KZ_LANES);
    int edge_line = min(threadIdx.x / 2, NEAR_LINES - 1);
    int edge_quad = threadIdx.x % 2 * (NEAR_QUADS - 1);
    float output[NEAR_LOADS + 1][KZ_LANES];
    size_t cell = corner + warp_index() * shape.pitch + (lane_index() + 1) * KZ_LANES;
#pragma unroll
    for (int i = 0; i < NEAR_LOADS; i++)
        kz_load_output(&parents, cell + i * WARPS * shape.pitch, output[i]);
    if (threadIdx.x < 2 * NEAR_LINES) {
        kz_load_output(&parents, corner + edge_line * shape.pitch + edge_quad * KZ_LANES,
                       output[NEAR_LOADS]);
        patch[edge_line * NEAR_QUADS + edge_quad] = quad_of(output[NEAR_LOADS]);
    }
#pragma unroll
    for (int i = 0; i < NEAR_LOADS; i++)
        patch[(warp_index() + i * WARPS) * NEAR_QUADS + lane_index() + 1] = quad_of(output[i]);
}

__device__ inline void load_near_patch(const kz_update &pass, kz_type type, kz_tile tile,
                                       float4 *patch) {
    const kz_shape &shape = pass.shape;
    const kz_parents &parents = pass.parents;
    bool inner = tile.row > 0 && tile.col > 0 &&
                 tile.row - KZ_NEAR_REACH + NEAR_LINES <= shape.rows &&
                 tile.col + KZ_TILE_COLS + KZ_LANES <= shape.cols;
    if (inner && !parents.output && !parents.fecundity.map && parents.allee == 0) {
        kz_parents plain = {
            nullptr, {parents.counts.cells, type}, {nullptr, parents.fecundity.number, 0}, 0};
        load_inner_patch(plain, shape, tile, patch);
    } else {
        load_patch(pass, tile.row - KZ_NEAR_REACH, tile.col - KZ_LANES, NEAR_LINES, NEAR_QUADS,
                   patch);
    }
}

/* The taps are kernel arguments, which an fma reads at no cost. */
__device__ inline void gather_near(const kz_stencil &stencil, const float4 *patch, Rain &rain) {
    const float4 *quads = patch + warp_index() * ROWS * NEAR_QUADS + lane_index();
#pragma unroll
    for (int line = 0; line < ROWS + 2 * KZ_NEAR_REACH; line++) {
        float output[3 * KZ_LANES];
#pragma unroll
        for (int quad = 0; quad < 3; quad++)
            spill(quads[line * NEAR_QUADS + quad], output + quad * KZ_LANES);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            if (line < row || line - row >= KZ_NEAR_SIDE)
                continue;
#pragma unroll
            for (int tap = 0; tap < KZ_NEAR_SIDE; tap++)
                KZ_EACH_LANE (lane)
                    rain[row][lane] =
                        fmaf(stencil.near[line - row][tap],
                             output[KZ_LANES - KZ_NEAR_REACH + tap + lane], rain[row][lane]);
        }
    }
}

/* `taps` are those that the line has for the thread's first row; each later row's lie one above. */
__device__ inline void gather_line(const float4 *taps, int tap_quads, const float4 *quads,
                                   Rain &rain) {
    float output[2 * KZ_LANES];
    spill(quads[0], output + KZ_LANES);
#pragma unroll 2
    for (int quad = 0; quad < tap_quads; quad++) {
        KZ_EACH_LANE (lane)
            output[lane] = output[KZ_LANES + lane];
        spill(quads[quad + 1], output + KZ_LANES);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float weights[KZ_LANES];
            spill(__ldg(taps + quad - row * tap_quads), weights);
#pragma unroll
            for (int tap = 0; tap < KZ_LANES; tap++)
                KZ_EACH_LANE (lane)
                    rain[row][lane] = fmaf(weights[tap], output[tap + lane], rain[row][lane]);
        }
    }
}

__device__ inline void gather_wide(const kz_update &pass, kz_tile tile, float4 *patch, Rain &rain) {
    static_assert(KZ_TAP_MARGIN >= ROWS - 1, "rows out of a line's reach read zero taps");
    const kz_stencil &stencil = pass.stencil;
    int reach = stencil.reach_rows;
    int quads = wide_quads(stencil);
    int band = wide_band(stencil);
    int first = warp_index() * ROWS;
    for (int top = 0; top < KZ_TILE_ROWS + 2 * reach; top += band) {
        int lines = min(band, KZ_TILE_ROWS + 2 * reach - top);
        __syncthreads();
        load_patch(pass, tile.row - reach + top, tile.col - stencil.halo, lines, quads, patch);
        __syncthreads();
        for (int line = max(top, first); line < min(top + lines, first + ROWS + 2 * reach);
             line++) {
            const float *taps =
                stencil.taps + kz_tap_index(&stencil, line - first - reach, -stencil.halo);
            gather_line(reinterpret_cast<const float4 *>(taps), quads - WARP,
                        patch + (line - top) * quads + lane_index(), rain);
        }
    }
}

/* Every thread of the block calls this. `rain` starts at zero. */
__device__ inline void gather(const kz_update &pass, kz_type type, kz_tile tile, Rain &rain) {
    extern __shared__ float4 patch[];
    if (!is_near(pass.stencil)) {
        gather_wide(pass, tile, patch, rain);
        return;
    }
    __syncthreads();
    load_near_patch(pass, type, tile, patch);
    __syncthreads();
    gather_near(pass.stencil, patch, rain);
}

} // namespace kudzu
