/* Two methods for a near stencil's propagule pressure, which occupancy.cu uses. Each `gather`
 * gives it in some `unit`, to within an `error`; `exactly` gives one of the thread's rows as the
 * rule defines it. */
#pragma once

#include "kernels/cuda/update/stencil.cuh"

#include <algorithm>

namespace kudzu {

/* Whether all that the near stencil reads for a tile is on the map. */
__device__ inline bool is_interior(const kz_shape &shape, kz_tile tile) {
    return tile.row > 0 && tile.row + KZ_TILE_ROWS + KZ_NEAR_REACH <= shape.rows && tile.col > 0 &&
           tile.col + KZ_TILE_COLS < shape.pitch;
}

/* `load(line, quad)` gives the output around the row: quad 1 of line KZ_NEAR_REACH is its own. */
template <class Load>
__device__ inline float4 pressure_on_row(const kz_stencil &stencil, Load load) {
    constexpr int WEST = KZ_LANES - KZ_NEAR_REACH;
    float pressure[KZ_LANES] = {};
#pragma unroll
    for (int line = 0; line < KZ_NEAR_SIDE; line++) {
        float output[3 * KZ_LANES];
#pragma unroll
        for (int quad = 0; quad < 3; quad++)
            unpack(load(line, quad), output + quad * KZ_LANES);
#pragma unroll
        for (int tap = 0; tap < KZ_NEAR_SIDE; tap++)
            KZ_EACH_LANE (lane) {
                float sent = output[WEST + tap + lane];
                if (stencil.mirrored && tap < KZ_NEAR_REACH)
                    sent += output[WEST + 2 * KZ_NEAR_REACH - tap + lane];
                if (!stencil.mirrored || tap <= KZ_NEAR_REACH)
                    pressure[lane] = fmaf(stencil.near[line][tap], sent, pressure[lane]);
            }
    }
    return quad_of(pressure);
}

/* The stencil itself, double-buffered, so that one barrier a tile is enough. */
struct StencilPressure {
    using Pass = kz_update;
    static constexpr bool APPROXIMATE = false;

    static size_t shared_bytes(const Pass &pass) {
        return 2 * patch_bytes(pass.stencil);
    }

    static __device__ float unit(const Pass &) {
        return 1;
    }

    static __device__ void prepare(const Pass &) {
    }

    static __device__ float4 *patch(int done) {
        extern __shared__ float4 patches[];
        return patches + done % 2 * NEAR_QUADS * NEAR_LINES;
    }

    template <bool interior>
    static __device__ void gather(const Pass &pass, kz_tile tile, int done, Pressure &pressure) {
        if (!pass.stencil.empty) {
            load_near_patch(pass, KZ_UINT8, tile, patch(done));
            gather_near(pass.stencil, patch(done), pressure);
        }
        add_earlier_pressure(pass, tile, pressure);
    }

    static __device__ float4 exactly(const Pass &pass, kz_tile tile, int done, int row) {
        const float4 *quads = patch(done) + (warp_index() * ROWS + row) * NEAR_QUADS + lane_index();
        auto load = [&](int line, int quad) { return quads[line * NEAR_QUADS + quad]; };
        float pressure[KZ_LANES] = {};
        if (!pass.stencil.empty)
            unpack(pressure_on_row(pass.stencil, load), pressure);
        if (const float *added = kz_added_in(&pass, tile))
            add_row(pass.shape, tile, added, row, pressure);
        return quad_of(pressure);
    }
};

/* Where every occupied cell sends the same, the propagule pressure is a product of matrices of
 * bytes, which tensor cores work out. The taps are rounded to two bytes, or digits.
 *
 * Four threads have a strip of 16 cells. A row of the left matrix is that strip shifted four cells
 * west, and then shifted four cells east. The right matrix is a line of taps, shifted for each of 8
 * cells; two such serve the first and the last two cells of every thread. */
struct TensorCorePressure {
    static constexpr bool APPROXIMATE = true;
    static constexpr int DIGITS = 2, LINES = ROWS + 2 * KZ_NEAR_REACH, STRIP = 4;
    static constexpr uint32_t SENDS = 0x80; /* the byte of an occupied cell */

    struct Pass : kz_update {
        uint64_t digits[DIGITS][KZ_NEAR_SIDE]; /* the high ones first; a byte for each tap */
        float unit, error;
    };

    static bool supports(const kz_update &update) {
        const kz_parents &parents = update.parents;
        return !parents.output && !parents.fecundity.map && parents.allee == 0 &&
               !update.shape.wrap && !update.added.cells;
    }

    static Pass rounded(const kz_update &update) {
        Pass pass = {update, {}, 0, 0};
        double step = 0;
        for (const auto &line : update.stencil.near)
            step = std::max(step, *std::max_element(line, line + KZ_NEAR_SIDE) / 65535.0);
        double over = 0;
        double under = 0;
        for (int line = 0; step > 0 && line < KZ_NEAR_SIDE; line++)
            for (int tap = 0; tap < KZ_NEAR_SIDE; tap++) {
                double steps = update.stencil.near[line][tap] / step;
                auto whole = uint64_t(steps + 0.5);
                pass.digits[0][line] |= whole >> 8 << 8 * tap;
                pass.digits[1][line] |= (whole & 0xFF) << 8 * tap;
                (whole > steps ? over : under) += fabs(whole - steps);
            }
        step *= update.parents.fecundity.number;
        pass.unit = float(step / SENDS);
        pass.error = float(step * std::max(over, under));
        return pass;
    }

    static size_t shared_bytes(const Pass &) {
        return DIGITS * KZ_NEAR_SIDE * WARP * sizeof(uint4);
    }

    static __device__ float unit(const Pass &pass) {
        return pass.unit;
    }

    /* Each lane's part of both right matrices, for each digit and line. */
    static __device__ uint4 *matrices() {
        extern __shared__ float4 patches[];
        return reinterpret_cast<uint4 *>(patches) + lane_index();
    }

    /* The taps by which four cells from `first` on reach `cell`, both counted along the strip. */
    static __device__ uint32_t taps_between(uint64_t line, int first, int cell) {
        int tap = first - cell + KZ_NEAR_REACH;
        if (tap <= -KZ_LANES || tap >= KZ_NEAR_SIDE)
            return 0;
        return uint32_t(tap < 0 ? line << -8 * tap : line >> 8 * tap);
    }

    static __device__ void prepare(const Pass &pass) {
        int place = lane_index() % STRIP;
        int column = lane_index() / STRIP;
        int cell = column / 2 * KZ_LANES + column % 2;
        int west = (place - 1) * KZ_LANES;
        int east = (place + 1) * KZ_LANES;
        for (int i = warp_index(); i < DIGITS * KZ_NEAR_SIDE; i += WARPS) {
            uint64_t line = pass.digits[i / KZ_NEAR_SIDE][i % KZ_NEAR_SIDE];
            uint64_t rest = place < 2 ? 0 : line; /* the western half has those cells too */
            matrices()[i * WARP] = {taps_between(line, west, cell), taps_between(rest, east, cell),
                                    taps_between(line, west, cell + 2),
                                    taps_between(rest, east, cell + 2)};
        }
    }

    /* Adds to two cells of an upper row and two of a lower. */
    static __device__ void multiply(uint32_t (&sums)[4], uint2 upper, uint2 lower, uint2 taps) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
            "{%8, %9}, {%0, %1, %2, %3};"
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
            : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(taps.x), "r"(taps.y));
#else
        auto quarter = [](uint32_t *two, uint32_t cells, uint32_t some_taps) {
            asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                : "+r"(two[0]), "+r"(two[1])
                : "r"(cells), "r"(some_taps));
        };
        quarter(sums, upper.x, taps.x);
        quarter(sums, upper.y, taps.y);
        quarter(sums + 2, lower.x, taps.x);
        quarter(sums + 2, lower.y, taps.y);
#endif
    }

    /* Counts are 0, 1 or the no-data value, which alone has its top bit set. */
    static __device__ uint32_t senders(uint32_t counts, bool wanted) {
        /* The compiler would split this, to share a part between two uses. */
        uint32_t sending;
        asm("lop3.b32 %0, %1, %2, %3, 0x20;"
            : "=r"(sending)
            : "r"(counts * SENDS), "r"(counts), "r"(wanted ? SENDS * EACH_BYTE : 0));
        return sending;
    }

    static __device__ uint32_t counts_at(const Pass &pass, int row, int col) {
        const kz_shape &shape = pass.shape;
        bool on_map = unsigned(row) < unsigned(shape.rows) && unsigned(col) < unsigned(shape.pitch);
        const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells);
        return on_map
                   ? __ldg(reinterpret_cast<const uint32_t *>(counts + kz_cell(&shape, row, col)))
                   : 0;
    }

    /* Away from the first and last rows, a read past a row's end is still within the plane. */
    template <bool interior>
    static __device__ void load(const Pass &pass, int top, int col, uint2 (&lines)[LINES]) {
        const kz_shape &shape = pass.shape;
        if (!interior && (top < 1 || top + LINES + 2 > shape.rows)) {
#pragma unroll
            for (int line = 0; line < LINES; line++)
                lines[line] = {counts_at(pass, top + line, col - KZ_LANES),
                               counts_at(pass, top + line, col + KZ_LANES)};
            return;
        }
        const auto *counts =
            static_cast<const uint8_t *>(pass.parents.counts.cells) + kz_cell(&shape, top, col);
#pragma unroll
        for (int line = 0; line < LINES; line++) {
            const auto *own =
                reinterpret_cast<const uint32_t *>(counts) + shape.pitch / KZ_LANES * line;
            lines[line] = {__ldg(own - 1), __ldg(own + 1)};
        }
    }

    template <bool interior>
    static __device__ void gather(const Pass &pass, kz_tile tile, int, Pressure &pressure) {
        constexpr int HALF = ROWS / 2;
        int first = tile.row + warp_index() * ROWS;
        int col = tile.col + lane_index() * KZ_LANES;
        uint2 lines[LINES];
        load<interior>(pass, first - KZ_NEAR_REACH, col, lines);
        __syncwarp();
        bool west = unsigned(col - KZ_LANES) < unsigned(pass.shape.pitch);
        bool east = col + KZ_LANES < pass.shape.pitch;
        /* With separate conditions, the halves of a left matrix get registers of their own and need
         * no copying. */
        bool has_lower = first + HALF < pass.shape.rows;
        uint32_t sums[DIGITS][HALF][2][4] = {};
#pragma unroll
        for (int line = 0; line < KZ_NEAR_SIDE; line++)
#pragma unroll
            for (int digit = 0; digit < DIGITS; digit++) {
                uint4 taps = matrices()[(digit * KZ_NEAR_SIDE + line) * WARP];
#pragma unroll
                for (int row = 0; row < HALF; row++) {
                    uint2 upper = lines[row + line];
                    uint2 lower = lines[row + line + HALF];
                    upper = {senders(upper.x, west), senders(upper.y, east)};
                    lower = {senders(lower.x, west && has_lower),
                             senders(lower.y, east && has_lower)};
                    multiply(sums[digit][row][0], upper, lower, {taps.x, taps.y});
                    multiply(sums[digit][row][1], upper, lower, {taps.z, taps.w});
                }
            }
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            KZ_EACH_LANE (lane) {
                auto sum = [&](int digit) {
                    return sums[digit][row % HALF][lane / 2][row / HALF * 2 + lane % 2];
                };
                pressure[row][lane] = float(sum(0) * 256 + sum(1));
            }
    }

    static __device__ float4 exactly(const Pass &pass, kz_tile tile, int, int row) {
        int top = tile.row + warp_index() * ROWS + row - KZ_NEAR_REACH;
        int west = tile.col + (lane_index() - 1) * KZ_LANES;
        float number = pass.parents.fecundity.number;
        return pressure_on_row(pass.stencil, [&](int line, int quad) {
            return times(senders(counts_at(pass, top + line, west + quad * KZ_LANES), true) / SENDS,
                         make_float4(number, number, number, number));
        });
    }
};

} // namespace kudzu
