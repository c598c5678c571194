/* The largest window statistics, tile by tile. A thread slides the moments of one column down the
 * tile, and a warp sums them along one row. */
#include "kernels/model/observe/window_maxima.h"

#include "kernels/cuda/margins.cuh"
#include "kernels/cuda/window_maxima.cuh"

#include <cub/warp/warp_scan.cuh>

namespace kudzu {

template <kz_type type> struct TileMaxima {
    using Pass = kz_window;
    static constexpr int WORDS = type == KZ_UINT8 ? KZ_NARROW_WORDS : KZ_WIDE_WORDS;
    static constexpr int RESIDENT = type == KZ_UINT8 ? 5 : 3;
    static constexpr int COLUMNS = KZ_TILE_COLS + 2 * KZ_TILE_WINDOW_REACH;
    static constexpr int PER_LANE = COLUMNS / WARP;
    static_assert(COLUMNS <= THREADS && COLUMNS % WARP == 0, "a thread has one column");

    /* The first entry stays 0, as the sum of no columns. */
    using Row = uint64_t[WORDS][COLUMNS + 1];

    static __device__ uint32_t count_at(const Pass &pass, int row, int col) {
        bool on_map =
            unsigned(row) < unsigned(pass.shape.rows) && unsigned(col) < unsigned(pass.shape.cols);
        return on_map ? kz_count_at({pass.counts.cells, type}, kz_cell(&pass.shape, row, col))
                      : kz_outside(type);
    }

    /* Leaves the moments of the column around each of WARPS rows from `top` on. */
    static __device__ void slide_column(const Pass &pass, int top, int col,
                                        uint64_t (&column)[WORDS], Row *rows) {
        uint32_t entering[WARPS];
        uint32_t leaving[WARPS];
#pragma unroll
        for (int row = 0; row < WARPS; row++) {
            entering[row] = count_at(pass, top + row + pass.reach, col);
            leaving[row] = count_at(pass, top + row - pass.reach, col);
        }
#pragma unroll
        for (int row = 0; row < WARPS; row++)
#pragma unroll
            for (int word = 0; word < WORDS; word++) {
                column[word] += kz_packed_moments(entering[row], type, word);
                rows[row][word][threadIdx.x + 1] = column[word];
                column[word] -= kz_packed_moments(leaving[row], type, word);
            }
    }

    /* The whole warp calls this. Adds to each of the columns those before it, unless none holds
     * anyone. */
    static __device__ bool accumulate(Row &row, int columns) {
        __shared__ typename cub::WarpScan<uint64_t>::TempStorage stores[WARPS];
        int first = lane_index() * PER_LANE;
#pragma unroll
        for (int word = 0; word < WORDS; word++) {
            uint64_t sums[PER_LANE];
            uint64_t sum = 0;
            uint64_t any = 0;
#pragma unroll
            for (int i = 0; i < PER_LANE; i++) {
                uint64_t column = first + i < columns ? row[word][first + i + 1] : 0;
                any |= column;
                sums[i] = sum += column;
            }
            if (word == 0 && !__any_sync(ALL_LANES, kz_holds_anyone(any)))
                return false;
            cub::WarpScan<uint64_t>(stores[warp_index()]).ExclusiveSum(sum, sum);
#pragma unroll
            for (int i = 0; i < PER_LANE; i++)
                row[word][first + i + 1] = sum + sums[i];
        }
        __syncwarp();
        return true;
    }

    static __device__ void raise_by_row(const Pass &pass, int row, int west, const Row &sums,
                                        kz_window_maxima &maxima) {
#pragma unroll
        for (int col = lane_index(); col < lane_index() + KZ_TILE_COLS; col += WARP) {
            uint64_t packed[WORDS];
#pragma unroll
            for (int word = 0; word < WORDS; word++)
                packed[word] = sums[word][col + 2 * pass.reach + 1] - sums[word][col];
            /* The centre of a whole window is inside. */
            if (kz_holds_anyone(packed[0]) &&
                (packed[0] >> KZ_CELLS_BIT == kz_whole_window(&pass) ||
                 count_at(pass, row, west + col) != kz_outside(type)))
                kz_raise_maxima(&maxima, packed, WORDS, kz_whole_window(&pass));
        }
    }

    static __device__ void raise_by_tile(const Pass &pass, kz_tile tile, Row *rows,
                                         kz_window_maxima &maxima) {
        int columns = KZ_TILE_COLS + 2 * pass.reach;
        int col = tile.col - pass.reach + int(threadIdx.x);
        bool has_column = int(threadIdx.x) < columns;
        uint64_t column[WORDS] = {};
#pragma unroll 8
        for (int row = -pass.reach; row < (has_column ? pass.reach : -pass.reach); row++) {
            uint32_t count = count_at(pass, tile.row + row, col);
#pragma unroll
            for (int word = 0; word < WORDS; word++)
                column[word] += kz_packed_moments(count, type, word);
        }
#pragma unroll 1
        for (int top = tile.row; top < min(tile.row + KZ_TILE_ROWS, pass.shape.rows);
             top += WARPS) {
            if (has_column)
                slide_column(pass, top, col, column, rows);
            __syncthreads();
            if (accumulate(rows[warp_index()], columns))
                raise_by_row(pass, top + warp_index(), tile.col, rows[warp_index()], maxima);
            __syncthreads();
        }
    }

    static __device__ bool is_due(const Pass &pass, kz_tile tile, int lane) {
        kz_shape clipped = pass.shape;
        clipped.wrap = false;
        unsigned live =
            __ballot_sync(ALL_LANES, lane < KZ_NEIGHBOURS &&
                                         kz_neighbour_flagged(pass.live, &clipped, tile, lane));
        return live >> KZ_ITSELF & 1 || (live && margin_holds_anyone(pass.counts, clipped, tile,
                                                                     live, pass.reach, pass.reach));
    }

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ Row rows[WARPS];
        if (lane_index() < WORDS)
            rows[warp_index()][lane_index()][0] = 0;
        scheduler.assign(pass.shape,
                         [&](kz_tile tile, int lane) { return is_due(pass, tile, lane); });
        kz_window_maxima maxima = {};
        bool any = false;
#pragma unroll 1
        for (kz_tile tile : scheduler.tiles)
            if (tile.index >= 0) {
                raise_by_tile(pass, tile, rows, maxima);
                any = true;
            }
        if (any)
            raise_maxima(pass, kz_largest_statistics(&maxima, kz_whole_window(&pass)));
    }
};

template <kz_type type> static void launch_maxima(kz_backend *backend, const kz_window &pass) {
    launch<TileMaxima<type>>(backend, pass,
                             scheduler_blocks(backend, pass.shape, TileMaxima<type>::RESIDENT));
}

void window_maxima(kz_backend *backend, const kz_window &pass) {
    if (pass.counts.type == KZ_UINT8)
        launch_maxima<KZ_UINT8>(backend, pass);
    else if (pass.counts.type == KZ_UINT16)
        launch_maxima<KZ_UINT16>(backend, pass);
    else
        launch_maxima<KZ_UINT32>(backend, pass);
}

} // namespace kudzu
