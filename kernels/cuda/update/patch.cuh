/* Loads a *patch*, the output of a tile and its halo, into shared memory. */
#pragma once

#include "kernels/cuda/bytes.cuh"
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/population/update.h"

namespace kudzu {

/* A quad is the float4 of one thread's lanes, and a line is a row of the patch. The near patch has
 * a spare row or two, so that every warp loads as many. */
constexpr int NEAR_QUADS = WARP + 2;
constexpr int NEAR_LOADS = (KZ_TILE_ROWS + 2 * KZ_NEAR_REACH + WARPS - 1) / WARPS;
constexpr int NEAR_LINES = NEAR_LOADS * WARPS;
constexpr int MOST_PATCH_BYTES = 44 << 10;

__host__ __device__ inline int wide_quads(const kz_stencil &stencil) {
    return WARP + 2 * stencil.halo / KZ_LANES;
}

/* A patch too tall for shared memory is taken in bands of this many lines. */
__host__ __device__ inline int wide_band(const kz_stencil &stencil) {
    int fitting = MOST_PATCH_BYTES / int(sizeof(float4)) / wide_quads(stencil);
    return min(KZ_TILE_ROWS + 2 * stencil.reach_rows, min(fitting, 2 * WARP));
}

/* Afterwards the same memory holds the tile's propagule pressure. */
inline size_t patch_bytes(const kz_stencil &stencil) {
    int quads =
        kz_is_near(&stencil) ? NEAR_QUADS * NEAR_LINES : wide_quads(stencil) * wide_band(stencil);
    return sizeof(float4) * max(quads, ROWS * THREADS);
}

/* Some lines of a patch, whose corner may be off the map. */
struct Band {
    int row, col, lines, quads;
    float4 *patch;
    uint8_t *sends; /* set for each line that has any output */

    __device__ void store(int index, int line, float4 output) const {
        patch[index] = output;
        if (__float_as_uint(output.x) | __float_as_uint(output.y) | __float_as_uint(output.z) |
            __float_as_uint(output.w))
            sends[line] = 1;
    }
};

__device__ inline float4 product(float4 a, float4 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
}

/* The quads of a map, counted from a band's corner. Those off the map are zeros. */
template <class Quad> struct BandOf {
    const Quad *corner;

    __device__ BandOf(const void *map, const kz_shape &shape, const Band &band)
        : corner(static_cast<const Quad *>(map) +
                 (ptrdiff_t(band.row) * shape.pitch + band.col) / KZ_LANES) {
    }
    __device__ Quad operator()(unsigned quad, bool on_map) const {
        return on_map ? __ldg(corner + quad) : Quad{};
    }
};

/* `load` takes the arguments of a BandOf. Several loads are in flight together. */
template <class Load>
__device__ __forceinline__ void load_band(const kz_update &pass, const Band &band, Load load) {
    constexpr int AT_ONCE = 4;
    unsigned rows = pass.shape.rows, pitch = pass.shape.pitch / KZ_LANES;
    unsigned per_quads = UINT32_MAX / band.quads + 1;
    int west = band.col / KZ_LANES;
    const float *scales = pass.parents.scales;
#pragma unroll 1
    for (int first = threadIdx.x; first < band.lines * band.quads; first += AT_ONCE * THREADS) {
        float4 outputs[AT_ONCE];
        int lines[AT_ONCE];
        unsigned quads[AT_ONCE];
        bool on_map[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            lines[i] = __umulhi(first + i * THREADS, per_quads);
            int across = first + i * THREADS - lines[i] * band.quads;
            quads[i] = lines[i] * pitch + across;
            on_map[i] = (lines[i] < band.lines) & (unsigned(band.row + lines[i]) < rows) &
                        (unsigned(west + across) < pitch);
            outputs[i] = load(quads[i], on_map[i]);
        }
        if (scales) {
            BandOf<float4> scale(scales, pass.shape, band);
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                outputs[i] = product(outputs[i], scale(quads[i], on_map[i]));
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            if (lines[i] < band.lines)
                band.store(first + i * THREADS, lines[i], outputs[i]);
    }
}

/* Four counts times their rates. The type of their words tells their width. */
__device__ inline float4 output_of(uint32_t word, float4 rates) {
    return times(word & ~outside_bytes(word), rates);
}

__device__ inline float4 output_of(uint4 counts, float4 rates, uint32_t outside = UINT32_MAX) {
    auto living = [&](uint32_t count) { return float(count == outside ? 0 : count); };
    return product(rates, {living(counts.x), living(counts.y), living(counts.z), living(counts.w)});
}

__device__ inline float4 output_of(uint2 words, float4 rates) {
    return output_of(uint4{words.x & 0xFFFF, words.x >> 16, words.y & 0xFFFF, words.y >> 16}, rates,
                     UINT16_MAX);
}

/* As kz_load_output, without an Allee effect. */
template <class Words>
static __device__ __noinline__ void load_counts_band(const kz_update &pass, Band band) {
    __builtin_assume(__isShared(band.patch) && __isShared(band.sends));
    BandOf<Words> counts(pass.parents.counts.cells, pass.shape, band);
    float number = pass.parents.fecundity.number;
    float4 numbers = {number, number, number, number};
    if (!pass.parents.fecundity.map) {
        load_band(pass, band, [&](unsigned quad, bool on_map) {
            return output_of(counts(quad, on_map), numbers);
        });
        return;
    }
    BandOf<float4> fecundity(pass.parents.fecundity.map, pass.shape, band);
    load_band(pass, band, [&](unsigned quad, bool on_map) {
        return output_of(counts(quad, on_map), product(fecundity(quad, on_map), numbers));
    });
}

static __device__ __noinline__ void load_output_band(const kz_update &pass, Band band) {
    __builtin_assume(__isShared(band.patch) && __isShared(band.sends));
    load_band(pass, band, BandOf<float4>(pass.parents.output, pass.shape, band));
}

static __device__ __noinline__ void load_any_band(const kz_update &pass, Band band) {
#pragma unroll 1
    for (int index = threadIdx.x; index < band.lines * band.quads; index += THREADS) {
        float output[KZ_LANES];
        kz_load_output_near(&pass.parents, &pass.shape, band.row + index / band.quads,
                            band.col + index % band.quads * KZ_LANES, output);
        band.store(index, index / band.quads, quad_of(output));
    }
}

/* Whether anything within reach lies across a wrapped edge. */
__device__ inline bool patch_wraps(const kz_shape &shape, kz_tile tile, int reach_rows,
                                   int reach_cols) {
    return shape.wrap && (tile.row < reach_rows || tile.col < reach_cols ||
                          tile.row + KZ_TILE_ROWS + reach_rows > shape.rows ||
                          tile.col + KZ_TILE_COLS + reach_cols > shape.cols);
}

__device__ inline void load_patch(const kz_update &pass, bool wraps, Band band) {
    const kz_parents &parents = pass.parents;
    if (wraps || (!parents.output && parents.allee > 0))
        load_any_band(pass, band);
    else if (parents.output)
        load_output_band(pass, band);
    else if (parents.counts.type == KZ_UINT8)
        load_counts_band<uint32_t>(pass, band);
    else if (parents.counts.type == KZ_UINT16)
        load_counts_band<uint2>(pass, band);
    else
        load_counts_band<uint4>(pass, band);
}

/* Whether the patch is plain counts of one byte times a rate, with nothing from across a wrapped
 * edge. */
__device__ inline bool has_byte_patch(const kz_update &pass, kz_type type, kz_tile tile,
                                      int reach_rows, int reach_cols) {
    return type == KZ_UINT8 && !patch_wraps(pass.shape, tile, reach_rows, reach_cols) &&
           !pass.parents.output && pass.parents.allee == 0 && !pass.parents.scales;
}

/* A flag for each line of the patch. */
__device__ inline uint8_t *sending_lines() {
    __shared__ uint8_t sends[3 * KZ_TILE_ROWS];
    return sends;
}

/* All of a thread's loads are in flight together. The last is in the patch's edge columns. */
__device__ inline void load_byte_patch(const kz_update &pass, kz_tile tile, float4 *patch) {
    const kz_shape &shape = pass.shape;
    const kz_field &fecundity = pass.parents.fecundity;
    ptrdiff_t corner = ptrdiff_t(tile.row - KZ_NEAR_REACH) * shape.pitch + (tile.col - KZ_LANES);
    const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells) + corner;
    int places[NEAR_LOADS + 1];
    bool on_map[NEAR_LOADS + 1];
    unsigned cells[NEAR_LOADS + 1];
    uint32_t words[NEAR_LOADS + 1];
#pragma unroll
    for (int i = 0; i <= NEAR_LOADS; i++) {
        int line = i < NEAR_LOADS ? warp_index() + i * WARPS : threadIdx.x / 2;
        int quad = i < NEAR_LOADS ? lane_index() + 1 : threadIdx.x % 2 * (NEAR_QUADS - 1);
        int row = tile.row - KZ_NEAR_REACH + line;
        int col = tile.col + (quad - 1) * KZ_LANES;
        places[i] = line * NEAR_QUADS + quad;
        on_map[i] = unsigned(row) < unsigned(shape.rows) && unsigned(col) < unsigned(shape.pitch) &&
                    (i < NEAR_LOADS || line < NEAR_LINES);
        cells[i] = line * shape.pitch + quad * KZ_LANES;
        words[i] = on_map[i] ? __ldg(reinterpret_cast<const uint32_t *>(counts + cells[i])) : 0;
    }
    auto store = [&](auto fecundity_of) {
#pragma unroll
        for (int i = 0; i <= NEAR_LOADS; i++)
            if (i < NEAR_LOADS || threadIdx.x < 2 * NEAR_LINES)
                patch[places[i]] = times(words[i] & ~outside_bytes(words[i]), fecundity_of(i));
    };
    float number = fecundity.number;
    if (!fecundity.map) {
        store([&](int) { return make_float4(number, number, number, number); });
        return;
    }
    store([&](int i) {
        float4 map =
            on_map[i] ? __ldg(reinterpret_cast<const float4 *>(fecundity.map + corner + cells[i]))
                      : float4{};
        return make_float4(map.x * number, map.y * number, map.z * number, map.w * number);
    });
}

/* Every thread of the block calls this, once no other reads the patch. */
__device__ inline void load_near_patch(const kz_update &pass, kz_type type, kz_tile tile,
                                       float4 *patch) {
    if (has_byte_patch(pass, type, tile, KZ_NEAR_REACH, KZ_NEAR_REACH))
        load_byte_patch(pass, tile, patch);
    else
        load_patch(pass, patch_wraps(pass.shape, tile, KZ_NEAR_REACH, KZ_NEAR_REACH),
                   {tile.row - KZ_NEAR_REACH, tile.col - KZ_LANES, NEAR_LINES, NEAR_QUADS, patch,
                    sending_lines()});
    __syncthreads();
}

} // namespace kudzu
