/* The propagule pressure on one tile. The output of the tile and its halo, the patch, goes to
 * shared memory, and each thread keeps the sums of its ROWS x KZ_LANES cells in registers. */
#pragma once

#include "kernels/cuda/bytes.cuh"
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/population/update.h"

namespace kudzu {

using Pressure = float[ROWS][KZ_LANES];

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
    return min(KZ_TILE_ROWS + 2 * stencil.reach_rows, fitting);
}

/* Afterwards the same memory holds the tile's propagule pressure. */
inline size_t patch_bytes(const kz_stencil &stencil) {
    int quads =
        kz_is_near(&stencil) ? NEAR_QUADS * NEAR_LINES : wide_quads(stencil) * wide_band(stencil);
    return sizeof(float4) * max(quads, ROWS * THREADS);
}

/* `row` and `col` are those of the patch's corner, which may be off the map. */
static __device__ __noinline__ void load_patch(const kz_update &pass, int row, int col, int lines,
                                               int quads, float4 *patch) {
#pragma unroll 1
    for (int index = threadIdx.x; index < lines * quads; index += THREADS) {
        float output[KZ_LANES];
        kz_load_output_near(&pass.parents, &pass.shape, row + index / quads,
                            col + index % quads * KZ_LANES, output);
        patch[index] = quad_of(output);
    }
}

/* Whether the patch is plain counts of one byte times a rate, with nothing from across a wrapped
 * edge. */
__device__ inline bool has_byte_patch(const kz_update &pass, kz_type type, kz_tile tile,
                                      int reach_rows, int reach_cols) {
    const kz_shape &shape = pass.shape;
    bool wraps = shape.wrap && (tile.row < reach_rows || tile.col < reach_cols ||
                                tile.row + KZ_TILE_ROWS + reach_rows > shape.rows ||
                                tile.col + KZ_TILE_COLS + reach_cols > shape.cols);
    return type == KZ_UINT8 && !wraps && !pass.parents.output && pass.parents.allee == 0 &&
           !pass.parents.scales;
}

/* As load_patch, where the rate is the same everywhere. */
__device__ inline void load_wide_byte_patch(const kz_update &pass, int row, int col, int lines,
                                            int quads, float4 *patch) {
    constexpr int AT_ONCE = 4;
    const kz_shape &shape = pass.shape;
    const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells) +
                         (ptrdiff_t(row) * shape.pitch + col);
    float number = pass.parents.fecundity.number;
    unsigned per_quads = UINT32_MAX / quads + 1;
#pragma unroll 1
    for (int first = threadIdx.x; first < lines * quads; first += AT_ONCE * THREADS) {
        uint32_t words[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            int line = __umulhi(first + i * THREADS, per_quads);
            int across = (first + i * THREADS - line * quads) * KZ_LANES;
            bool on_map = line < lines && unsigned(row + line) < unsigned(shape.rows) &&
                          unsigned(col + across) < unsigned(shape.pitch);
            const uint8_t *at = counts + unsigned(line * shape.pitch + across);
            words[i] = on_map ? __ldg(reinterpret_cast<const uint32_t *>(at)) : 0;
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            if (first + i * THREADS < lines * quads)
                patch[first + i * THREADS] = times(words[i] & ~outside_bytes(words[i]),
                                                   make_float4(number, number, number, number));
    }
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
        load_patch(pass, tile.row - KZ_NEAR_REACH, tile.col - KZ_LANES, NEAR_LINES, NEAR_QUADS,
                   patch);
    __syncthreads();
}

/* The taps are kernel arguments, which an fma reads at no cost. */
template <bool folded>
__device__ inline void sum_near(const kz_stencil &stencil, const float4 *patch,
                                Pressure &pressure) {
    constexpr int WEST = KZ_LANES - KZ_NEAR_REACH, TAPS = folded ? KZ_NEAR_REACH + 1 : KZ_NEAR_SIDE;
    const float4 *quads = patch + warp_index() * ROWS * NEAR_QUADS + lane_index();
#pragma unroll
    for (int line = 0; line < ROWS + 2 * KZ_NEAR_REACH; line++) {
        float output[3 * KZ_LANES];
#pragma unroll
        for (int quad = 0; quad < 3; quad++)
            unpack(quads[line * NEAR_QUADS + quad], output + quad * KZ_LANES);
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            KZ_EACH_LANE (lane) {
                float sent = output[WEST + tap + lane];
                if (folded && tap < KZ_NEAR_REACH)
                    sent += output[WEST + 2 * KZ_NEAR_REACH - tap + lane];
#pragma unroll
                for (int row = 0; row < ROWS; row++)
                    if (line >= row && line - row < KZ_NEAR_SIDE)
                        pressure[row][lane] =
                            fmaf(stencil.near[line - row][tap], sent, pressure[row][lane]);
            }
    }
}

__device__ inline void gather_near(const kz_stencil &stencil, const float4 *patch,
                                   Pressure &pressure) {
    if (stencil.mirrored)
        sum_near<true>(stencil, patch, pressure);
    else
        sum_near<false>(stencil, patch, pressure);
}

/* `taps` are those that the line has for the thread's first row; each later row's lie one above. */
__device__ inline void gather_line(const float4 *taps, int tap_quads, const float4 *quads,
                                   Pressure &pressure) {
    float output[2 * KZ_LANES];
    unpack(quads[0], output + KZ_LANES);
#pragma unroll 2
    for (int quad = 0; quad < tap_quads; quad++) {
        KZ_EACH_LANE (lane)
            output[lane] = output[KZ_LANES + lane];
        unpack(quads[quad + 1], output + KZ_LANES);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float weights[KZ_LANES];
            unpack(__ldg(taps + quad - row * tap_quads), weights);
#pragma unroll
            for (int tap = 0; tap < KZ_LANES; tap++)
                KZ_EACH_LANE (lane)
                    pressure[row][lane] =
                        fmaf(weights[tap], output[tap + lane], pressure[row][lane]);
        }
    }
}

/* The same for mirrored taps, and for the thread's rows from `first` up to `end`. Two windows slide
 * from the line's ends to its middle, where `taps` and `quads` point. */
template <int first, int end>
__device__ inline void gather_folded_line(const float4 *taps, int halo_quads, const float4 *quads,
                                          Pressure &pressure) {
    float west[2 * KZ_LANES];
    float east[2 * KZ_LANES];
    unpack(quads[-halo_quads], west + KZ_LANES);
    unpack(quads[halo_quads], east);
#pragma unroll 2
    for (int quad = halo_quads - 1; quad >= 0; quad--) {
        KZ_EACH_LANE (lane) {
            west[lane] = west[KZ_LANES + lane];
            east[KZ_LANES + lane] = east[lane];
        }
        unpack(quads[-quad], west + KZ_LANES);
        unpack(quads[quad], east);
        float sent[KZ_LANES][KZ_LANES];
#pragma unroll
        for (int tap = 0; tap < KZ_LANES; tap++)
            KZ_EACH_LANE (lane)
                sent[tap][lane] = fmaf(east[lane + tap], tap > 0 || quad > 0 ? 1.0F : 0.0F,
                                       west[KZ_LANES + lane - tap]);
#pragma unroll
        for (int row = first; row < end; row++) {
            float weights[KZ_LANES];
            unpack(__ldg(taps + quad - row * 2 * halo_quads), weights);
#pragma unroll
            for (int tap = KZ_LANES - 1; tap >= 0; tap--)
                KZ_EACH_LANE (lane)
                    pressure[row][lane] = fmaf(weights[tap], sent[tap][lane], pressure[row][lane]);
        }
    }
}

/* Lines count from the first that reaches the thread's rows, and `quads` points into line `from`.
 * The outer lines reach only half of the rows. */
__device__ __forceinline__ void gather_lines(const kz_stencil &stencil, bool folded, int halo_quads,
                                             int from, int to, const float4 *quads,
                                             Pressure &pressure) {
    constexpr int HALF = ROWS / 2;
    const float4 *taps = reinterpret_cast<const float4 *>(stencil.taps) +
                         ((from + KZ_TAP_MARGIN) * 2 + 1) * halo_quads;
    quads += halo_quads;
    auto up_to = [&](int end, auto gather) {
#pragma unroll 1
        for (; from < min(end, to); from++, taps += 2 * halo_quads, quads += WARP + 2 * halo_quads)
            gather();
    };
    if (!folded) {
        up_to(to, [&] {
            gather_line(taps - halo_quads, 2 * halo_quads, quads - halo_quads, pressure);
        });
        return;
    }
    up_to(HALF, [&] { gather_folded_line<0, HALF>(taps, halo_quads, quads, pressure); });
    up_to(HALF + 2 * stencil.reach_rows,
          [&] { gather_folded_line<0, ROWS>(taps, halo_quads, quads, pressure); });
    up_to(to, [&] { gather_folded_line<HALF, ROWS>(taps, halo_quads, quads, pressure); });
}

__device__ inline void gather_wide(const kz_update &pass, kz_type type, kz_tile tile, float4 *patch,
                                   Pressure &pressure) {
    static_assert(KZ_TAP_MARGIN >= ROWS - 1, "rows out of a line's reach read zero taps");
    const kz_stencil &stencil = pass.stencil;
    int reach = stencil.reach_rows;
    int quads = wide_quads(stencil);
    int band = wide_band(stencil);
    int first = warp_index() * ROWS;
    for (int top = 0; top < KZ_TILE_ROWS + 2 * reach; top += band) {
        int lines = min(band, KZ_TILE_ROWS + 2 * reach - top);
        __syncthreads();
        if (!pass.parents.fecundity.map && has_byte_patch(pass, type, tile, reach, stencil.halo))
            load_wide_byte_patch(pass, tile.row - reach + top, tile.col - stencil.halo, lines,
                                 quads, patch);
        else
            load_patch(pass, tile.row - reach + top, tile.col - stencil.halo, lines, quads, patch);
        __syncthreads();
        int from = max(top - first, 0);
        int to = min(top + lines - first, ROWS + 2 * reach);
        const float4 *mine = patch + (first + from - top) * quads + lane_index();
        /* The commonest width gets code without loops along the line. */
        if (stencil.mirrored && stencil.halo == 2 * KZ_LANES)
            gather_lines(stencil, true, 2, from, to, mine, pressure);
        else
            gather_lines(stencil, stencil.mirrored, stencil.halo / KZ_LANES, from, to, mine,
                         pressure);
    }
}

/* What earlier passes have left on one of the thread's rows. `added` is from kz_added_in. */
__device__ inline void add_row(const kz_shape &shape, kz_tile tile, const float *added, int row,
                               float pressure[KZ_LANES]) {
    if (row >= rows_on_map(shape, tile))
        return;
    float earlier[KZ_LANES];
    kz_load_floats(added, first_cell(shape, tile) + unsigned(row * shape.pitch), earlier);
    KZ_EACH_LANE (lane)
        pressure[lane] += earlier[lane];
}

__device__ inline void add_earlier_pressure(const kz_update &pass, kz_tile tile,
                                            Pressure &pressure) {
    if (!pass.added.cells)
        return;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (pass.attraction && row < rows_on_map(pass.shape, tile)) {
            float attraction[KZ_LANES];
            kz_load_floats(pass.attraction,
                           first_cell(pass.shape, tile) + unsigned(row * pass.shape.pitch),
                           attraction);
            KZ_EACH_LANE (lane)
                pressure[row][lane] *= attraction[lane];
        }
    if (const float *added = kz_added_in(&pass, tile))
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            add_row(pass.shape, tile, added, row, pressure[row]);
}

} // namespace kudzu
