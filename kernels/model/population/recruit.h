/* From arriving propagules to recruits. They arrive as `pressure`, the Poisson mean that the
 * stencil brings, and as `landed`, the jumps that ended in the cell. */
#pragma once

#include "kernels/model/population/habitat.h"

/* The map is NULL where none can have landed. */
KZ_RULE bool kz_load_landed(const uint32_t *map, size_t cell, uint32_t landed[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        landed[lane] = 0;
    if (!map)
        return false;
    kz_plane plane = {(void *)map, KZ_UINT32};
    kz_load_counts(plane, cell, landed);
    return kz_any(landed);
}

KZ_RULE void kz_clear_landed(uint32_t *map, size_t cell) {
    KZ_WRITE_LANES(kz_lanes32, map + cell, 0);
}

/* Jumps try for a host one after another. Up to this many share one uniform: each try cuts what
 * is left of its range in two. */
enum { KZ_FEW_LANDED = 8 };

KZ_RARE uint32_t kz_finish_landed(kz_random random, size_t cell, uint32_t first, uint32_t landed,
                                  uint32_t room, float per_site) {
    kz_stream stream = kz_stream_of(&random, cell, kz_purpose(KZ_DRAW_LANDED, 0));
    double level = kz_uniform_of(first, kz_bits(&stream));
    double range = 1.0;
    uint32_t taken = 0;
    for (uint32_t tries = 1; tries <= landed && taken < room; tries++) {
        double hitting = range * fmin((double)per_site * (room - taken), 1.0);
        bool hit = level <= hitting;
        taken += hit;
        level -= hit ? 0.0 : hitting;
        range = hit ? hitting : range - hitting;
        if (landed > KZ_FEW_LANDED) {
            level = kz_uniform(&stream);
            range = 1.0;
        }
    }
    return taken;
}

/* Gives the hosts that the jumps take, out of `room`. */
KZ_RULE void kz_land_on_hosts(const kz_random *random, size_t cell, const uint32_t landed[KZ_LANES],
                              const uint32_t room[KZ_LANES], const float per_site[KZ_LANES],
                              uint32_t taken[KZ_LANES]) {
    uint32_t need[KZ_LANES];
    uint32_t bits[KZ_LANES];
    KZ_EACH_LANE (lane)
        need[lane] = (landed[lane] > 0) & (room[lane] > 0) & (per_site[lane] > 0.0F);
    kz_first_bits(random, cell, kz_purpose(KZ_DRAW_LANDED, 0), need, bits);
    float level[KZ_LANES];
    float range[KZ_LANES];
    float vacant[KZ_LANES];
    uint32_t slow[KZ_LANES];
    uint32_t most = 0;
    uint32_t any_slow = 0;
    KZ_EACH_LANE (lane) {
        level[lane] = kz_float_of_word(bits[lane]);
        range[lane] = 0x1p31F;
        vacant[lane] = (float)room[lane];
        taken[lane] = 0;
        slow[lane] = need[lane] & ((landed[lane] > KZ_FEW_LANDED) | kz_is_extreme(bits[lane]));
        any_slow |= slow[lane];
        most = landed[lane] > most ? landed[lane] : most;
    }
    for (uint32_t tries = 0; tries < kz_least(most, KZ_FEW_LANDED); tries++)
        KZ_EACH_LANE (lane) {
            float chance = per_site[lane] * vacant[lane];
            float hitting = range[lane] * (chance < 1.0F ? chance : 1.0F);
            bool hit = (level[lane] < hitting) & (tries < landed[lane]);
            taken[lane] += hit;
            vacant[lane] -= hit ? 1.0F : 0.0F;
            level[lane] -= hit ? 0.0F : hitting;
            range[lane] = hit ? hitting : range[lane] - hitting;
        }
    if (kz_use_double_precision(random, any_slow))
        KZ_EACH_LANE_WITH (lane, slow)
            taken[lane] = kz_finish_landed(*random, cell + lane, bits[lane], landed[lane],
                                           room[lane], per_site[lane]);
}

/* `residents` are those of all stages that hold a host. */
KZ_RULE void kz_recruit_to_sites(const kz_habitat *habitat, const kz_random *random, size_t cell,
                                 const uint32_t residents[KZ_LANES],
                                 const uint32_t outside[KZ_LANES], const float pressure[KZ_LANES],
                                 const uint32_t landed[KZ_LANES], uint32_t recruits[KZ_LANES]) {
    uint32_t room[KZ_LANES];
    float per_site[KZ_LANES];
    kz_load_hosts(habitat, cell, room, per_site);
    kz_chances hit;
    KZ_EACH_LANE (lane) {
        room[lane] = (room[lane] - kz_least(room[lane], residents[lane])) & ~outside[lane];
        kz_chance chance = kz_any_of(pressure[lane] * per_site[lane]);
        hit.yes[lane] = chance.yes;
        hit.no[lane] = chance.no;
    }
    kz_binomials(random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), room, &hit, recruits);
    if (!kz_any(landed))
        return;
    uint32_t taken[KZ_LANES];
    KZ_EACH_LANE (lane)
        room[lane] -= recruits[lane];
    kz_land_on_hosts(random, cell, landed, room, per_site, taken);
    KZ_EACH_LANE (lane)
        recruits[lane] += taken[lane];
}

/* What a stage brings to Beverton-Holt and Ricker competition. */
typedef struct {
    kz_field survival, fecundity;
} kz_vital_rates;

/* The share of recruits that crowding leaves, where `start` began the step in the cell. */
KZ_RARE double kz_crowding(kz_competition_rule competition, const kz_habitat *habitat,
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
    if (competition == KZ_AS_RICKER)
        return kz_exp(-fullness * kz_log(births / deaths));
    return 1.0 / (1.0 + (births / deaths - 1.0) * fullness);
}

KZ_RARE uint32_t kz_landed_freely(const kz_random *random, size_t cell, uint32_t landed,
                                  double chance) {
    kz_stream stream = kz_stream_of(random, cell, kz_purpose(KZ_DRAW_LANDED, 0));
    return kz_binomial(&stream, landed, chance, 1.0 - chance);
}

/* Adds Poisson recruits to `counts`. Only Beverton-Holt and Ricker competition look at `start`. */
KZ_RULE void kz_recruit_freely(kz_competition_rule competition, const kz_habitat *habitat,
                               const kz_vital_rates *rates, const kz_random *random, size_t cell,
                               const uint32_t start[KZ_LANES], const uint32_t outside[KZ_LANES],
                               const float pressure[KZ_LANES], const uint32_t landed[KZ_LANES],
                               kz_alarms *alarms, uint32_t counts[KZ_LANES]) {
    float chance[KZ_LANES];
    kz_load_field(habitat->establishment, cell, chance);
    if (competition != KZ_FREELY)
        KZ_EACH_LANE (lane)
            if (pressure[lane] > 0.0F || landed[lane] > 0)
                chance[lane] *=
                    (float)kz_crowding(competition, habitat, rates, cell + lane, start[lane]);
    float means[KZ_LANES];
    KZ_EACH_LANE (lane) {
        chance[lane] = outside[lane] ? 0.0F : chance[lane];
        means[lane] = pressure[lane] * chance[lane];
    }
    uint32_t recruits[KZ_LANES];
    if (!kz_poissons(random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), means, recruits) &&
        !kz_any(landed))
        return;
    KZ_EACH_LANE (lane) {
        uint64_t count = (uint64_t)counts[lane] + recruits[lane];
        if (landed[lane] > 0)
            count += kz_landed_freely(random, cell + lane, landed[lane], chance[lane]);
        counts[lane] = kz_saturated(count, KZ_UINT32, alarms);
    }
}
