/* Occupancy is one comparison a cell, of a uniform with a chance. A rough chance, from rough
 * propagule pressure and the hardware's exponential, settles it as kz_occupy would unless the two
 * are within its error of each other. Those few cells are handed to the rule itself. */
#include "kernels/cuda/approximate_pressure.cuh"
#include "kernels/cuda/updating.cuh"

namespace kudzu {

/* The exponentials and roundings err by under 1e-6, the rule's own sum of the propagule pressure
 * by 1.1e-6, and each jump's logarithm by 2.4e-7. */
constexpr float MARGIN = 5e-6F;
constexpr uint32_t MOST_LANDED = 7;

/* Of the hits on a host. With more, rough propagule pressure would leave too many cells to the
 * rule. Up to MOST_ERROR, exp(x) - 1 is below ERROR_GROWTH times x. */
constexpr float USEFUL_ERROR = 2e-4F, MOST_ERROR = 0.1F, ERROR_GROWTH = 1.06F;

static __device__ float rough_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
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

/* A row of a thread's cells, on its way to a verdict. */
struct Odds {
    uint32_t hosts; /* 1 in each byte that has one */
    float slack;    /* the share by which rough propagule pressure may have changed the chances */
    bool too_rough;
};

/* `plain` says that hosts are alike everywhere, and that no cell fails as a whole. */
template <class Rainfall, bool plain> struct Screening : Rainfall {
    using Pass = typename Rainfall::Pass;
    static constexpr int RESIDENT = 3;
    static constexpr bool MEASURES = true;

    /* Turns the propagule pressure into the chance that no propagule takes the host. */
    static __device__ Odds miss_hosts(const Pass &pass, size_t cell, float pressure[KZ_LANES],
                                      float per_site[KZ_LANES]) {
        kz_habitat habitat = pass.habitat;
        habitat.capacity_map.type = habitat.hosts_killed.type = KZ_UINT8;
        if (plain) {
            habitat.capacity_map.cells = habitat.hosts_killed.cells = nullptr;
            habitat.sites.map = habitat.establishment.map = nullptr;
        }
        uint32_t hosts[KZ_LANES];
        kz_load_hosts(&habitat, cell, hosts, per_site);
        float to_halvings = Rainfall::unit(pass) * -1.44269504F;
        KZ_EACH_LANE (lane)
            pressure[lane] = rough_exp2(pressure[lane] * (per_site[lane] * to_halvings));
        Odds odds = {plain ? habitat.capacity * EACH_BYTE : packed(hosts), 0, false};
        if constexpr (Rainfall::ERRS) {
            float most = per_site[0];
            KZ_EACH_LANE (lane)
                most = plain ? most : fmaxf(most, per_site[lane]);
            odds.slack = most * pass.error * ERROR_GROWTH;
            odds.too_rough = !plain && odds.slack > MOST_ERROR;
        }
        return odds;
    }

    /* Turns the propagule pressure into the chance of ending the step empty. */
    static __device__ Odds stay_empty(const Pass &pass, size_t cell, uint32_t living,
                                      float4 survival, float empty[KZ_LANES],
                                      const uint32_t *landed_map, bool &any_landed) {
        float per_site[KZ_LANES];
        float stays[KZ_LANES];
        uint32_t landed[KZ_LANES];
        Odds odds = miss_hosts(pass, cell, empty, per_site);
        any_landed = kz_load_landed(landed_map, cell, landed);
        if (any_landed)
            KZ_EACH_LANE (lane) {
                empty[lane] *=
                    rough_exp2(landed[lane] * __log2f(fmaxf(1 - per_site[lane], 0x1p-40F)));
                odds.too_rough |= landed[lane] > MOST_LANDED;
            }
        spill(survival, stays);
        KZ_EACH_LANE (lane)
            if (living >> 8 * lane & 1)
                empty[lane] *= fmaf(-pass.rates.survival.number, stays[lane], 1.0F);
        if (!plain && !kz_is_certain(pass.habitat.cell_survival)) {
            kz_load_field(pass.habitat.cell_survival, cell, stays);
            KZ_EACH_LANE (lane)
                empty[lane] = fmaf(stays[lane], empty[lane] - 1.0F, 1.0F);
        }
        return odds;
    }

    /* Gives a bit for each row that it left alone, as some cell was too close to call. `occupied`
     * and `newcomers` have a byte for each lane, with a bit for each row. Rows off the map repeat
     * the last. */
    template <bool jumps>
    static __device__ unsigned screen(const Pass &pass, size_t first, int rows, Pressure &pressure,
                                      uint32_t *landed, uint32_t &occupied, uint32_t &newcomers) {
        const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells) + first;
        const float *map = pass.rates.survival.map;
        unsigned offsets[ROWS];
        uint32_t before[ROWS];
        Odds odds[ROWS];
        bool any_landed[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            offsets[row] = min(row, rows - 1) * pass.shape.pitch;
            before[row] = __ldg(reinterpret_cast<const uint32_t *>(counts + offsets[row]));
            float4 survival = make_float4(1, 1, 1, 1);
            if (map)
                survival = __ldcs(reinterpret_cast<const float4 *>(map + first + offsets[row]));
            odds[row] = stay_empty(pass, first + offsets[row], before[row], survival, pressure[row],
                                   jumps ? landed : nullptr, any_landed[row]);
        }
        auto *after = static_cast<uint8_t *>(pass.after.cells) + first;
        unsigned left = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            kz_block bits =
                kz_block_of(&pass.random, first + offsets[row], kz_purpose(KZ_DRAW_RECRUIT, 0), 0);
            float gaps[KZ_LANES];
            bool close = odds[row].too_rough;
            KZ_EACH_LANE (lane) {
                float empty = pressure[row][lane];
                gaps[lane] = fmaf(float(~bits.word[lane]), -0x1p-32F, empty);
                close |= fabsf(gaps[lane]) <
                         (Rainfall::ERRS ? fmaf(odds[row].slack, empty, MARGIN) : MARGIN);
            }
            uint32_t outside = pick_bytes<0xBA98>(before[row], 0);
            bool settled = row < rows && !close;
            uint32_t living = settled ? odds[row].hosts & negative_bytes(gaps) & ~outside : 0;
            if (settled)
                *reinterpret_cast<uint32_t *>(after + offsets[row]) = living | outside;
            if (settled && any_landed[row])
                kz_clear_landed(landed, first + offsets[row]);
            occupied += living << row;
            newcomers += (living & ~before[row]) << row;
            left += row < rows && close ? 1U << row : 0;
        }
        return left;
    }

    /* Gives the occupied cells of the rows that were `left`, as `screen` does. */
    static __device__ __noinline__ uint32_t occupy_by_rule(const Pass &pass, kz_tile tile, int done,
                                                           unsigned left, uint32_t *landed) {
        uint32_t occupied = 0;
        for (; left; left &= left - 1) {
            int row = __ffs(left) - 1;
            size_t cell = first_cell(pass.shape, tile) + kz_cell(&pass.shape, row, 0);
            float4 pressure = Rainfall::exactly(pass, tile, done, row);
            occupied |= update_fully<KZ_UPDATE_OCCUPANCY>(pass, cell, pressure, landed) << row;
        }
        return occupied;
    }

    static __device__ ByteTally run_tile(const Pass &pass, kz_tile tile, int done) {
        uint32_t *landed = kz_landed_in(&pass, tile);
        Pressure pressure = {};
        Rainfall::gather(pass, tile, done, pressure);
        int rows = rows_on_map(pass.shape, tile);
        size_t first = first_cell(pass.shape, tile);
        uint32_t occupied = 0;
        uint32_t newcomers = 0;
        unsigned left = 0;
        if (rows > 0)
            left = landed ? screen<true>(pass, first, rows, pressure, landed, occupied, newcomers)
                          : screen<false>(pass, first, rows, pressure, landed, occupied, newcomers);
        if (left)
            occupied |= occupy_by_rule(pass, tile, done, left, landed);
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

template <class Rainfall>
static void launch_screening(kz_backend *backend, const typename Rainfall::Pass &pass) {
    const kz_habitat &habitat = pass.habitat;
    if (habitat.capacity_map.cells || habitat.hosts_killed.cells || habitat.sites.map ||
        habitat.establishment.map || !kz_is_certain(habitat.cell_survival))
        launch_update<Screening<Rainfall, false>>(backend, pass);
    else
        launch_update<Screening<Rainfall, true>>(backend, pass);
}

bool screen_occupancy(kz_backend *backend, const kz_update *pass) {
    if (!kz_is_near(&pass->stencil) || pass->random.xorwow)
        return false;
    CountedRain::Pass counted = CountedRain::rounded(*pass);
    if (CountedRain::suits(*pass) && counted.error * pass->habitat.per_site < USEFUL_ERROR)
        launch_screening<CountedRain>(backend, counted);
    else
        launch_screening<SummedRain>(backend, *pass);
    return true;
}

} // namespace kudzu
