/* The management passes. A thread takes its four rows of a tile in turn, and a block keeps its bins
 * in shared memory until it has done all its tiles. */
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/management/management_pass.h"

namespace kudzu {

static_assert(KZ_BINS_A_GROUP == WARP, "a warp sums a group of bins");

template <kz_management_kind kind>
static __device__ void manage_rows(const kz_management_pass &pass, const TileScheduler &scheduler,
                                   kz_partial_sums *partial) {
#pragma unroll 1
    for (int slot = 0; slot < WARPS; slot++) {
        kz_tile tile = scheduler.tiles[slot];
        if (tile.index < 0)
            continue;
        int rows = rows_on_map(pass.extent, tile);
#pragma unroll 1
        for (int row = 0; row < ROWS; row++) {
            if (row < rows)
                kz_manage_lanes(&pass, kind, tile.row + warp_index() * ROWS + row,
                                tile.col + lane_index() * KZ_LANES, partial);
            rejoin_warp();
        }
    }
}

/* A budget pays for scattered cells, so a warp first compacts its chosen lanes into a list, and
 * then treats them with all its threads busy. */
static __device__ void treat_compacted(const kz_management_pass &pass,
                                       const TileScheduler &scheduler, kz_partial_sums *partial) {
    __shared__ uint16_t lists[WARPS][WARPS * ROWS * WARP];
    uint16_t *list = lists[warp_index()];
    const kz_queue &queue = pass.with.treatment_pass.queue;
    int count = 0;
    for (int slot = 0; slot < WARPS; slot++) {
        kz_tile tile = scheduler.tiles[slot];
        int rows = tile.index < 0 ? 0 : rows_on_map(pass.extent, tile);
#pragma unroll 1
        for (int row = 0; tile.index >= 0 && row < ROWS; row++) {
            uint32_t chosen[KZ_LANES];
            size_t cell = first_cell(pass.extent, tile) + row * pass.extent.pitch;
            bool due = row < rows && (!queue.ranks.cells || kz_load_chosen(&queue, cell, chosen));
            unsigned all = __ballot_sync(ALL_LANES, due);
            if (due)
                list[count + __popc(all & ((1U << lane_index()) - 1))] =
                    (slot * ROWS + row) * WARP + lane_index();
            count += __popc(all);
        }
    }
#pragma unroll 1
    for (int base = 0; base < count; base += WARP) {
        rejoin_warp();
        if (base + lane_index() >= count)
            continue;
        int place = list[base + lane_index()];
        kz_tile tile = scheduler.tiles[place / (ROWS * WARP)];
        kz_manage_lanes(&pass, KZ_MANAGE_TREAT,
                        tile.row + warp_index() * ROWS + place / WARP % ROWS,
                        tile.col + place % WARP * KZ_LANES, partial);
    }
    rejoin_warp();
}

template <kz_management_kind kind> struct ManageKernel {
    using Pass = kz_management_pass;
    static constexpr bool DRAWS = kind == KZ_MANAGE_PLAIN_SEARCH || kind == KZ_MANAGE_SEARCH;
    static constexpr bool BINS = kind == KZ_MANAGE_PRIORITISE || kind == KZ_MANAGE_SIFT ||
                                 kind == KZ_MANAGE_SIFT_COSTS || kind == KZ_MANAGE_ZONES;
    static constexpr int WORDS = kind == KZ_MANAGE_SIFT_COSTS ? 2 : 1; /* of a bin */
    static constexpr int RESIDENT = kind == KZ_MANAGE_TREAT || kind == KZ_MANAGE_TREAT_IN_PART ? 3
                                    : DRAWS                                                    ? 4
                                                                                               : 6;

    static __device__ void flush_bins(const kz_totals &totals, const uint32_t *bins) {
        for (int bin = threadIdx.x; bin < KZ_BINS; bin += THREADS) {
            uint64_t sum = bins[bin] + (WORDS > 1 ? uint64_t(bins[KZ_BINS + bin]) << 32 : 0);
            if (!__any_sync(ALL_LANES, sum > 0))
                continue;
            kz_add64(totals.bins + bin, sum);
            uint64_t group = warp_sum(sum);
            if (totals.groups && lane_index() == 0)
                kz_add64(totals.groups + bin / WARP, group);
        }
    }

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ uint32_t bins[BINS ? WORDS * KZ_BINS : 1];
        if (kz_has_stopped(&pass))
            return;
        if constexpr (BINS)
            for (int bin = threadIdx.x; bin < WORDS * KZ_BINS; bin += THREADS)
                bins[bin] = 0;
        scheduler.assign(pass.extent, [&](kz_tile tile, int) {
            return !pass.only || kz_flag_is_set(pass.only + tile.index);
        });
        kz_partial_sums partial = {{}, bins};
        if constexpr (kind == KZ_MANAGE_TREAT)
            treat_compacted(pass, scheduler, &partial);
        else
            manage_rows<kind>(pass, scheduler, &partial);
        if constexpr (BINS) {
            __syncthreads();
            flush_bins(pass.totals, bins);
        } else {
            KZ_UNROLL
            for (int i = 0; i < KZ_SUMS; i++) {
                uint64_t sum = warp_sum(partial.sums[i]);
                if (lane_index() == 0)
                    kz_add64(pass.totals.sums[i], sum);
            }
        }
    }
};

struct Bookkeeping {
    using Pass = kz_management_pass;
    static constexpr int RESIDENT = 1;

    static __device__ void run(const Pass &pass) {
        if (blockIdx.x == 0 && threadIdx.x == 0)
            kz_keep_books(&pass);
    }
};

template <int kind = 0>
static void launch_kind(kz_backend *backend, const kz_management_pass &pass) {
    using Work = ManageKernel<kz_management_kind(kind)>;
    if (pass.kind == kind)
        launch<Work>(backend, pass, scheduler_blocks(backend, pass.extent, Work::RESIDENT));
    else if constexpr (kind + 1 < KZ_MANAGE_FUND_SEARCH)
        launch_kind<kind + 1>(backend, pass);
}

void manage(kz_backend *backend, const kz_management_pass *pass) {
    if (kz_is_bookkeeping(pass->kind))
        launch<Bookkeeping>(backend, *pass, 1);
    else
        launch_kind(backend, *pass);
}

} // namespace kudzu
