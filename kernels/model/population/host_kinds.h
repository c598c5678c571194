/* What the kinds of host in a cell have in common: the jumps that land there, and its survival. */
#pragma once

#include "kernels/model/population/count_sums.h"
#include "kernels/model/population/deaths.h"

typedef struct {
    uint32_t *landed;   /* loses those that fall on this kind */
    bool is_last;       /* it loses the rest too */
    kz_terms earlier;   /* the capacities of the kinds that have had their turn and have a map */
    float even_earlier; /* the sum of those that have none */
} kz_host_landing;

/* Each jump falls on one site. The population is that on one kind of host. */
KZ_LARGE_RULE void kz_land_on_kind(const kz_population_state *population,
                                   const kz_host_landing *landing, int row, int col) {
    size_t cell = kz_cell(&population->shape, row, col);
    uint32_t landed[KZ_LANES];
    if (!kz_load_landed(landing->landed, cell, landed))
        return;
    const kz_habitat *habitat = &population->habitat;
    uint32_t capacity[KZ_LANES];
    float sites[KZ_LANES];
    float per_host[KZ_LANES];
    float earlier[KZ_LANES] = {0};
    kz_load_capacity(habitat, cell, capacity);
    kz_load_field(habitat->sites, cell, sites);
    kz_load_field(habitat->establishment, cell, per_host);
    kz_add_weighted(&landing->earlier, cell, earlier);
    kz_chances chances;
    KZ_EACH_LANE (lane) {
        float own = (float)capacity[lane];
        float left = sites[lane] - earlier[lane] - landing->even_earlier;
        chances.yes[lane] = left > own ? own / left : own > 0.0F ? 1.0F : 0.0F;
        chances.no[lane] = 1.0F - chances.yes[lane];
        per_host[lane] = kz_per_site(per_host[lane], own);
    }
    uint32_t ours[KZ_LANES];
    kz_binomials(&population->random, cell, kz_purpose(KZ_DRAW_FIND_HOST, 0), landed, &chances,
                 ours);
    KZ_WRITE_LANES(kz_lanes32, landing->landed + cell,
                   landing->is_last ? 0 : landed[lane] - ours[lane]);
    uint32_t room[KZ_LANES] = {0};
    uint32_t taken[KZ_LANES];
    KZ_EACH_LANE_WITH (lane, ours)
        if (kz_is_inside(population->stages[0].counts, cell + lane))
            room[lane] = kz_room_at(population, cell + lane);
    kz_land_on_hosts(&population->random, cell, ours, room, per_host, taken);
    if (!kz_any(taken))
        return;
    kz_admit(population, 0, cell, taken);
    kz_flag_tile_of(population->live, &population->shape, row, col);
}

/* Writes 1 where the cell survives, and else 0: a chance that all kinds then have alike. */
KZ_RULE void kz_toss_cells(const kz_population_state *population, float *tosses, size_t cell) {
    uint32_t spared[KZ_LANES];
    kz_spare_cells(population, population->habitat.cell_survival, cell, spared);
    KZ_WRITE_LANES(kz_float_lanes, tosses + cell, spared[lane] ? 1.0F : 0.0F);
}

/* Here the lanes are tiles. The live ones of a kind of host become those of the population. */
KZ_RULE void kz_merge_live_tiles(const kz_population_state *population, const uint8_t *live,
                                 size_t first) {
    size_t tiles = (size_t)kz_tile_count(&population->shape);
    for (size_t tile = first; tile < first + KZ_LANES && tile < tiles; tile++)
        if (live[tile])
            kz_set_flag(population->live + tile);
}
