/* The gather pass: stencil, rules and series in one kernel, so a cell is read and written once. */
#include "kernels/cuda/stencil.cuh"

namespace kudzu {

/* `bytes` says that counts take one byte; otherwise their type is read from the pass. */
template <kz_update_rule rule, bool bytes> struct Updating {
    using Pass = kz_update;
    static constexpr int RESIDENT = bytes ? 4 : 3;

    /* The map is wanted after the stencil, and can be on its way during it. */
    static __device__ void prefetch(const Pass &pass, const float *map, int row, int col) {
        row += lane_index() % ROWS;
        if (map && row < pass.shape.rows && col < pass.shape.pitch)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(map + kz_cell(&pass.shape, row, col)));
    }

    static __device__ void gather_sum(uint32_t *sum, uint32_t value) {
        value = warp_sum(value);
        if (lane_index() == 0)
            atomicAdd(sum, value);
    }

    static __device__ void run_tile(const Pass &pass, kz_tile tile, kz_small_tally *sums) {
        kz_type type = bytes ? KZ_UINT8 : pass.after.type;
        int first = warp_index() * ROWS;
        int col = lane_index() * KZ_LANES;
        prefetch(pass, pass.rates.survival.map, tile.row + first, tile.col + col);
        uint32_t *landed = kz_landed_in(&pass, tile);
        Rain rain = {};
        gather(pass, type, tile, rain);
        kz_small_tally tally = {};
        int end =
            tile.col + col < pass.shape.pitch ? min(first + ROWS, pass.shape.rows - tile.row) : 0;
        size_t cell = kz_cell(&pass.shape, tile.row + first, tile.col + col);
        /* The rules are long, so the rows take turns in the same registers and the same code. */
#pragma unroll 1
        for (int row = first; row < end; row++, cell += pass.shape.pitch) {
            uint32_t counts[KZ_LANES];
            kz_update_lanes(&pass, rule, type, cell, rain[0], landed, counts);
            if (bytes)
                kz_tally_small_lanes(&tally, counts, row, col);
            else
                tally.occupied |= kz_any(counts);
#pragma unroll
            for (int next = 1; next < ROWS; next++)
                KZ_EACH_LANE (lane)
                    rain[next - 1][lane] = rain[next][lane];
        }
        gather_sum(&sums->occupied, tally.occupied);
        if (bytes) {
            gather_sum(&sums->total, tally.total);
            gather_sum(&sums->rows, tally.rows);
            gather_sum(&sums->cols, tally.cols);
            gather_sum(&sums->squares, tally.squares);
        }
    }

    static __device__ void run(const Pass &pass) {
        __shared__ Rota rota;
        __shared__ kz_small_tally tallies[WARPS];
        if (threadIdx.x < WARPS)
            tallies[threadIdx.x] = {};
        rota.draw_up(pass.shape, [&](kz_tile tile, int reason) {
            return reason < KZ_TILE_REASONS && kz_tile_is_due(&pass, tile, reason);
        });
#pragma unroll 1
        for (int turn = 0; turn < WARPS; turn++)
            if (rota.turns[turn].index >= 0)
                run_tile(pass, rota.turns[turn], &tallies[turn]);
        __syncthreads();
        if (threadIdx.x >= WARPS || rota.turns[threadIdx.x].index < 0)
            return;
        kz_tally tally = kz_widen_tally(tallies[threadIdx.x]);
        kz_close_tile(&pass, rota.turns[threadIdx.x], tally.occupied > 0);
        if (bytes && pass.sums)
            kz_add_tally(pass.sums, &tally, rota.turns[threadIdx.x]);
    }
};

template <kz_update_rule rule, bool bytes>
static void launch_rule(kz_backend *backend, const kz_update &pass) {
    using Work = Updating<rule, bytes>;
    launch<Work>(backend, pass, rota_blocks(backend, pass.shape, Work::RESIDENT),
                 patch_bytes(pass.stencil));
}

void update(kz_backend *backend, const kz_update *pass) {
    if (pass->rule == KZ_UPDATE_RAIN)
        launch_rule<KZ_UPDATE_RAIN, false>(backend, *pass);
    else if (pass->rule == KZ_UPDATE_UNLIMITED)
        launch_rule<KZ_UPDATE_UNLIMITED, false>(backend, *pass);
    else if (pass->rule == KZ_UPDATE_OCCUPANCY)
        launch_rule<KZ_UPDATE_OCCUPANCY, true>(backend, *pass);
    else if (pass->after.type == KZ_UINT8)
        launch_rule<KZ_UPDATE_ABUNDANCE, true>(backend, *pass);
    else
        launch_rule<KZ_UPDATE_ABUNDANCE, false>(backend, *pass);
    kz_measure apart;
    if (kz_measure_apart(pass, &apart))
        measure(backend, &apart);
}

} // namespace kudzu
