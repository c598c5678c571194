/* Window statistics at a cost that does not depend on the window. From one row to the next, and
 * from one column to the next, a window's moments change by those of its four corners. The first
 * two kernels sum the changes down to the top of each strip of rows; the third goes on down a
 * strip, and sums along each row with a scan. */
#include "kernels/model/window.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/model/maths.h"

#include <cub/block/block_scan.cuh>

namespace kudzu {

/* Enough for counts of one byte, in windows of up to 255 cells a side. */
struct NarrowMoments {
    uint32_t cells, sum, squares;
    static constexpr int MOST_REACH = 127;
    static constexpr int A_THREAD = 8;

    static __device__ bool is_inside(kz_plane counts, size_t cell) {
        return kz_is_inside({counts.cells, KZ_UINT8}, cell);
    }
    static __device__ NarrowMoments of(kz_plane counts, size_t cell, bool on_map) {
        uint32_t count = on_map ? static_cast<const uint8_t *>(counts.cells)[cell] : UINT8_MAX;
        bool inside = count != UINT8_MAX;
        count = inside ? count : 0;
        return {inside, count, count * count};
    }
    __device__ NarrowMoments operator+(NarrowMoments other) const {
        return {cells + other.cells, sum + other.sum, squares + other.squares};
    }
    __device__ NarrowMoments operator-(NarrowMoments other) const {
        return {cells - other.cells, sum - other.sum, squares - other.squares};
    }
    __device__ kz_window_statistics statistics() const {
        return kz_statistics_from(1.0 / cells, sum,
                                  uint64_t(squares) * cells - uint64_t(sum) * sum);
    }
};

struct WideMoments {
    kz_moments moments;
    static constexpr int A_THREAD = 4;

    static __device__ bool is_inside(kz_plane counts, size_t cell) {
        return kz_is_inside(counts, cell);
    }
    static __device__ WideMoments of(kz_plane counts, size_t cell, bool on_map) {
        bool inside = on_map && kz_is_inside(counts, cell);
        uint64_t count = inside ? kz_count_at(counts, cell) : 0;
        return {{inside, count, count * count}};
    }
    __device__ WideMoments operator+(WideMoments other) const {
        return {kz_moments_plus(moments, other.moments)};
    }
    __device__ WideMoments operator-(WideMoments other) const {
        return {kz_moments_minus(moments, other.moments)};
    }
    __device__ kz_window_statistics statistics() const {
        return kz_statistics_of(moments);
    }
};

/* A window that reaches past the whole map holds no more than one that just does. */
struct Sweep : kz_window {
    int reach_rows, reach_cols;
    int above, strips; /* strips above the map, and in all */

    __device__ bool has_row(int row) const {
        return unsigned(row) < unsigned(shape.rows);
    }

    /* What a column's moments gain as the window's centre moves down to `row`. */
    template <class Moments> __device__ Moments change(int row, int col) const {
        bool has_col = unsigned(col) < unsigned(shape.cols);
        int enters = row + reach_rows;
        int leaves = row - reach_rows - 1;
        return Moments::of(counts, kz_cell(&shape, enters, 0) + col, has_col && has_row(enters)) -
               Moments::of(counts, kz_cell(&shape, leaves, 0) + col, has_col && has_row(leaves));
    }

    template <class Moments> __device__ Moments &column(int strip, int col) const {
        return static_cast<Moments *>(scratch)[kz_cell(&shape, strip, col)];
    }
};

template <class Moments> struct StripChanges {
    using Pass = Sweep;
    static constexpr int RESIDENT = 4;

    static __device__ void run(const Sweep &sweep) {
        unsigned across = (sweep.shape.cols + THREADS - 1) / THREADS;
        int strip = blockIdx.x / across;
        int col = blockIdx.x % across * THREADS + threadIdx.x;
        if (strip >= sweep.strips || col >= sweep.shape.cols)
            return;
        Moments sum = {};
#pragma unroll
        for (int row = 0; row < KZ_WINDOW_STRIP; row++)
            sum = sum + sweep.change<Moments>((strip - sweep.above) * KZ_WINDOW_STRIP + row, col);
        sweep.column<Moments>(strip, col) = sum;
    }
};

/* Turns each strip's changes into the sum of those above it. A warp takes a share of the strips. */
template <class Moments> struct StripTops {
    using Pass = Sweep;
    static constexpr int RESIDENT = 2;

    static __device__ void run(const Sweep &sweep) {
        __shared__ Moments shares[WARPS][WARP];
        int warp = threadIdx.x / WARP;
        int lane = threadIdx.x % WARP;
        int col = blockIdx.x * WARP + lane;
        int first = sweep.strips * warp / WARPS;
        int end = col < sweep.shape.cols ? sweep.strips * (warp + 1) / WARPS : 0;
        Moments sum = {};
#pragma unroll 8
        for (int strip = first; strip < end; strip++)
            sum = sum + sweep.column<Moments>(strip, col);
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
                changes[i] = strip + i < end ? sweep.column<Moments>(strip + i, col) : Moments{};
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (strip + i < end)
                    sweep.column<Moments>(strip + i, col) = sum;
                sum = sum + changes[i];
            }
        }
    }
};

template <class Moments> struct StripWindows {
    using Pass = Sweep;
    using Scan = cub::BlockScan<Moments, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    static constexpr int RESIDENT = 2, CELLS = Moments::A_THREAD;

    static __device__ Moments top_of(const Sweep &sweep, int strip, int col) {
        return col >= 0 && col < sweep.shape.cols ? sweep.column<Moments>(sweep.above + strip, col)
                                                  : Moments{};
    }

    /* `sum` is the window's moments just west of the thread's cells. */
    static __device__ void finish(const Sweep &sweep, size_t cell, Moments sum,
                                  const Moments (&steps)[CELLS], kz_window_statistics &largest) {
        alignas(16) float means[CELLS];
        alignas(16) float variances[CELLS];
#pragma unroll
        for (int i = 0; i < CELLS; i++) {
            sum = sum + steps[i];
            kz_window_statistics here = {NAN, NAN};
            if (Moments::is_inside(sweep.counts, cell + i))
                here = sum.statistics();
            means[i] = here.mean;
            variances[i] = here.variance;
            largest = {fmaxf(largest.mean, here.mean), fmaxf(largest.variance, here.variance)};
        }
#pragma unroll
        for (int i = 0; sweep.mean && i < CELLS; i += 4) {
            *reinterpret_cast<float4 *>(sweep.mean + cell + i) =
                *reinterpret_cast<float4 *>(means + i);
            *reinterpret_cast<float4 *>(sweep.variance + cell + i) =
                *reinterpret_cast<float4 *>(variances + i);
        }
    }

    /* Floats that are not negative order as their bits do. */
    static __device__ void raise(float *maximum, float value) {
        for (int apart = WARP / 2; apart > 0; apart /= 2)
            value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, apart));
        if (threadIdx.x % WARP == 0)
            atomicMax(reinterpret_cast<unsigned *>(maximum), kz_bits_of_float(value));
    }

    static __device__ void run(const Sweep &sweep) {
        /* Rows take turns at the two stores, which saves a barrier between scans. */
        __shared__ typename Scan::TempStorage stores[2];
        __shared__ Moments carried[2][KZ_WINDOW_STRIP];
        int strip = blockIdx.x;
        int top = strip * KZ_WINDOW_STRIP;
        int rows = min(KZ_WINDOW_STRIP, sweep.shape.rows - top);
        int reach = sweep.reach_cols;
        if (rows <= 0)
            return;
        if (threadIdx.x < KZ_WINDOW_STRIP)
            carried[0][threadIdx.x] = {};
        kz_window_statistics largest = {0, 0};
        int turn = 0;
        for (int west = -(reach + CELLS - 1) / CELLS * CELLS; west < sweep.shape.cols;
             west += THREADS * CELLS, turn ^= 1) {
            int col = west + threadIdx.x * CELLS;
            Moments steps[CELLS];
#pragma unroll
            for (int i = 0; i < CELLS; i++)
                steps[i] = top_of(sweep, strip, col + i + reach) -
                           top_of(sweep, strip, col + i - reach - 1);
            __syncthreads();
            for (int row = 0; row < rows; row++) {
                Moments mine = {};
#pragma unroll
                for (int i = 0; i < CELLS; i++) {
                    steps[i] = steps[i] + sweep.change<Moments>(top + row, col + i + reach) -
                               sweep.change<Moments>(top + row, col + i - reach - 1);
                    mine = mine + steps[i];
                }
                Moments before, all;
                Scan(stores[row & 1])
                    .ExclusiveScan(
                        mine, before, carried[turn][row],
                        [](Moments a, Moments b) { return a + b; }, all);
                if (threadIdx.x == 0)
                    carried[turn ^ 1][row] = carried[turn][row] + all;
                if (col >= 0 && col < sweep.shape.cols)
                    finish(sweep, kz_cell(&sweep.shape, top + row, col), before, steps, largest);
            }
        }
        if (sweep.maxima) {
            raise(&sweep.maxima[0], largest.mean);
            raise(&sweep.maxima[1], largest.variance);
        }
    }
};

template <class Moments> static void sweep_map(kz_backend *backend, const Sweep &sweep) {
    launch<StripChanges<Moments>>(backend, sweep, blocks_for(sweep.shape.cols) * sweep.strips);
    launch<StripTops<Moments>>(backend, sweep, blocks_for(sweep.shape.cols, WARP));
    launch<StripWindows<Moments>>(backend, sweep, sweep.strips - sweep.above);
}

void window(kz_backend *backend, const kz_window *pass) {
    const kz_shape &shape = pass->shape;
    int above = kz_strips_above(&shape, pass->reach);
    Sweep sweep = {*pass, min(pass->reach, shape.rows), min(pass->reach, shape.cols), above,
                   above + kz_strips_over(shape.rows)};
    if (pass->counts.type == KZ_UINT8 && pass->reach <= NarrowMoments::MOST_REACH)
        sweep_map<NarrowMoments>(backend, sweep);
    else
        sweep_map<WideMoments>(backend, sweep);
}

} // namespace kudzu
