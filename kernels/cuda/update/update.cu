/* The gather pass: stencil, rules and series in one kernel, so a cell is read and written once. */
#include "kernels/cuda/update/update_kernel.cuh"
#include "kernels/model/dispersal/barrier_maps.h"

namespace kudzu {

/* A bit for each of the thread's cells, row by row. */
static __device__ unsigned omitted_cells(const kz_update &pass, kz_tile tile) {
    unsigned cells = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (pass.omitted && row < rows_on_map(pass.shape, tile))
            cells |= kz_cell_bits(pass.omitted,
                                  first_cell(pass.shape, tile) + unsigned(row * pass.shape.pitch),
                                  KZ_LANES)
                     << row * KZ_LANES;
    return cells;
}

/* `bytes` says that counts take one byte; otherwise their type is read from the pass. */
template <kz_update_rule rule, bool bytes, bool homogeneous = false> struct ExactUpdate {
    static constexpr int RESIDENT = rule == KZ_UPDATE_OCCUPANCY ? 4 : 3;
    static constexpr bool MEASURES = bytes;
    using Pass = kz_update;

    static size_t shared_bytes(const Pass &pass) {
        return patch_bytes(pass.stencil);
    }

    static __device__ void prepare(const Pass &) {
    }

    /* The rules are too long to unroll over the rows, so their propagule pressure waits in shared
     * memory. */
    static __device__ float4 *gather(const kz_update &pass, kz_type type, kz_tile tile) {
        extern __shared__ float4 patch[];
        Pressure pressure = {};
        unsigned omitted = rule == KZ_UPDATE_PRESSURE ? omitted_cells(pass, tile) : 0;
        bool summing = !pass.stencil.empty;
        if (rule == KZ_UPDATE_PRESSURE && pass.omitted)
            summing &= !__syncthreads_and(omitted == (1U << ROWS * KZ_LANES) - 1);
        if (summing && kz_is_near(&pass.stencil)) {
            __syncthreads();
            load_near_patch(pass, type, tile, patch);
            gather_near(pass.stencil, patch, pressure);
        } else if (summing) {
            gather_wide<rule == KZ_UPDATE_PRESSURE>(pass, tile, patch, pressure);
        }
#pragma unroll
        for (int cell = 0; cell < ROWS * KZ_LANES; cell++)
            if (omitted >> cell & 1)
                pressure[cell / KZ_LANES][cell % KZ_LANES] = 0;
        add_earlier_pressure(pass, tile, pressure);
        if (!pass.stencil.empty)
            __syncthreads();
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            patch[row * THREADS + threadIdx.x] = quad_of(pressure[row]);
        return patch + threadIdx.x;
    }

    /* A row's counts take the place of its propagule pressure, and are tallied after the loop,
     * which has no registers to spare. */
    static __device__ ByteTally run_tile(const kz_update &pass, kz_tile tile, int) {
        kz_type type = bytes ? KZ_UINT8 : pass.parents.counts.type;
        uint32_t *landed = kz_landed_in(&pass, tile);
        float4 *slots = gather(pass, type, tile);
        int rows = rows_on_map(pass.shape, tile);
        size_t cell = first_cell(pass.shape, tile);
        /* Competition for sites runs the single-precision samplers first, and repeats in double
         * precision the few rows that need it. */
        constexpr bool SINGLE_PRECISION_FIRST = rule == KZ_UPDATE_ABUNDANCE;
        unsigned left = SINGLE_PRECISION_FIRST && pass.random.xorwow ? (1U << max(rows, 0)) - 1 : 0;
#pragma unroll 1
        for (int row = left ? rows : 0; row < rows; row++, cell += pass.shape.pitch) {
            bool unfinished = false;
            kz_random random = pass.random;
            random.xorwow = SINGLE_PRECISION_FIRST ? nullptr : random.xorwow;
            random.unfinished = SINGLE_PRECISION_FIRST ? &unfinished : nullptr;
            const kz_habitat even = kz_as_homogeneous(pass.habitat);
            float pressure[KZ_LANES];
            uint32_t counts[KZ_LANES];
            unpack(slots[row * THREADS], pressure);
            kz_update_lanes(&pass, rule, type, homogeneous ? &even : &pass.habitat, &random, cell,
                            pressure, landed, counts);
            if (unfinished)
                left |= 1U << row;
            else
                slots[row * THREADS].x = __uint_as_float(bytes ? packed(counts) : kz_any(counts));
        }
        if constexpr (SINGLE_PRECISION_FIRST)
            if (KZ_UNLIKELY(left))
                finish_rows(pass, tile, slots, left);
        if (rule != KZ_UPDATE_PRESSURE)
            rejoin_warp();
        ByteTally tally = {};
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            tally.count(row < rows ? __float_as_uint(slots[row * THREADS].x) : 0,
                        warp_index() * ROWS + row);
        return tally;
    }

    static __device__ __noinline__ void finish_rows(const kz_update &pass, kz_tile tile,
                                                    float4 *slots, unsigned left) {
        for (; left; left &= left - 1) {
            int row = __ffs(left) - 1;
            size_t cell = first_cell(pass.shape, tile) + unsigned(row * pass.shape.pitch);
            slots[row * THREADS].x = __uint_as_float(
                update_exactly<rule>(pass, cell, slots[row * THREADS], kz_landed_in(&pass, tile)));
        }
    }
};

void update(kz_backend *backend, const kz_update *pass) {
    bool abundance_in_bytes = pass->rule == KZ_UPDATE_ABUNDANCE && pass->after.type == KZ_UINT8;
    if (pass->rule == KZ_UPDATE_PRESSURE)
        launch_update<ExactUpdate<KZ_UPDATE_PRESSURE, false>>(backend, *pass);
    else if (pass->rule == KZ_UPDATE_UNLIMITED)
        launch_update<ExactUpdate<KZ_UPDATE_UNLIMITED, false>>(backend, *pass);
    else if (abundance_in_bytes && kz_is_homogeneous(&pass->habitat))
        launch_update<ExactUpdate<KZ_UPDATE_ABUNDANCE, true, true>>(backend, *pass);
    else if (abundance_in_bytes)
        launch_update<ExactUpdate<KZ_UPDATE_ABUNDANCE, true>>(backend, *pass);
    else if (pass->rule == KZ_UPDATE_ABUNDANCE)
        launch_update<ExactUpdate<KZ_UPDATE_ABUNDANCE, false>>(backend, *pass);
    else if (!update_occupancy_fast(backend, pass))
        launch_update<ExactUpdate<KZ_UPDATE_OCCUPANCY, true>>(backend, *pass);
    kz_measure separate;
    if (kz_measure_apart(pass, &separate))
        measure(backend, &separate);
}

} // namespace kudzu
