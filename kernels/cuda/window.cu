/* Window statistics at a cost that does not depend on the window. From one row to the next, and
 * from one column to the next, a window's moments change by those of its four corners. The first
 * two kernels sum the changes down to the top of each strip of rows; the third goes on down a
 * strip, and sums along each row with a scan. */
#include "kernels/model/observe/window.h"

#include "kernels/cuda/bytes.cuh"
#include "kernels/cuda/window_maxima.cuh"

#include <cub/block/block_scan.cuh>

namespace kudzu {

/* Most windows hold as many cells as the one before, which saves a division. */
struct Divisor {
    uint32_t cells;
    double inverse;
};

/* Enough for counts of one byte, in windows of up to 255 cells a side. */
struct NarrowMoments {
    uint32_t cells, sum, squares;
    static constexpr int MOST_REACH = 127;
    static constexpr int PER_THREAD = 8, RESIDENT = 4;

    static __device__ kz_plane plane_of(kz_plane counts) {
        return {counts.cells, KZ_UINT8};
    }

    /* Adds cells of a row, from any column on, or with a `sign` of -1 takes them away. */
    template <int sign, int count>
    static __device__ void slide(const kz_window &window, int row, int col,
                                 NarrowMoments (&moments)[count]) {
        const kz_shape &shape = window.shape;
        if (unsigned(row) >= unsigned(shape.rows))
            return;
        const auto *line =
            static_cast<const uint32_t *>(window.counts.cells) + kz_cell(&shape, row, 0) / 4;
        uint32_t words[count / 4 + 1];
#pragma unroll
        for (int i = 0; i <= count / 4; i++) {
            unsigned at = (col >> 2) + i;
            words[i] = at < unsigned(shape.pitch) / 4 ? __ldg(line + at) : UINT32_MAX;
        }
#pragma unroll
        for (int i = 0; i < count; i++) {
            uint32_t word = __funnelshift_r(words[i / 4], words[i / 4 + 1], 8 * col);
            uint32_t inside = ~outside_bytes(word);
            uint32_t value = (word & inside) >> i % 4 * 8 & 0xFF;
            moments[i].cells = __dp4a(int(inside), int((sign > 0 ? 0xFFU : 1U) << i % 4 * 8),
                                      int(moments[i].cells));
            uint32_t gain = sign > 0 ? value : -value;
            moments[i].sum += gain;
            moments[i].squares += gain * value;
        }
    }
    __device__ NarrowMoments operator+(NarrowMoments other) const {
        return {cells + other.cells, sum + other.sum, squares + other.squares};
    }
    __device__ NarrowMoments operator-(NarrowMoments other) const {
        return {cells - other.cells, sum - other.sum, squares - other.squares};
    }
    __device__ kz_window_statistics statistics(Divisor &last) const {
        if (cells != last.cells)
            last = {cells, 1.0 / cells};
        return kz_statistics_from(last.inverse, sum,
                                  uint64_t(squares) * cells - uint64_t(sum) * sum);
    }
};

struct WideMoments {
    kz_moments moments;
    static constexpr int PER_THREAD = 4, RESIDENT = 2;

    static __device__ kz_plane plane_of(kz_plane counts) {
        return counts;
    }

    template <int sign, int count>
    static __device__ void slide(const kz_window &window, int row, int col,
                                 WideMoments (&moments)[count]) {
        const kz_shape &shape = window.shape;
#pragma unroll
        for (int i = 0; i < count; i++) {
            size_t cell = kz_cell(&shape, row, col + i);
            if (unsigned(row) >= unsigned(shape.rows) ||
                unsigned(col + i) >= unsigned(shape.cols) || !kz_is_inside(window.counts, cell))
                continue;
            uint64_t value = kz_count_at(window.counts, cell);
            WideMoments here = {{1, value, value * value}};
            moments[i] = sign > 0 ? moments[i] + here : moments[i] - here;
        }
    }
    __device__ WideMoments operator+(WideMoments other) const {
        return {kz_moments_plus(moments, other.moments)};
    }
    __device__ WideMoments operator-(WideMoments other) const {
        return {kz_moments_minus(moments, other.moments)};
    }
    __device__ kz_window_statistics statistics(Divisor &) const {
        return kz_statistics_of(moments);
    }
};

/* A window that reaches past the whole map holds no more than one that just does. */
struct WindowPass : kz_window {
    int reach_rows, reach_cols;
    int above, strips; /* strips above the map, and in all */

    /* Adds what columns' moments gain as the window's centre moves down to `row`, times `sign`. */
    template <int sign, class Moments, int count>
    __device__ void change(int row, int col, Moments (&moments)[count]) const {
        Moments::template slide<sign>(*this, row + reach_rows, col, moments);
        Moments::template slide<-sign>(*this, row - reach_rows - 1, col, moments);
    }

    template <class Moments> __device__ Moments &column(int strip, int col) const {
        return static_cast<Moments *>(scratch)[kz_cell(&shape, strip, col)];
    }
};

template <class Moments> struct StripChanges {
    using Pass = WindowPass;
    static constexpr int RESIDENT = Moments::RESIDENT;

    static __device__ void run(const WindowPass &pass) {
        unsigned across = (pass.shape.cols + THREADS * KZ_LANES - 1) / (THREADS * KZ_LANES);
        int strip = blockIdx.x / across;
        int col = (blockIdx.x % across * THREADS + threadIdx.x) * KZ_LANES;
        if (strip >= pass.strips || col >= pass.shape.cols)
            return;
        Moments sums[KZ_LANES] = {};
#pragma unroll 4
        for (int row = 0; row < KZ_WINDOW_STRIP; row++)
            pass.change<1>((strip - pass.above) * KZ_WINDOW_STRIP + row, col, sums);
        KZ_EACH_LANE (lane)
            pass.column<Moments>(strip, col + lane) = sums[lane];
    }
};

/* Turns each strip's changes into the sum of those above it. A warp takes a share of the strips. */
template <class Moments> struct StripTops {
    using Pass = WindowPass;
    static constexpr int RESIDENT = 2;

    static __device__ void run(const WindowPass &pass) {
        __shared__ Moments shares[WARPS][WARP];
        int warp = threadIdx.x / WARP;
        int lane = threadIdx.x % WARP;
        int col = blockIdx.x * WARP + lane;
        int first = pass.strips * warp / WARPS;
        int end = col < pass.shape.cols ? pass.strips * (warp + 1) / WARPS : 0;
        Moments sum = {};
#pragma unroll 8
        for (int strip = first; strip < end; strip++)
            sum = sum + pass.column<Moments>(strip, col);
        shares[warp][lane] = sum;
        __syncthreads();
        sum = {};
        for (int earlier = 0; earlier < warp; earlier++)
            sum = sum + shares[earlier][lane];
        constexpr int AT_ONCE = 8;
        for (int strip = first; strip < end; strip += AT_ONCE) {
            Moments changes[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                changes[i] = strip + i < end ? pass.column<Moments>(strip + i, col) : Moments{};
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (strip + i < end)
                    pass.column<Moments>(strip + i, col) = sum;
                sum = sum + changes[i];
            }
        }
    }
};

template <class Moments> struct StripWindows {
    using Pass = WindowPass;
    using Scan = cub::BlockScan<Moments, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    static constexpr int RESIDENT = Moments::RESIDENT, CELLS = Moments::PER_THREAD;

    /* A warp's results are staged in shared memory, so that its stores coalesce. */
    struct Staging {
        float4 means[WARP * CELLS / KZ_LANES], variances[WARP * CELLS / KZ_LANES];
    };

    static __device__ Moments top_of(const WindowPass &pass, int strip, int col) {
        return col >= 0 && col < pass.shape.cols ? pass.column<Moments>(pass.above + strip, col)
                                                 : Moments{};
    }

    /* `sum` is the window's moments just west of the thread's cells. */
    static __device__ void finish(const WindowPass &pass, size_t cell, Moments sum,
                                  const Moments (&steps)[CELLS], Divisor &divisor, Staging &staging,
                                  kz_window_statistics &largest) {
#pragma unroll
        for (int quad = 0; quad < CELLS; quad += KZ_LANES) {
            uint32_t counts[KZ_LANES];
            uint32_t outside[KZ_LANES];
            float means[KZ_LANES];
            float variances[KZ_LANES];
            kz_load_living(Moments::plane_of(pass.counts), cell + quad, counts, outside);
            KZ_EACH_LANE (lane) {
                sum = sum + steps[quad + lane];
                kz_window_statistics here = {NAN, NAN};
                if (!outside[lane])
                    here = sum.statistics(divisor);
                means[lane] = here.mean;
                variances[lane] = here.variance;
                largest = {fmaxf(largest.mean, here.mean), fmaxf(largest.variance, here.variance)};
            }
            staging.means[(lane_index() * CELLS + quad) / KZ_LANES] = quad_of(means);
            staging.variances[(lane_index() * CELLS + quad) / KZ_LANES] = quad_of(variances);
        }
    }

    /* The whole warp calls this, with the column of its first cell. */
    static __device__ void store(const WindowPass &pass, int row, int west,
                                 const Staging &staging) {
        __syncwarp();
#pragma unroll
        for (int quad = lane_index(); quad < lane_index() + WARP * CELLS / KZ_LANES; quad += WARP) {
            int col = west + quad * KZ_LANES;
            if (col < 0 || col >= pass.shape.cols)
                continue;
            size_t cell = kz_cell(&pass.shape, row, col);
            __stcs(reinterpret_cast<float4 *>(pass.mean + cell), staging.means[quad]);
            __stcs(reinterpret_cast<float4 *>(pass.variance + cell), staging.variances[quad]);
        }
    }

    /* The whole block calls this, for the windows of the strip at `top`. */
    static __device__ bool reaches_live_tile(const WindowPass &pass, int top) {
        int across = kz_tiles_across(&pass.shape);
        int last_row = min(top + KZ_WINDOW_STRIP + pass.reach_rows, pass.shape.rows) - 1;
        bool any = false;
        for (int tile = max(top - pass.reach_rows, 0) / KZ_TILE_ROWS * across + threadIdx.x;
             tile < (last_row / KZ_TILE_ROWS + 1) * across; tile += THREADS)
            any |= pass.live[tile];
        return __syncthreads_or(any);
    }

    static __device__ void run(const WindowPass &pass) {
        /* Rows alternate between two temporary stores, which saves a barrier between scans. */
        __shared__ typename Scan::TempStorage stores[2];
        __shared__ Staging stagings[WARPS];
        __shared__ Moments carried[2][KZ_WINDOW_STRIP];
        int strip = blockIdx.x;
        int top = strip * KZ_WINDOW_STRIP;
        int rows = min(KZ_WINDOW_STRIP, pass.shape.rows - top);
        int reach = pass.reach_cols;
        if (rows <= 0 || (pass.live && !pass.mean && !reaches_live_tile(pass, top)))
            return;
        if (threadIdx.x < KZ_WINDOW_STRIP)
            carried[0][threadIdx.x] = {};
        kz_window_statistics largest = {0, 0};
        Divisor divisor = {};
        int parity = 0;
        for (int west = -(reach + CELLS - 1) / CELLS * CELLS; west < pass.shape.cols;
             west += THREADS * CELLS, parity ^= 1) {
            int col = west + threadIdx.x * CELLS;
            Moments steps[CELLS];
#pragma unroll
            for (int i = 0; i < CELLS; i++)
                steps[i] =
                    top_of(pass, strip, col + i + reach) - top_of(pass, strip, col + i - reach - 1);
            __syncthreads();
            for (int row = 0; row < rows; row++) {
                pass.change<1>(top + row, col + reach, steps);
                pass.change<-1>(top + row, col - reach - 1, steps);
                Moments mine = {};
#pragma unroll
                for (int i = 0; i < CELLS; i++)
                    mine = mine + steps[i];
                Moments before, all;
                Scan(stores[row & 1])
                    .ExclusiveScan(
                        mine, before, carried[parity][row],
                        [](Moments a, Moments b) { return a + b; }, all);
                if (threadIdx.x == 0)
                    carried[parity ^ 1][row] = carried[parity][row] + all;
                if (col >= 0 && col < pass.shape.cols)
                    finish(pass, kz_cell(&pass.shape, top + row, col), before, steps, divisor,
                           stagings[warp_index()], largest);
                if (pass.mean)
                    store(pass, top + row, col - lane_index() * CELLS, stagings[warp_index()]);
            }
        }
        if (pass.maxima)
            raise_maxima(pass, largest);
    }
};

template <class Moments> static void launch_window(kz_backend *backend, const WindowPass &pass) {
    launch<StripChanges<Moments>>(backend, pass,
                                  blocks_for(pass.shape.cols, THREADS * KZ_LANES) * pass.strips);
    launch<StripTops<Moments>>(backend, pass, blocks_for(pass.shape.cols, WARP));
    launch<StripWindows<Moments>>(backend, pass, pass.strips - pass.above);
}

void window(kz_backend *backend, const kz_window *pass) {
    if (kz_window_goes_by_tiles(pass))
        return window_maxima(backend, *pass);
    const kz_shape &shape = pass->shape;
    int above = kz_strips_above(&shape, pass->reach);
    WindowPass sliding = {*pass, min(pass->reach, shape.rows), min(pass->reach, shape.cols), above,
                          above + kz_strips_over(shape.rows)};
    if (pass->counts.type == KZ_UINT8 && pass->reach <= NarrowMoments::MOST_REACH)
        launch_window<NarrowMoments>(backend, sliding);
    else
        launch_window<WideMoments>(backend, sliding);
}

} // namespace kudzu
