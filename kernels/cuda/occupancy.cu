/* Occupancy is one comparison a cell, of a uniform with a chance. A rough chance, from a folded
 * stencil and the hardware's exponential, settles it as kz_occupy would unless the two are within
 * its error of each other. Those few lanes are handed to the rule itself. */
#include "kernels/cuda/updating.cuh"

namespace kudzu {

/* Either order of the 49 terms errs by at most 49 x 2^-24 of the hits h, which moves exp(-h) by at
 * most 1.1e-6. The exponentials add 4e-7, and each flight's logarithm 2.4e-7. */
constexpr float MARGIN = 0x1p-17F;
constexpr uint32_t MOST_LANDED = 7;

static __device__ float rough_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/* As the rule sums it. `west` is the quad at the north-west corner of the lanes' reach. */
static __device__ __noinline__ float4 exact_rain(const kz_stencil &stencil, const float4 *west) {
    float rain[KZ_LANES] = {};
    const float *output = reinterpret_cast<const float *>(west) + KZ_LANES - KZ_NEAR_REACH;
#pragma unroll 1
    for (int line = 0; line < KZ_NEAR_SIDE; line++, output += NEAR_QUADS * KZ_LANES)
#pragma unroll
        for (int tap = 0; tap < KZ_NEAR_SIDE; tap++)
            KZ_EACH_LANE (lane)
                rain[lane] = fmaf(stencil.near[line][tap], output[tap + lane], rain[lane]);
    return quad_of(rain);
}

struct Screening {
    static constexpr int RESIDENT = 4;
    static constexpr bool MEASURES = true;

    /* Turns the rain into log2 of the chance that nothing takes the host. Gives 1 in each byte
     * that has a host, or else all ones if the screen cannot tell. */
    static __device__ uint32_t misses_of(const kz_update &pass, size_t cell, uint32_t *landed_map,
                                         float rain[KZ_LANES], bool &any_landed) {
        kz_habitat habitat = pass.habitat;
        habitat.capacity_map.type = habitat.hosts_killed.type = KZ_UINT8;
        uint32_t capacity[KZ_LANES];
        float per_site[KZ_LANES];
        uint32_t landed[KZ_LANES];
        kz_load_hosts(&habitat, cell, capacity, per_site);
        KZ_EACH_LANE (lane)
            rain[lane] *= per_site[lane] * -1.44269504F;
        any_landed = kz_load_landed(landed_map, cell, landed);
        if (!any_landed)
            return packed(capacity);
        KZ_EACH_LANE (lane)
            rain[lane] = fmaf(landed[lane], __log2f(fmaxf(1.0F - per_site[lane], 0x1p-40F)), rain[lane]);
        return (landed[0] | landed[1] | landed[2] | landed[3]) > MOST_LANDED ? UINT32_MAX
                                                                             : packed(capacity);
    }

    /* Gives false, having changed nothing, if it is too close to call. A `plain` tile has the same
     * hosts everywhere, no cell survival and no flights. */
    template <bool plain>
    static __device__ bool screen(const kz_update &pass, size_t cell, uint32_t before,
                                  float4 survival, float rain[KZ_LANES], uint32_t *landed,
                                  uint32_t &after) {
        uint32_t outside = outside_bytes(before);
        uint32_t living = before & ~outside;
        uint32_t hosts = pass.habitat.capacity * EACH_BYTE;
        bool any_landed = false;
        if (plain) {
            KZ_EACH_LANE (lane)
                rain[lane] *= pass.habitat.per_site * -1.44269504F;
        } else {
            hosts = misses_of(pass, cell, landed, rain, any_landed);
        }
        float stays[KZ_LANES];
        spill(survival, stays);
        float empty[KZ_LANES];
        KZ_EACH_LANE (lane) {
            empty[lane] = rough_exp2(rain[lane]);
            if (living >> 8 * lane & 1)
                empty[lane] *= fmaf(-pass.rates.survival.number, stays[lane], 1.0F);
        }
        if (!plain && !kz_is_certain(pass.habitat.cell_survival)) {
            float spared[KZ_LANES];
            kz_load_field(pass.habitat.cell_survival, cell, spared);
            KZ_EACH_LANE (lane)
                empty[lane] = fmaf(spared[lane], empty[lane] - 1.0F, 1.0F);
        }
        kz_block bits = kz_block_of(&pass.random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), 0);
        float gaps[KZ_LANES];
        KZ_EACH_LANE (lane)
            gaps[lane] = fmaf(float(bits.word[lane]), 0x1p-32F, empty[lane]) - 1.0F;
        float closest = fminf(fminf(fabsf(gaps[0]), fabsf(gaps[1])), fminf(fabsf(gaps[2]), fabsf(gaps[3])));
        if (closest < MARGIN || (!plain && hosts == UINT32_MAX))
            return false;
        after = negative_bytes(gaps) & hosts & ~outside;
        *reinterpret_cast<uint32_t *>(static_cast<uint8_t *>(pass.after.cells) + cell) = after | outside;
        if (any_landed)
            kz_clear_landed(landed, cell);
        if (pass.arrival.cells && pass.sums && after & ~living) {
            uint32_t newcomers[KZ_LANES];
            KZ_EACH_LANE (lane)
                newcomers[lane] = (after & ~living) >> 8 * lane & 1;
            kz_note_arrivals(pass.arrival, cell, newcomers, pass.random.step);
        }
        return true;
    }

    /* Gives the rows that are left, as bits. All their loads are in flight together. */
    template <bool plain>
    static __device__ unsigned screen_rows(const kz_update &pass, size_t first, int rows, Rain &rain,
                                           uint32_t *landed, uint32_t &occupied) {
        const auto *counts = static_cast<const uint8_t *>(pass.parents.counts.cells) + first;
        const float *map = pass.rates.survival.map;
        unsigned pitch = pass.shape.pitch;
        uint32_t before[ROWS];
        float4 survival[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            survival[row] = make_float4(1, 1, 1, 1);
            if (plain || row < rows)
                before[row] = __ldg(reinterpret_cast<const uint32_t *>(counts + row * pitch));
            if (map && (plain || row < rows))
                survival[row] = __ldcs(reinterpret_cast<const float4 *>(map + first + row * pitch));
        }
        unsigned left = 0;
#pragma unroll
        for (int row = 0; row < ROWS && (plain || row < rows); row++) {
            uint32_t after = 0;
            if (!screen<plain>(pass, first + row * pitch, before[row], survival[row], rain[row], landed,
                               after))
                left |= 1U << row;
            occupied |= after << row;
        }
        return left;
    }

    static __device__ ByteTally run_tile(const kz_update &pass, kz_tile tile) {
        extern __shared__ float4 patch[];
        uint32_t *landed = kz_landed_in(&pass, tile);
        load_near_patch(pass, KZ_UINT8, tile, patch);
        Rain rain = {};
        if (pass.stencil.mirrored)
            gather_near<true>(pass.stencil, patch, rain);
        else
            gather_near<false>(pass.stencil, patch, rain);
        const kz_habitat &habitat = pass.habitat;
        int rows = rows_on_map(pass.shape, tile);
        size_t first = first_cell(pass.shape, tile);
        bool plain = rows == ROWS && !landed && !habitat.capacity_map.cells && !habitat.sites.map &&
                     !habitat.establishment.map && !habitat.hosts_killed.cells && kz_is_certain(habitat.cell_survival);
        uint32_t occupied = 0; /* a byte for each lane, and in it a bit for each row */
        unsigned left = 0;
        if (plain)
            left = screen_rows<true>(pass, first, rows, rain, landed, occupied);
        else if (rows > 0)
            left = screen_rows<false>(pass, first, rows, rain, landed, occupied);
        for (; left; left &= left - 1) {
            int row = __ffs(left) - 1;
            float4 quad = exact_rain(pass.stencil,
                                     patch + (warp_index() * ROWS + row) * NEAR_QUADS + lane_index());
            occupied |= update_fully<KZ_UPDATE_OCCUPANCY>(pass, first + unsigned(row * pass.shape.pitch),
                                                          quad, landed)
                        << row;
        }
        static_assert(ROWS == 4 && KZ_LANES == 4, "the masks pick the bits of a row or lane's index");
        uint32_t total = __popc(occupied);
        uint32_t down = __popc(occupied & 0x0A0A0A0AU) + 2 * __popc(occupied & 0x0C0C0C0CU);
        uint32_t across = __popc(occupied & 0xFF00FF00U) + 2 * __popc(occupied & 0xFFFF0000U);
        return {{total, total, down + total * warp_index() * ROWS, across, total}};
    }
};

bool screen_occupancy(kz_backend *backend, const kz_update *pass) {
    bool suits = is_near(pass->stencil) && !pass->random.xorwow;
    if (suits)
        launch_update<Screening>(backend, *pass);
    return suits;
}

} // namespace kudzu
