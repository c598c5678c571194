/* From arriving propagules to recruits. They arrive as `rain`, the Poisson mean that the stencil
 * brings, and as `landed`, the flights that ended in the cell. */
#pragma once

#include "kernels/model/habitat.h"

/* Takes the lanes' flights off the map, which is NULL where none can have landed. */
KZ_RULE bool kz_collect_landed(uint32_t *map, size_t cell, uint32_t landed[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        landed[lane] = 0;
    if (!map)
        return false;
    kz_plane plane = {map, KZ_UINT32};
    kz_load_counts(plane, cell, landed);
    if (!kz_any(landed))
        return false;
    const uint32_t none[KZ_LANES] = {0};
    kz_store_living(plane, cell, none, none);
    return true;
}

KZ_RARE uint32_t kz_landed_on_hosts(const kz_random *random, size_t cell, uint32_t landed,
                                    uint32_t room, float per_site) {
    kz_stream stream = kz_stream_of(random, cell, kz_purpose(KZ_DRAW_LANDED, 0));
    uint32_t taken = 0;
    for (; landed > 0 && taken < room && per_site > 0.0F; landed--) {
        double chance = (double)per_site * (room - taken);
        taken += chance >= 1.0 || kz_uniform(&stream) < chance;
    }
    return taken;
}

/* `residents` are those of all stages that hold a host. */
KZ_RULE void kz_recruit_to_sites(const kz_habitat *habitat, const kz_random *random, size_t cell,
                                 const uint32_t residents[KZ_LANES],
                                 const uint32_t outside[KZ_LANES], const float rain[KZ_LANES],
                                 uint32_t *landed_map, uint32_t recruits[KZ_LANES]) {
    uint32_t room[KZ_LANES];
    float per_site[KZ_LANES];
    kz_load_hosts(habitat, cell, room, per_site);
    if (habitat->hosts_killed.cells)
        KZ_EACH_LANE (lane)
            room[lane] = kz_hosts_at(habitat, cell + lane);
    kz_chances hit;
    KZ_EACH_LANE (lane) {
        room[lane] = (room[lane] - kz_least(room[lane], residents[lane])) & ~outside[lane];
        kz_chance chance = kz_any_of(rain[lane] * per_site[lane]);
        hit.yes[lane] = chance.yes;
        hit.no[lane] = chance.no;
    }
    kz_binomials(random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), room, &hit, recruits);
    uint32_t landed[KZ_LANES];
    if (kz_collect_landed(landed_map, cell, landed))
        KZ_EACH_LANE (lane)
            if (landed[lane] > 0)
                recruits[lane] += kz_landed_on_hosts(random, cell + lane, landed[lane],
                                                     room[lane] - recruits[lane], per_site[lane]);
}

/* What a stage brings to the density-dependent contests. */
typedef struct {
    kz_field survival, fecundity;
} kz_vital_rates;

/* The share of recruits that crowding leaves, where `start` began the step in the cell. */
KZ_RARE double kz_crowding(kz_contest contest, const kz_habitat *habitat,
                           const kz_vital_rates *rates, size_t cell, uint32_t start) {
    double births =
        (double)kz_field_at(rates->fecundity, cell) * kz_field_at(habitat->establishment, cell);
    double deaths = fmax((double)kz_chance_at(rates->survival, cell).no, 0x1p-100);
    if (births <= deaths)
        return 1.0;
    uint32_t capacity = kz_hosts_at(habitat, cell);
    if (capacity == 0)
        return 0.0;
    double fullness = (double)start / capacity;
    if (contest == KZ_AS_RICKER)
        return kz_exp(-fullness * kz_log(births / deaths));
    return 1.0 / (1.0 + (births / deaths - 1.0) * fullness);
}

KZ_RARE uint32_t kz_landed_freely(const kz_random *random, size_t cell, uint32_t landed,
                                  double chance) {
    kz_stream stream = kz_stream_of(random, cell, kz_purpose(KZ_DRAW_LANDED, 0));
    return kz_binomial(&stream, landed, chance, 1.0 - chance);
}

/* Adds Poisson recruits to `counts`. Only the density-dependent contests look at `start`. */
KZ_RULE void kz_recruit_freely(kz_contest contest, const kz_habitat *habitat,
                               const kz_vital_rates *rates, const kz_random *random, size_t cell,
                               const uint32_t start[KZ_LANES], const uint32_t outside[KZ_LANES],
                               const float rain[KZ_LANES], uint32_t *landed_map, kz_alarms *alarms,
                               uint32_t counts[KZ_LANES]) {
    uint32_t landed[KZ_LANES];
    kz_collect_landed(landed_map, cell, landed);
    float chance[KZ_LANES];
    kz_load_field(habitat->establishment, cell, chance);
    if (contest != KZ_FREELY)
        KZ_EACH_LANE (lane)
            if (rain[lane] > 0.0F || landed[lane] > 0)
                chance[lane] *=
                    (float)kz_crowding(contest, habitat, rates, cell + lane, start[lane]);
    float means[KZ_LANES];
    KZ_EACH_LANE (lane) {
        chance[lane] = outside[lane] ? 0.0F : chance[lane];
        means[lane] = rain[lane] * chance[lane];
    }
    uint32_t recruits[KZ_LANES];
    if (!kz_poissons(random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), means, recruits) &&
        !kz_any(landed))
        return;
    KZ_EACH_LANE (lane) {
        uint64_t count = (uint64_t)counts[lane] + recruits[lane];
        if (landed[lane] > 0)
            count += kz_landed_freely(random, cell + lane, landed[lane], chance[lane]);
        counts[lane] = kz_fitted(count, KZ_UINT32, alarms);
    }
}
