/* The propagule pressure on one tile, from its patch. Each thread keeps the sums of its ROWS x
 * KZ_LANES cells in registers. */
#pragma once

#include "kernels/cuda/update/patch.cuh"

#include <type_traits>

namespace kudzu {

using Pressure = float[ROWS][KZ_LANES];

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

/* `taps` are those that the line has for the thread's first row; each later row's lie one above.
 * Only the rows from `first` up to `end` are summed. */
template <int first, int end>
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
        for (int row = first; row < end; row++) {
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

/* The same for mirrored taps, which `taps(row, quad)` gives from the middle east. Two windows slide
 * from the line's ends to its middle, where `quads` points. */
template <int first, int end, int unrolled, class Taps>
__device__ inline void gather_folded_line(Taps taps, int halo_quads, const float4 *quads,
                                          Pressure &pressure) {
    float west[2 * KZ_LANES];
    float east[2 * KZ_LANES];
    unpack(quads[-halo_quads], west + KZ_LANES);
    unpack(quads[halo_quads], east);
#pragma unroll unrolled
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
            unpack(taps(row, quad), weights);
#pragma unroll
            for (int tap = KZ_LANES - 1; tap >= 0; tap--)
                KZ_EACH_LANE (lane)
                    pressure[row][lane] = fmaf(weights[tap], sent[tap][lane], pressure[row][lane]);
        }
    }
}

/* Lines count from the first that reaches the thread's rows, and `sends` has a bit for each from
 * line `from` on. The outer lines reach only half of the rows, so `gather(line, first, end)` is
 * told which, as constants. */
template <class Gather>
__device__ __forceinline__ void each_line(int reach, int from, int to, uint64_t sends,
                                          Gather gather) {
    auto up_to = [&](int last, auto first, auto end) {
#pragma unroll 1
        for (; from < min(last, to); from++, sends >>= 1)
            if (sends & 1)
                gather(from, first, end);
    };
    using None = std::integral_constant<int, 0>;
    using Half = std::integral_constant<int, ROWS / 2>;
    using All = std::integral_constant<int, ROWS>;
    up_to(ROWS / 2, None{}, Half{});
    up_to(ROWS / 2 + 2 * reach, None{}, All{});
    up_to(to, Half{}, All{});
}

/* In each of these, `quads` points into line 0. */
template <bool folded>
__device__ __forceinline__ void gather_lines(const kz_stencil &stencil, int from, int to,
                                             const float4 *quads, uint64_t sends,
                                             Pressure &pressure) {
    int halo_quads = stencil.halo / KZ_LANES;
    each_line(stencil.reach_rows, from, to, sends, [&](int line, auto first, auto end) {
        constexpr int FIRST = decltype(first)::value, END = decltype(end)::value;
        const float4 *taps = reinterpret_cast<const float4 *>(stencil.taps) +
                             (line + KZ_TAP_MARGIN) * 2 * halo_quads;
        const float4 *own = quads + line * (WARP + 2 * halo_quads);
        if constexpr (folded)
            gather_folded_line<FIRST, END, 2>(
                [&](int row, int quad) { return __ldg(taps + quad + (1 - 2 * row) * halo_quads); },
                halo_quads, own + halo_quads, pressure);
        else
            gather_line<FIRST, END>(taps, 2 * halo_quads, own, pressure);
    });
}

/* The commonest widths have no loop along the line, and leave the load units to the patch: their
 * taps are among the kernel's arguments. */
template <int halo_quads>
__device__ __forceinline__ void gather_short_lines(const kz_stencil &stencil, const float4 *quads,
                                                   uint64_t sends, Pressure &pressure) {
    int reach = stencil.reach_rows;
    each_line(reach, 0, ROWS + 2 * reach, sends, [&](int line, auto first, auto end) {
        gather_folded_line<decltype(first)::value, decltype(end)::value, halo_quads>(
            [&](int row, int quad) {
                return reinterpret_cast<const float4 *>(stencil.folded[line + 1 - row])[quad];
            },
            halo_quads, quads + line * (WARP + 2 * halo_quads) + halo_quads, pressure);
    });
}

/* Every thread of the block calls this, with a barrier between one call and the next. `alone` says
 * that the kernel has no rules after the stencil, and so has room for more code. */
template <bool alone>
__device__ inline void gather_wide(const kz_update &pass, kz_tile tile, float4 *patch,
                                   Pressure &pressure) {
    static_assert(KZ_TAP_MARGIN >= ROWS - 1, "rows out of a line's reach read zero taps");
    static_assert((KZ_TILE_ROWS + 2 * KZ_FOLDED_REACH) * (WARP + 6) * sizeof(float4) <=
                      MOST_PATCH_BYTES,
                  "a stencil that can fold takes one band");
    const kz_stencil &stencil = pass.stencil;
    int reach = stencil.reach_rows;
    int quads = wide_quads(stencil);
    int band = wide_band(stencil);
    int first = warp_index() * ROWS;
    uint8_t *sends = sending_lines();
    if (int(threadIdx.x) < KZ_TILE_ROWS + 2 * reach)
        sends[threadIdx.x] = 0;
    for (int top = 0; top < KZ_TILE_ROWS + 2 * reach; top += band) {
        int lines = min(band, KZ_TILE_ROWS + 2 * reach - top);
        __syncthreads();
        load_patch(
            pass, patch_wraps(pass.shape, tile, reach, stencil.halo),
            {tile.row - reach + top, tile.col - stencil.halo, lines, quads, patch, sends + top});
        __syncthreads();
        int from = max(top - first, 0);
        int to = min(top + lines - first, ROWS + 2 * reach);
        const float4 *mine = patch + (first - top) * quads + lane_index();
        auto sending_from = [&](int line) -> uint64_t {
            line += lane_index();
            return __ballot_sync(ALL_LANES, line < to && sends[first + line]);
        };
        uint64_t sending = sending_from(from) | sending_from(from + WARP) << WARP;
        if (!sending)
            continue;
        if (kz_can_fold(&stencil) && stencil.halo == 2 * KZ_LANES)
            gather_short_lines<2>(stencil, mine, sending, pressure);
        else if (alone && kz_can_fold(&stencil) && stencil.halo == 3 * KZ_LANES)
            gather_short_lines<3>(stencil, mine, sending, pressure);
        else if (stencil.mirrored)
            gather_lines<true>(stencil, from, to, mine, sending, pressure);
        else
            gather_lines<false>(stencil, from, to, mine, sending, pressure);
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
