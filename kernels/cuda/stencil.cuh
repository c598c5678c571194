/* The propagule pressure on one tile. The output of the tile and its halo, the patch, goes to
 * shared memory, and each thread keeps the sums of its ROWS x KZ_LANES cells in registers. */
#pragma once

#include "kernels/cuda/bytes.cuh"
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/population/update.h"

#include <type_traits>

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
