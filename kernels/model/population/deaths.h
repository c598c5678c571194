/* Deaths outside the life cycle's own order, which spare the host: those that come before anyone
 * breeds, and attacks, whose victims may give offspring. */
#pragma once

#include "kernels/model/population/stage_counts.h"
#include "kernels/model/population/update.h"

typedef struct {
    uint32_t stages; /* a bit for each */
    kz_field survival, cell_survival;
    /* Of an attack, in place of `survival`; else NULL. */
    const float *hazards;
    int attack; /* which of the scenario's interactions */
    float offspring;
    uint32_t *born; /* added to; NULL without offspring */
} kz_deaths;

KZ_RULE void kz_load_chances_to_live(const kz_deaths *deaths, size_t cell, kz_chances *chances) {
    if (!deaths->hazards) {
        kz_load_chances(deaths->survival, cell, chances);
        return;
    }
    kz_load_floats(deaths->hazards, cell, chances->no);
    KZ_EACH_LANE (lane) {
        kz_chance attacked = kz_any_of(chances->no[lane]);
        chances->yes[lane] = attacked.no;
        chances->no[lane] = attacked.yes;
    }
}

KZ_LARGE_RULE void kz_add_offspring(const kz_random *random, const kz_deaths *deaths, size_t cell,
                                    const uint32_t victims[KZ_LANES], kz_alarms *alarms) {
    uint32_t offspring[KZ_LANES];
    if (deaths->offspring == floorf(deaths->offspring)) {
        KZ_EACH_LANE (lane) {
            uint64_t all = (uint64_t)victims[lane] * (uint32_t)deaths->offspring;
            offspring[lane] = all < UINT32_MAX ? (uint32_t)all : UINT32_MAX;
        }
    } else {
        float means[KZ_LANES];
        KZ_EACH_LANE (lane)
            means[lane] = (float)victims[lane] * deaths->offspring;
        kz_poissons(random, cell, kz_purpose(KZ_DRAW_OFFSPRING, 0), means, offspring);
    }
    uint32_t born[KZ_LANES];
    kz_load_landed(deaths->born, cell, born);
    kz_add_saturating(born, offspring, KZ_UINT32, alarms);
    KZ_WRITE_LANES(kz_lanes32, deaths->born + cell, born[lane]);
}

/* All ones where a cell survives as a whole. Only those that hold anyone draw. */
KZ_LARGE_RULE void kz_spare_cells(const kz_population_state *population, kz_field cell_survival,
                                  size_t cell, uint32_t spared[KZ_LANES]) {
    bool certain = kz_is_certain(cell_survival);
    KZ_EACH_LANE (lane)
        spared[lane] = certain ? UINT32_MAX : 0;
    for (int stage = 0; !certain && stage < population->stage_count; stage++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        KZ_EACH_LANE (lane)
            spared[lane] |= counts[lane] ? UINT32_MAX : 0;
    }
    kz_survive_as_cells(&population->random, cell, cell_survival, spared);
}

KZ_LARGE_RULE void kz_draw_deaths(const kz_population_state *population, const kz_deaths *deaths,
                                  size_t cell) {
    kz_random random = kz_random_of_draw(&population->random, (uint32_t)deaths->attack);
    kz_chances chances;
    kz_load_chances_to_live(deaths, cell, &chances);
    uint32_t spared[KZ_LANES];
    uint32_t victims[KZ_LANES] = {0};
    kz_spare_cells(population, deaths->cell_survival, cell, spared);
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        uint32_t alive[KZ_LANES];
        if (!(deaths->stages >> stage & 1))
            continue;
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        if (!kz_any(counts))
            continue;
        kz_inline_binomials(
            &random, cell,
            kz_purpose(deaths->hazards ? KZ_DRAW_ATTACK : KZ_DRAW_SURVIVE_FIRST, stage), counts,
            &chances, alive);
        KZ_EACH_LANE (lane) {
            victims[lane] += kz_least(counts[lane] - alive[lane], ~victims[lane]);
            alive[lane] &= spared[lane];
        }
        kz_store_living(population->stages[stage].counts, cell, alive, outside);
    }
    if (deaths->born && kz_any(victims))
        kz_add_offspring(&random, deaths, cell, victims, population->alarms);
}

/* Newcomers join a stage, as far as there is room. */
KZ_LARGE_RULE void kz_admit(const kz_population_state *population, int stage, size_t cell,
                            uint32_t newcomers[KZ_LANES]) {
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    if (kz_needs_room(population, stage))
        KZ_EACH_LANE_WITH (lane, newcomers)
            newcomers[lane] = kz_least(newcomers[lane], kz_room_at(population, cell + lane));
    kz_plane plane = population->stages[stage].counts;
    kz_load_living(plane, cell, counts, outside);
    kz_add_saturating(counts, newcomers, plane.type, population->alarms);
    kz_store_living(plane, cell, counts, outside);
}

/* Newcomers who wait in a map: the offspring of attacks, or movers. */
typedef struct {
    uint32_t *waiting; /* is emptied */
    int stage;
    kz_field survival; /* of those in the stage, before they come */
} kz_admission;

KZ_RULE void kz_admit_waiting(const kz_population_state *population, const kz_admission *admission,
                              size_t cell) {
    uint32_t counts[KZ_LANES];
    if (!kz_is_certain(admission->survival)) {
        kz_plane plane = population->stages[admission->stage].counts;
        uint32_t outside[KZ_LANES];
        kz_load_living(plane, cell, counts, outside);
        if (admission->survival.number > 0.0F)
            kz_survive(&population->random, cell, admission->survival, counts);
        else
            KZ_EACH_LANE (lane)
                counts[lane] = 0;
        kz_store_living(plane, cell, counts, outside);
    }
    if (!kz_load_landed(admission->waiting, cell, counts))
        return;
    kz_clear_landed(admission->waiting, cell);
    kz_admit(population, admission->stage, cell, counts);
}
