/* Occupancy is one comparison a cell, of a uniform with a chance. A rough chance, from the
 * hardware's exponential, settles it as kz_occupy would unless the two are within its error of each
 * other. Those few cells are handed to the rule itself. */
#include "kernels/cuda/updating.cuh"

namespace kudzu {

/* The exponentials and roundings err by under 1e-6, and each flight's logarithm by 2.4e-7. */
constexpr float MARGIN = 4e-6F;
constexpr uint32_t MOST_LANDED = 7;

static __device__ float rough_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/* Gives the occupied cells of the thread's rows: a byte for each lane, and a bit for each row. */
static __device__ __noinline__ uint32_t occupy_by_rule(const kz_update &pass, size_t cell, int rows,
                                                       const float4 *patch, uint32_t *landed) {
    Rain rain = {};
    gather_near(pass.stencil, patch, rain);
    uint32_t occupied = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++, cell += pass.shape.pitch)
        if (row < rows)
            occupied |= update_fully<KZ_UPDATE_OCCUPANCY>(pass, cell, quad_of(rain[row]), landed)
                        << row;
    return occupied;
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

/* `plain` says that hosts are alike everywhere, and that no cell fails as a whole. */
template <bool plain> struct Screening {
    static constexpr int RESIDENT = plain ? 4 : 3;
    static constexpr bool MEASURES = true;
    static constexpr int PATCHES = 2; /* so that one barrier a tile is enough */

    /* Turns the rain into the chance that no propagule takes the host. Gives 1 in each byte that
     * has a host. */
    static __device__ uint32_t miss_hosts(const kz_update &pass, size_t cell, float rain[KZ_LANES],
                                          float per_site[KZ_LANES]) {
        kz_habitat habitat = pass.habitat;
        habitat.capacity_map.type = habitat.hosts_killed.type = KZ_UINT8;
        if (plain) {
            habitat.capacity_map.cells = habitat.hosts_killed.cells = nullptr;
            habitat.sites.map = habitat.establishment.map = nullptr;
        }
        uint32_t hosts[KZ_LANES];
        kz_load_hosts(&habitat, cell, hosts, per_site);
        KZ_EACH_LANE (lane)
            rain[lane] = rough_exp2(rain[lane] * (per_site[lane] * -1.44269504F));
        return plain ? habitat.capacity * EACH_BYTE : packed(hosts);
    }

    /* Turns the rain into the chance of ending the step empty. Gives the hosts as above. */
    static __device__ uint32_t stay_empty(const kz_update &pass, size_t cell, uint32_t living,
                                          float4 survival, float empty[KZ_LANES],
                                          const uint32_t *landed_map, uint32_t &all_landed) {
        float per_site[KZ_LANES];
        float stays[KZ_LANES];
        uint32_t landed[KZ_LANES];
        uint32_t hosts = miss_hosts(pass, cell, empty, per_site);
        if (kz_load_landed(landed_map, cell, landed))
            KZ_EACH_LANE (lane) {
                empty[lane] *=
                    rough_exp2(landed[lane] * __log2f(fmaxf(1 - per_site[lane], 0x1p-40F)));
                all_landed |= landed[lane];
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
        return hosts;
    }

    /* Gives false, having changed nothing, if any cell is too close to call. Rows off the map
     * repeat the last. */
    template <bool flights>
    static __device__ bool screen(const kz_update &pass, size_t first, int rows, Rain &rain,
                                  uint32_t *landed, uint32_t &occupied, uint32_t &newcomers) {
        const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells) + first;
        const float *map = pass.rates.survival.map;
        unsigned offsets[ROWS];
        uint32_t outside[ROWS];
        uint32_t hosts[ROWS];
        uint32_t all_landed = 0;
        uint32_t were = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            offsets[row] = min(row, rows - 1) * pass.shape.pitch;
            uint32_t before = __ldg(reinterpret_cast<const uint32_t *>(counts + offsets[row]));
            float4 survival = make_float4(1, 1, 1, 1);
            if (map)
                survival = __ldcs(reinterpret_cast<const float4 *>(map + first + offsets[row]));
            outside[row] = pick_bytes<0xBA98>(before, 0);
            hosts[row] = stay_empty(pass, first + offsets[row], before, survival, rain[row],
                                    flights ? landed : nullptr, all_landed);
            were |= (before & EACH_BYTE) << row;
        }
        float closest = 1;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            kz_block bits =
                kz_block_of(&pass.random, first + offsets[row], kz_purpose(KZ_DRAW_RECRUIT, 0), 0);
            float gaps[KZ_LANES];
            KZ_EACH_LANE (lane) {
                gaps[lane] = fmaf(float(~bits.word[lane]), -0x1p-32F, rain[row][lane]);
                closest = fminf(closest, fabsf(gaps[lane]));
            }
            hosts[row] &= negative_bytes(gaps) & ~outside[row];
        }
        if (closest < MARGIN || all_landed > MOST_LANDED)
            return false;
        auto *after = static_cast<uint8_t *>(pass.after.cells) + first;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (row < rows) {
                *reinterpret_cast<uint32_t *>(after + offsets[row]) = hosts[row] | outside[row];
                occupied += hosts[row] << row;
                if (all_landed)
                    kz_clear_landed(landed, first + offsets[row]);
            }
        newcomers = occupied & ~were;
        return true;
    }

    static __device__ ByteTally run_tile(const kz_update &pass, kz_tile tile, int which) {
        extern __shared__ float4 patches[];
        float4 *patch = patches + which * NEAR_QUADS * NEAR_LINES;
        uint32_t *landed = kz_landed_in(&pass, tile);
        load_near_patch(pass, KZ_UINT8, tile, patch);
        Rain rain = {};
        gather_near(pass.stencil, patch, rain);
        int rows = rows_on_map(pass.shape, tile);
        size_t first = first_cell(pass.shape, tile);
        uint32_t occupied = 0;
        uint32_t newcomers = 0;
        if (rows > 0 &&
            !(landed ? screen<true>(pass, first, rows, rain, landed, occupied, newcomers)
                     : screen<false>(pass, first, rows, rain, landed, occupied, newcomers)))
            occupied = occupy_by_rule(pass, first, rows, patch, landed);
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

bool screen_occupancy(kz_backend *backend, const kz_update *pass) {
    const kz_habitat &habitat = pass->habitat;
    if (!kz_is_near(&pass->stencil) || pass->random.xorwow)
        return false;
    if (habitat.capacity_map.cells || habitat.hosts_killed.cells || habitat.sites.map ||
        habitat.establishment.map || !kz_is_certain(habitat.cell_survival))
        launch_update<Screening<false>>(backend, *pass);
    else
        launch_update<Screening<true>>(backend, *pass);
    return true;
}

} // namespace kudzu
