/* Occupancy is one comparison a cell, of a uniform with a chance. An approximate chance, from
 * approximate propagule pressure and the hardware's exponential, decides as kz_occupy would unless
 * the two are within its error of each other. Those few cells are repeated by the exact rule. */
#include "kernels/cuda/update/approximate_pressure.cuh"
#include "kernels/cuda/update/update_kernel.cuh"

namespace kudzu {

/* The exponentials and roundings err by under 1e-6, the rule's own sum of the propagule pressure
 * by 1.1e-6, and each jump's logarithm by 2.4e-7. Half a word gives the uniform to 2^-17. */
constexpr float MARGIN = 5e-6F + 0x1p-17F;
constexpr uint32_t MOST_LANDED = 7;

/* Errors in the expected propagules a host. Above USEFUL_ERROR, too many cells would need the exact
 * rule. Up to MOST_ERROR, exp(x) - 1 is below ERROR_GROWTH times x. */
constexpr float USEFUL_ERROR = 2e-4F, MOST_ERROR = 0.1F, ERROR_GROWTH = 1.06F;

static __device__ float approximate_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/* The halves of words that kz_first_halves gives a thread's rows. Two threads share each block, so
 * each works out two rows and they exchange. `threads` are all that call this. */
static __device__ void draw_halves(const kz_random &random, size_t first, unsigned pitch,
                                   unsigned threads, uint2 (&halves)[ROWS]) {
    constexpr int HALF = ROWS / 2;
    bool odd = lane_index() % 2;
#pragma unroll
    for (int row = 0; row < HALF; row++) {
        size_t cell = first + (odd ? row + HALF : row) * pitch;
        kz_block block = kz_philox(
            kz_counter_of_halves(&random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0)), random.seed);
        uint2 west = {block.word[0], block.word[1]};
        uint2 east = {block.word[2], block.word[3]};
        uint2 got = {__shfl_xor_sync(threads, odd ? west.x : east.x, 1),
                     __shfl_xor_sync(threads, odd ? west.y : east.y, 1)};
        halves[row] = odd ? got : west;
        halves[row + HALF] = odd ? east : got;
    }
}

/* The middle of the uniforms that begin with a lane's half, less 1. Under the exponent of 128 a
 * half counts in steps of 2^-16, and the factor takes off half a step. */
static __device__ float uniform_less_one(uint2 halves, int lane) {
    uint32_t word = lane < 2 ? halves.x : halves.y;
    float raised = __uint_as_float(lane % 2 ? pick_bytes<0x7532>(word, 0x43000000U)
                                            : pick_bytes<0x7510>(word, 0x43000000U));
    return fmaf(raised, 1 - 0x1p-24F, 0x1p-16F - 129);
}

static __device__ void note_arrivals(const kz_update &pass, size_t cell, uint32_t newcomers) {
#pragma unroll 1
    for (; newcomers; newcomers = (newcomers & ~EACH_BYTE) >> 1, cell += pass.shape.pitch) {
        uint32_t present[KZ_LANES];
        KZ_EACH_LANE (lane)
            present[lane] = newcomers >> 8 * lane & 1;
        kz_note_arrivals(pass.arrival, cell, present, pass.random.step);
    }
}

/* A row of a thread's cells: their hosts, and the error in their chances. */
struct RowChances {
    uint32_t hosts;       /* 1 in each byte that has one */
    float relative_error; /* that approximate propagule pressure brings to the chances */
    bool needs_exact;
};

template <class Method, bool homogeneous> struct FastOccupancy : Method {
    using Pass = typename Method::Pass;
    static constexpr int RESIDENT = 3;
    static constexpr bool MEASURES = true;

    /* Turns the propagule pressure into the chance that no propagule takes the host. */
    static __device__ RowChances miss_hosts(const Pass &pass, size_t cell, float pressure[KZ_LANES],
                                            float per_site[KZ_LANES]) {
        kz_habitat habitat = homogeneous ? kz_as_homogeneous(pass.habitat) : pass.habitat;
        habitat.capacity_map.type = habitat.hosts_killed.type = KZ_UINT8;
        uint32_t hosts[KZ_LANES];
        kz_load_hosts(&habitat, cell, hosts, per_site);
        float to_log2 = Method::unit(pass) * -1.44269504F;
        KZ_EACH_LANE (lane)
            pressure[lane] = approximate_exp2(pressure[lane] * (per_site[lane] * to_log2));
        RowChances chances = {homogeneous ? habitat.capacity * EACH_BYTE : packed(hosts), 0, false};
        if constexpr (Method::APPROXIMATE) {
            float most = per_site[0];
            KZ_EACH_LANE (lane)
                most = homogeneous ? most : fmaxf(most, per_site[lane]);
            chances.relative_error = most * pass.error * ERROR_GROWTH;
            chances.needs_exact = !homogeneous && chances.relative_error > MOST_ERROR;
        }
        return chances;
    }

    /* The chance of ending the step empty is `empty`, which begins as the propagule pressure, times
     * `vacant`. */
    static __device__ RowChances stay_empty(const Pass &pass, size_t cell, uint32_t living,
                                            float4 survival, float empty[KZ_LANES],
                                            float vacant[KZ_LANES], const uint32_t *landed_map,
                                            bool &any_landed) {
        float per_site[KZ_LANES];
        float stays[KZ_LANES];
        uint32_t landed[KZ_LANES];
        RowChances chances = miss_hosts(pass, cell, empty, per_site);
        any_landed = kz_load_landed(landed_map, cell, landed);
        if (any_landed)
            KZ_EACH_LANE (lane) {
                empty[lane] *=
                    approximate_exp2(landed[lane] * __log2f(fmaxf(1 - per_site[lane], 0x1p-40F)));
                chances.needs_exact |= landed[lane] > MOST_LANDED;
            }
        unpack(survival, stays);
        KZ_EACH_LANE (lane)
            vacant[lane] = living >> 8 * lane & 1
                               ? fmaf(-pass.rates.survival.number, stays[lane], 1.0F)
                               : 1.0F;
        if (!homogeneous && !kz_is_certain(pass.habitat.cell_survival)) {
            kz_load_field(pass.habitat.cell_survival, cell, stays);
            KZ_EACH_LANE (lane) {
                empty[lane] = fmaf(stays[lane], fmaf(empty[lane], vacant[lane], -1.0F), 1.0F);
                vacant[lane] = 1.0F;
            }
        }
        return chances;
    }

    /* Returns a bit for each row in which some cell's uniform was within the error. `occupied` and
     * `newcomers` have a byte for each lane, with a bit for each row. Rows off the map repeat the
     * last. */
    static __device__ __forceinline__ unsigned
    occupy_approximately(const Pass &pass, size_t first, int rows, unsigned threads,
                         Pressure &pressure, const float *map, uint32_t *landed, uint32_t &occupied,
                         uint32_t &newcomers) {
        const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells) + first;
        unsigned offsets[ROWS];
        uint32_t before[ROWS];
        RowChances chances[ROWS];
        bool any_landed[ROWS];
        Pressure vacant;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            offsets[row] = min(row, rows - 1) * pass.shape.pitch;
            before[row] = __ldg(reinterpret_cast<const uint32_t *>(counts + offsets[row]));
            float4 survival = make_float4(1, 1, 1, 1);
            if (map)
                survival = __ldcs(reinterpret_cast<const float4 *>(map + first + offsets[row]));
            chances[row] = stay_empty(pass, first + offsets[row], before[row], survival,
                                      pressure[row], vacant[row], landed, any_landed[row]);
        }
        auto *after = static_cast<uint8_t *>(pass.after.cells) + first;
        uint2 halves[ROWS];
        draw_halves(pass.random, first, pass.shape.pitch, threads, halves);
        unsigned left = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float gaps[KZ_LANES];
            bool close = chances[row].needs_exact;
            KZ_EACH_LANE (lane) {
                float empty = pressure[row][lane];
                gaps[lane] = fmaf(empty, vacant[row][lane], uniform_less_one(halves[row], lane));

                close |= fabsf(gaps[lane]) < fmaf(chances[row].relative_error, empty, MARGIN);
            }
            uint32_t outside = pick_bytes<0xBA98>(before[row], 0);
            uint32_t living = row < rows ? chances[row].hosts & negative_bytes(gaps) & ~outside : 0;
            if (row < rows)
                *reinterpret_cast<uint32_t *>(after + offsets[row]) = living | outside;
            if (row < rows && !close && any_landed[row])
                kz_clear_landed(landed, first + offsets[row]);
            occupied += living << row;
            newcomers += (living & ~before[row]) << row;
            left += row < rows && close ? 1U << row : 0;
        }
        return left;
    }

    /* Gives the occupied cells of the rows that were `left`, as `occupy_approximately` does. */
    static __device__ __noinline__ uint32_t occupy_exactly(const Pass &pass, kz_tile tile, int done,
                                                           unsigned left, uint32_t *landed) {
        uint32_t occupied = 0;
        for (; left; left &= left - 1) {
            int row = __ffs(left) - 1;
            size_t cell = first_cell(pass.shape, tile) + kz_cell(&pass.shape, row, 0);
            float4 pressure = Method::exactly(pass, tile, done, row);
            occupied |= update_exactly<KZ_UPDATE_OCCUPANCY>(pass, cell, pressure, landed) << row;
        }
        return occupied;
    }

    static __device__ ByteTally run_tile(const Pass &pass, kz_tile tile, int done) {
        uint32_t *landed = kz_landed_in(&pass, tile);
        const float *map = pass.rates.survival.map;
        size_t first = first_cell(pass.shape, tile);
        Pressure pressure = {};
        uint32_t occupied = 0;
        uint32_t newcomers = 0;
        unsigned left = 0;
        /* The commonest tile has a copy of the code without the tests for edges and jumps. */
        if (!landed && is_interior(pass.shape, tile)) {
            Method::template gather<true>(pass, tile, done, pressure);
            left = map ? occupy_approximately(pass, first, ROWS, ALL_LANES, pressure, map, nullptr,
                                              occupied, newcomers)
                       : occupy_approximately(pass, first, ROWS, ALL_LANES, pressure, nullptr,
                                              nullptr, occupied, newcomers);
        } else {
            Method::template gather<false>(pass, tile, done, pressure);
            int rows = rows_on_map(pass.shape, tile);
            unsigned threads = __ballot_sync(ALL_LANES, rows > 0);
            if (rows > 0)
                left = occupy_approximately(pass, first, rows, threads, pressure, map, landed,
                                            occupied, newcomers);
        }
        if (left) {
            newcomers &= ~(left * EACH_BYTE);
            occupied =
                (occupied & ~(left * EACH_BYTE)) | occupy_exactly(pass, tile, done, left, landed);
        }
        if (pass.arrival.cells && pass.sums)
            note_arrivals(pass, first, newcomers);
        static_assert(ROWS == 4 && KZ_LANES == 4,
                      "the masks pick the bits of a row or lane's index");
        uint32_t total = __popc(occupied);
        uint32_t down = __popc(occupied & 0x0A0A0A0AU) + 2 * __popc(occupied & 0x0C0C0C0CU);
        uint32_t across = __popc(occupied & 0xFF00FF00U) + 2 * __popc(occupied & 0xFFFF0000U);
        return {{total, total, down + total * warp_index() * ROWS, across, total}};
    }
};

template <class Method>
static void launch_fast_occupancy(kz_backend *backend, const typename Method::Pass &pass) {
    if (kz_is_homogeneous(&pass.habitat))
        launch_update<FastOccupancy<Method, true>>(backend, pass);
    else
        launch_update<FastOccupancy<Method, false>>(backend, pass);
}

bool update_occupancy_fast(kz_backend *backend, const kz_update *pass) {
    if (!kz_is_near(&pass->stencil) || pass->random.xorwow)
        return false;
    TensorCorePressure::Pass rounded = TensorCorePressure::rounded(*pass);
    if (TensorCorePressure::supports(*pass) &&
        rounded.error * pass->habitat.per_site < USEFUL_ERROR)
        launch_fast_occupancy<TensorCorePressure>(backend, rounded);
    else
        launch_fast_occupancy<StencilPressure>(backend, *pass);
    return true;
}

} // namespace kudzu
