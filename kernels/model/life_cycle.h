/* The local rules of a population that the fused update cannot hold: several stages, movement or
 * host death. Each works in place. */
#pragma once

#include "kernels/model/community.h"
#include "kernels/model/update.h"

/* Maps that carry a step from its start to recruitment, and are empty between steps. */
typedef struct {
    float *output, *rain;
    uint32_t *landed; /* optional */
    uint32_t *start;  /* the starting counts, for the density-dependent contests alone */
    float allee;
} kz_brood;

KZ_RULE void kz_produce(const kz_community *community, const kz_brood *brood, size_t cell) {
    float output[KZ_LANES] = {0};
    float residents[KZ_LANES] = {0};
    for (int index = 0; index < community->stage_count; index++) {
        const kz_stage_state *stage = &community->stages[index];
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        float fecundity[KZ_LANES];
        kz_load_living(stage->counts, cell, counts, outside);
        kz_load_field(stage->rates.fecundity, cell, fecundity);
        KZ_EACH_LANE (lane) {
            output[lane] = fmaf((float)counts[lane], fecundity[lane], output[lane]);
            residents[lane] += stage->holds_host ? (float)counts[lane] : 0.0F;
        }
        if (brood->start)
            KZ_EACH_LANE (lane)
                brood->start[cell + lane] = counts[lane];
    }
    if (brood->allee > 0.0F)
        KZ_EACH_LANE (lane)
            output[lane] *= kz_allee_factor(residents[lane], brood->allee);
    kz_store_floats(brood->output, cell, output);
}

KZ_RULE void kz_kill_hosts(const kz_habitat *habitat, size_t cell, uint32_t deaths,
                           kz_losses *losses) {
    uint32_t killed = kz_least(deaths, kz_hosts_at(habitat, cell));
    kz_set_count(habitat->hosts_killed, cell, kz_count_at(habitat->hosts_killed, cell) + killed);
    losses->hosts_killed += killed;
}

KZ_RULE void kz_survive_stages(const kz_community *community, size_t cell, kz_losses *losses) {
    for (int index = 0; index < community->stage_count; index++) {
        const kz_stage_state *stage = &community->stages[index];
        uint32_t before[KZ_LANES];
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_load_living(stage->counts, cell, before, outside);
        if (!kz_any(before))
            continue;
        KZ_EACH_LANE (lane)
            counts[lane] = before[lane];
        kz_survive(&community->random, cell, index, stage->rates.survival, counts);
        kz_store_living(stage->counts, cell, counts, outside);
        if (stage->kills_host)
            KZ_EACH_LANE (lane)
                if (counts[lane] < before[lane])
                    kz_kill_hosts(&community->habitat, cell + lane, before[lane] - counts[lane],
                                  losses);
    }
}

/* Those who need a host for the next stage share what is free once all others have advanced. */
KZ_RARE void kz_advance_cell(const kz_community *community, size_t cell) {
    kz_stream stream = kz_stream_of(&community->random, cell, kz_purpose(KZ_DRAW_ADVANCE, 0));
    uint32_t seeking[KZ_STAGE_SLOTS] = {0};
    int last = community->stage_count - 1;
    /* From the oldest down, so that no one advances twice. */
    for (int index = last - 1; index >= 0; index--) {
        const kz_stage_state *stage = &community->stages[index];
        kz_chance chance = kz_chance_at(stage->advance, cell);
        uint32_t ready =
            kz_binomial(&stream, kz_count_at(stage->counts, cell), chance.yes, chance.no);
        if (!stage->holds_host && kz_needs_room(community, index + 1)) {
            seeking[index] = ready;
        } else {
            kz_leave_stage(community, index, cell, ready);
            kz_join_stage(community, index + 1, cell, ready);
        }
    }
    kz_share_room(&stream, seeking, last, kz_room_at(community, cell));
    for (int index = 0; index < last; index++) {
        kz_leave_stage(community, index, cell, seeking[index]);
        kz_join_stage(community, index + 1, cell, seeking[index]);
    }
}

KZ_RULE void kz_develop(const kz_community *community, size_t cell, kz_losses *losses) {
    kz_survive_stages(community, cell, losses);
    uint32_t present[KZ_LANES];
    if (community->stage_count > 1 && kz_load_presence(community, cell, present))
        KZ_EACH_LANE_WITH (lane, present)
            kz_advance_cell(community, cell + lane);
}

KZ_RULE void kz_recruit_first_stage(const kz_community *community, const kz_brood *brood,
                                    size_t cell) {
    const kz_stage_state *first = &community->stages[0];
    const float none[KZ_LANES] = {0};
    float rain[KZ_LANES];
    kz_load_floats(brood->rain, cell, rain);
    kz_store_floats(brood->rain, cell, none);
    kz_store_floats(brood->output, cell, none);
    uint32_t landed[KZ_LANES];
    if (kz_load_landed(brood->landed, cell, landed))
        kz_clear_landed(brood->landed, cell);
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    uint32_t others[KZ_LANES] = {0};
    if (kz_needs_room(community, 0)) {
        for (int index = 0; index < community->stage_count; index++) {
            kz_load_living(community->stages[index].counts, cell, counts, outside);
            if (community->stages[index].holds_host)
                KZ_EACH_LANE (lane)
                    others[lane] += counts[lane];
        }
        uint32_t recruits[KZ_LANES];
        kz_load_living(first->counts, cell, counts, outside);
        kz_recruit_to_sites(&community->habitat, &community->random, cell, others, outside, rain,
                            landed, recruits);
        KZ_EACH_LANE (lane)
            counts[lane] += recruits[lane];
    } else {
        if (brood->start)
            KZ_EACH_LANE (lane) {
                others[lane] = brood->start[cell + lane];
                brood->start[cell + lane] = 0;
            }
        kz_load_living(first->counts, cell, counts, outside);
        kz_recruit_freely(brood->start ? community->contest : KZ_FREELY, &community->habitat,
                          &first->rates, &community->random, cell, others, outside, rain, landed,
                          community->alarms, counts);
    }
    kz_store_living(first->counts, cell, counts, outside);
}

KZ_RULE void kz_empty_failed_cells(const kz_community *community, size_t cell) {
    uint32_t spared[KZ_LANES];
    if (kz_is_certain(community->habitat.cell_survival) ||
        !kz_load_presence(community, cell, spared))
        return;
    kz_survive_as_cells(&community->random, cell, community->habitat.cell_survival, spared);
    for (int index = 0; index < community->stage_count; index++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_load_living(community->stages[index].counts, cell, counts, outside);
        KZ_EACH_LANE (lane)
            counts[lane] = spared[lane] ? counts[lane] : 0;
        kz_store_living(community->stages[index].counts, cell, counts, outside);
    }
}

KZ_RARE void kz_thin_cell(const kz_community *community, size_t cell) {
    kz_stream stream = kz_stream_of(&community->random, cell, kz_purpose(KZ_DRAW_THIN, 0));
    uint32_t residents[KZ_STAGE_SLOTS] = {0};
    for (int index = 0; index < community->stage_count; index++)
        if (community->stages[index].holds_host)
            residents[index] = kz_count_at(community->stages[index].counts, cell);
    kz_share_room(&stream, residents, community->stage_count,
                  kz_hosts_at(&community->habitat, cell));
    for (int index = 0; index < community->stage_count; index++)
        if (community->stages[index].holds_host)
            kz_set_count(community->stages[index].counts, cell, residents[index]);
}

/* Where capacity has fallen, the excess dies, whatever its stage. */
KZ_RULE void kz_thin(const kz_community *community, size_t cell) {
    uint32_t present[KZ_LANES];
    if (kz_load_presence(community, cell, present))
        KZ_EACH_LANE_WITH (lane, present)
            kz_thin_cell(community, cell + lane);
}

typedef struct {
    kz_plane abundance; /* gets the sum of the analysed stages */
    uint8_t *live;      /* cleared before; gets the tiles that hold anyone */
} kz_census;

KZ_RULE void kz_take_census(const kz_community *community, const kz_census *census, int row,
                            int col) {
    size_t cell = kz_cell(&community->shape, row, col);
    uint32_t sums[KZ_LANES] = {0};
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES] = {0};
    for (int index = 0; index < community->stage_count; index++) {
        kz_load_living(community->stages[index].counts, cell, counts, outside);
        if (!kz_any(counts))
            continue;
        kz_flag_tile_of(census->live, &community->shape, row, col);
        if (community->stages[index].analysed)
            KZ_EACH_LANE (lane)
                sums[lane] = kz_fitted((uint64_t)sums[lane] + counts[lane], census->abundance.type,
                                       community->alarms);
    }
    kz_store_living(census->abundance, cell, sums, outside);
}
