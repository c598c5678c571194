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

/* The lifetime offspring of an individual whose rates stay those of this step. */
KZ_RULE void kz_load_lifetime_offspring(const kz_vital_rates *rates, size_t cell,
                                        const float establishment[KZ_LANES],
                                        float offspring[KZ_LANES]) {
    kz_chances survival;
    kz_load_field(rates->fecundity, cell, offspring);
    kz_load_chances(rates->survival, cell, &survival);
    KZ_EACH_LANE (lane) {
        float deaths = survival.no[lane] > 0x1p-100F ? survival.no[lane] : 0x1p-100F;
        offspring[lane] = offspring[lane] * establishment[lane] / deaths;
    }
}

/* Multiplies `values` by the share of recruits that a `crowd` leaves. */
KZ_RULE void kz_apply_crowding(kz_competition_rule competition, const kz_habitat *habitat,
                               size_t cell, const float lifetime_offspring[KZ_LANES],
                               const float crowd[KZ_LANES], float values[KZ_LANES]) {
    float offspring[KZ_LANES];
    float left[KZ_LANES];
    uint32_t capacity[KZ_LANES];
    kz_load_living_hosts(habitat, cell, capacity);
    KZ_EACH_LANE (lane) {
        float ratio = lifetime_offspring[lane];
        offspring[lane] = ratio < 1.0F ? 1.0F : ratio < 0x1p126F ? ratio : 0x1p126F;
        left[lane] = (float)(capacity[lane] ? capacity[lane] : 1);
    }
    if (competition == KZ_AS_RICKER) {
        KZ_EACH_LANE (lane)
            left[lane] = kz_any_of(crowd[lane] / left[lane] * kz_logf(offspring[lane])).no;
    } else {
        KZ_EACH_LANE (lane)
            left[lane] /= fmaf(offspring[lane] - 1.0F, crowd[lane], left[lane]);
    }
    KZ_EACH_LANE (lane)
        values[lane] *= (capacity[lane] > 0) | (offspring[lane] == 1.0F) ? left[lane] : 0.0F;
}

/* Beverton-Holt or Ricker competition by a map of the crowd at the start of the update. */
typedef struct {
    kz_competition_rule competition;
    float *crowd;
    /* Lifetime offspring, or if `by_step` what they follow from. */
    bool by_step;
    kz_field offspring, establishment;
    kz_vital_rates rates;
} kz_crowding;

KZ_RULE void kz_crowd(const kz_habitat *habitat, const kz_crowding *crowding, size_t cell,
                      const float crowd[KZ_LANES], float values[KZ_LANES]) {
    float offspring[KZ_LANES];
    if (crowding->by_step) {
        float establishment[KZ_LANES];
        kz_load_field(crowding->establishment, cell, establishment);
        kz_load_lifetime_offspring(&crowding->rates, cell, establishment, offspring);
    } else {
        kz_load_field(crowding->offspring, cell, offspring);
    }
    kz_apply_crowding(crowding->competition, habitat, cell, offspring, crowd, values);
}

/* Adds Poisson recruits to `counts`. `establishment` includes any crowding. */
KZ_RULE void kz_recruit_freely(const kz_random *random, size_t cell,
                               const float establishment[KZ_LANES],
                               const uint32_t outside[KZ_LANES], const float pressure[KZ_LANES],
                               const uint32_t landed[KZ_LANES], kz_alarms *alarms,
                               uint32_t counts[KZ_LANES]) {
    kz_chances chances;
    float means[KZ_LANES];
    KZ_EACH_LANE (lane) {
        chances.yes[lane] = outside[lane] ? 0.0F : establishment[lane];
        means[lane] = pressure[lane] * chances.yes[lane];
    }
    uint32_t recruits[KZ_LANES];
    if (kz_poissons(random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), means, recruits))
        kz_add_saturating(counts, recruits, KZ_UINT32, alarms);
    if (!kz_any(landed))
        return;
    KZ_EACH_LANE (lane)
        chances.no[lane] = 1.0F - chances.yes[lane];
    kz_binomials(random, cell, kz_purpose(KZ_DRAW_LANDED, 0), landed, &chances, recruits);
    kz_add_saturating(counts, recruits, KZ_UINT32, alarms);
}
