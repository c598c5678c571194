/* Hosts on which no propagule establishes for some steps after a treatment. */
#pragma once

#include "kernels/model/management/intervention.h"
#include "kernels/model/population/recruit.h"
#include "kernels/model/random/share_room.h"

/* The maps of the treatments that may cover a part of a cell. Each counts the hosts, free and
 * occupied, that it protects for longer than any other does. Where recruits take no host, the first
 * count is the share that is covered, as the bits of a float. After them come the maps of all
 * hosts, as they were when the counts were last brought up to date. */
typedef struct {
    uint32_t *maps;
    int count;
} kz_protected_parts;

typedef enum { KZ_PART_FREE, KZ_PART_OCCUPIED, KZ_PART_UNTIL, KZ_PART_MAPS } kz_part_map;

KZ_RULE uint32_t *kz_part_map_of(const kz_population_state *population, kz_protected_parts parts,
                                 int part, kz_part_map map) {
    return parts.maps + (size_t)(part * KZ_PART_MAPS + map) * kz_padded_cells(&population->shape);
}

typedef struct {
    uint32_t vacant[KZ_LANES], occupied[KZ_LANES];
} kz_host_counts;

KZ_RULE void kz_load_part(const kz_population_state *population, kz_protected_parts parts, int part,
                          size_t cell, kz_host_counts *hosts) {
    kz_load_landed(kz_part_map_of(population, parts, part, KZ_PART_FREE), cell, hosts->vacant);
    kz_load_landed(kz_part_map_of(population, parts, part, KZ_PART_OCCUPIED), cell,
                   hosts->occupied);
}

KZ_RULE void kz_store_part(const kz_population_state *population, kz_protected_parts parts,
                           int part, size_t cell, const kz_host_counts *hosts) {
    uint32_t *vacant = kz_part_map_of(population, parts, part, KZ_PART_FREE);
    uint32_t *occupied = kz_part_map_of(population, parts, part, KZ_PART_OCCUPIED);
    KZ_WRITE_LANES(kz_lanes32, vacant + cell, hosts->vacant[lane]);
    KZ_WRITE_LANES(kz_lanes32, occupied + cell, hosts->occupied[lane]);
}

/* The last update that a part protects in, or 0 where that is past. Says whether any lane has one.
 */
KZ_RULE bool kz_load_until(const kz_population_state *population, kz_protected_parts parts,
                           int part, size_t cell, uint32_t until[KZ_LANES]) {
    kz_load_landed(kz_part_map_of(population, parts, part, KZ_PART_UNTIL), cell, until);
    KZ_EACH_LANE (lane)
        until[lane] = population->random.step <= until[lane] ? until[lane] : 0;
    return kz_any(until);
}

/* The living hosts without an occupant, and those with one. Outside cells have neither. */
KZ_LARGE_RULE void kz_load_occupancy(const kz_population_state *population, size_t cell,
                                     kz_host_counts *hosts) {
    uint32_t *room = hosts->vacant;
    uint32_t *residents = hosts->occupied;
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES] = {0};
    KZ_EACH_LANE (lane)
        residents[lane] = 0;
    for (int stage = 0; stage < population->stage_count; stage++) {
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        KZ_EACH_LANE (lane)
            residents[lane] += population->stages[stage].holds_host ? counts[lane] : 0;
    }
    kz_load_living_hosts(&population->habitat, cell, room);
    KZ_EACH_LANE (lane)
        room[lane] = (room[lane] - kz_least(room[lane], residents[lane])) & ~outside[lane];
}

/* What an update reads in place of the habitat's own maps. */
typedef struct {
    float *establishment;
    uint32_t *unavailable; /* hosts that are killed or protected; NULL if no part is protected */
    kz_plane whole;        /* the last update in which each cell is protected as a whole */
    kz_protected_parts parts;
    bool recruited; /* the latest newcomers were propagules, which take no protected host */
} kz_protection;

KZ_LARGE_RULE void kz_protect_whole_cells(const kz_population_state *population,
                                          const kz_protection *protection, size_t cell) {
    uint32_t values[KZ_LANES];
    float chances[KZ_LANES];
    kz_load_counts(protection->whole, cell, values);
    kz_load_field(population->habitat.establishment, cell, chances);
    KZ_EACH_LANE (lane) {
        chances[lane] = population->random.step <= values[lane] ? 0.0F : chances[lane];
        values[lane] = 0;
    }
    kz_store_floats(protection->establishment, cell, chances);
    if (protection->unavailable && population->habitat.hosts_killed.cells)
        kz_load_counts(population->habitat.hosts_killed, cell, values);
    if (protection->unavailable)
        KZ_WRITE_LANES(kz_lanes32, protection->unavailable + cell, values[lane]);
}

/* What has befallen some of a cell's hosts. The first two befall free ones. */
typedef enum {
    KZ_HOST_FELLED,
    KZ_HOST_TAKEN, /* by a newcomer, or under a treatment's cover */
    KZ_HOST_DIED,  /* with its occupant */
    KZ_HOST_FREED,
    KZ_HOST_COVERED, /* with its occupant */
    KZ_HOST_FATES
} kz_host_fate;

typedef struct {
    kz_host_counts among;
    uint32_t counts[KZ_HOST_FATES][KZ_LANES];
} kz_host_fates;

/* The losses that lead from `fates->among` to `now`. */
KZ_RULE void kz_count_losses(const kz_host_counts *now, kz_host_fates *fates) {
    KZ_EACH_LANE (lane) {
        uint32_t residents = fates->among.occupied[lane];
        uint32_t hosts = fates->among.vacant[lane] + residents;
        uint32_t lost = hosts - kz_least(hosts, now->vacant[lane] + now->occupied[lane]);
        uint32_t left = residents - kz_least(residents, now->occupied[lane]);
        uint32_t died = kz_least(lost, left);
        fates->counts[KZ_HOST_FELLED][lane] = lost - died;
        fates->counts[KZ_HOST_DIED][lane] = died;
        fates->counts[KZ_HOST_FREED][lane] = left - died;
        fates->counts[KZ_HOST_TAKEN][lane] = 0;
        fates->counts[KZ_HOST_COVERED][lane] = 0;
    }
}

/* How many of `ours` are among `picks` from `all`. Both lose those that were picked. It uses the
 * next purpose too. */
KZ_LARGE_RULE void kz_pick_hosts(const kz_random *random, size_t cell, uint32_t purpose,
                                 uint32_t draw, uint32_t ours[KZ_LANES], uint32_t all[KZ_LANES],
                                 const uint32_t picks[KZ_LANES], uint32_t picked[KZ_LANES]) {
    uint32_t marked[KZ_LANES], others[KZ_LANES], places[KZ_LANES], huge[KZ_LANES];
    KZ_EACH_LANE (lane) {
        bool draws = (ours[lane] > 0) & (picks[lane] > 0);
        huge[lane] = draws & (all[lane] >> 31);
        marked[lane] = draws & !huge[lane] ? kz_least(ours[lane], all[lane]) : 0;
        others[lane] = marked[lane] ? all[lane] - marked[lane] : 0;
        places[lane] = marked[lane] ? kz_least(picks[lane], all[lane]) : 0;
        picked[lane] = 0;
    }
    if (kz_any(places))
        kz_hypergeometrics(random, cell, purpose, draw << 16, marked, others, places, picked);
    if (kz_any(huge))
        KZ_EACH_LANE_WITH (lane, huge) {
            kz_stream stream =
                kz_stream_of_individual(random, cell + lane, purpose + 1, draw << 16);
            picked[lane] = kz_hypergeometric(&stream, ours[lane], all[lane] - ours[lane],
                                             kz_least(picks[lane], all[lane]));
        }
    KZ_EACH_LANE (lane) {
        ours[lane] -= picked[lane];
        all[lane] -= kz_least(picks[lane], all[lane]);
    }
}

KZ_RULE void kz_rotate_fates(kz_host_fates *fates) {
    KZ_EACH_LANE (lane) {
        uint32_t first = fates->counts[0][lane];
        KZ_UNROLL
        for (int fate = 1; fate < KZ_HOST_FATES; fate++)
            fates->counts[fate - 1][lane] = fates->counts[fate][lane];
        fates->counts[KZ_HOST_FATES - 1][lane] = first;
    }
}

KZ_RULE void kz_swap_counts(kz_host_counts *hosts) {
    KZ_EACH_LANE (lane) {
        uint32_t vacant = hosts->vacant[lane];
        hosts->vacant[lane] = hosts->occupied[lane];
        hosts->occupied[lane] = vacant;
    }
}

/* Moves one part's share of the fates from `rest` to `own`, and leaves in `own->among` those of its
 * hosts that nothing befell. Fates take no notice of protection, so each is a random pick. */
KZ_LARGE_RULE void kz_draw_fates(const kz_random *random, size_t cell, uint32_t purpose, int part,
                                 kz_host_fates *rest, kz_host_fates *own) {
    kz_host_counts all = rest->among;
    KZ_EACH_LANE (lane) {
        rest->among.vacant[lane] -= own->among.vacant[lane];
        rest->among.occupied[lane] -= own->among.occupied[lane];
    }
    /* Each turn works on the first of each array, so that a GPU keeps them in its registers. */
    KZ_NO_UNROLL
    for (int fate = 0; fate < KZ_HOST_FATES; fate++) {
        kz_pick_hosts(random, cell, purpose, (uint32_t)(part * KZ_HOST_FATES + fate),
                      own->among.vacant, all.vacant, rest->counts[0], own->counts[0]);
        KZ_EACH_LANE (lane)
            rest->counts[0][lane] -= own->counts[0][lane];
        kz_rotate_fates(rest);
        kz_rotate_fates(own);
        if (fate == KZ_HOST_TAKEN || fate == KZ_HOST_FATES - 1) {
            kz_swap_counts(&own->among);
            kz_swap_counts(&all);
        }
    }
}

/* A part's hosts, which are none where it has lapsed. Says whether it holds in any lane. */
KZ_RULE bool kz_load_lasting_part(const kz_population_state *population, kz_protected_parts parts,
                                  int part, size_t cell, uint32_t until[KZ_LANES],
                                  kz_host_counts *hosts) {
    if (!kz_load_until(population, parts, part, cell, until))
        return false;
    kz_load_part(population, parts, part, cell, hosts);
    KZ_EACH_LANE (lane) {
        hosts->vacant[lane] = until[lane] ? hosts->vacant[lane] : 0;
        hosts->occupied[lane] = until[lane] ? hosts->occupied[lane] : 0;
    }
    return true;
}

KZ_RULE void kz_make_unavailable(const kz_protection *protection, size_t cell,
                                 const uint32_t vacant[KZ_LANES]) {
    uint32_t before[KZ_LANES];
    kz_load_landed(protection->unavailable, cell, before);
    KZ_WRITE_LANES(kz_lanes32, protection->unavailable + cell, before[lane] + vacant[lane]);
}

/* Brings each part up to date with what has befallen the cell's hosts. An occupant's stage is not
 * followed, so each is as likely as any other to be on a protected host. */
KZ_LARGE_RULE void kz_follow_protected_hosts(const kz_population_state *population,
                                             const kz_protection *protection, size_t cell) {
    kz_protected_parts parts = protection->parts;
    uint32_t until[KZ_LANES];
    bool lasts = false;
    for (int part = 0; part < parts.count; part++)
        lasts |= kz_load_until(population, parts, part, cell, until);
    if (!lasts)
        return;
    kz_host_counts now;
    kz_host_fates rest;
    kz_load_occupancy(population, cell, &now);
    kz_load_part(population, parts, parts.count, cell, &rest.among);
    uint32_t changed[KZ_LANES];
    KZ_EACH_LANE (lane)
        changed[lane] = (now.vacant[lane] ^ rest.among.vacant[lane]) |
                        (now.occupied[lane] ^ rest.among.occupied[lane]);
    if (!kz_any(changed)) {
        for (int part = 0; protection->unavailable && part < parts.count; part++)
            if (kz_load_lasting_part(population, parts, part, cell, until, &now))
                kz_make_unavailable(protection, cell, now.vacant);
        return;
    }
    kz_store_part(population, parts, parts.count, cell, &now);
    kz_count_losses(&now, &rest);
    if (!protection->recruited)
        KZ_EACH_LANE (lane)
            rest.counts[KZ_HOST_TAKEN][lane] =
                now.occupied[lane] - kz_least(now.occupied[lane], rest.among.occupied[lane]);
    for (int part = 0; part < parts.count; part++) {
        kz_host_fates own;
        if (!kz_load_lasting_part(population, parts, part, cell, until, &own.among))
            continue;
        kz_draw_fates(&population->random, cell, kz_purpose_of_action(KZ_ACTION_FREE, 0), part,
                      &rest, &own);
        KZ_EACH_LANE (lane) {
            own.among.vacant[lane] += own.counts[KZ_HOST_FREED][lane];
            own.among.occupied[lane] += own.counts[KZ_HOST_TAKEN][lane];
        }
        kz_store_part(population, parts, part, cell, &own.among);
        if (protection->unavailable)
            kz_make_unavailable(protection, cell, own.among.vacant);
    }
}

/* Gives part `fresh` the hosts that its treatment has just `covered`, but for those that another
 * part protects for longer. `fates->among` are the hosts before the treatment, and `now` after. */
KZ_LARGE_RULE void kz_cover_hosts(const kz_population_state *population, kz_protected_parts parts,
                                  int fresh, uint32_t fresh_until, size_t cell,
                                  const kz_host_counts *now, kz_host_fates *fates,
                                  kz_host_counts *covered) {
    kz_count_losses(now, fates);
    KZ_EACH_LANE (lane) {
        uint32_t freed = kz_least(fates->counts[KZ_HOST_FREED][lane], covered->vacant[lane]);
        fates->counts[KZ_HOST_TAKEN][lane] = covered->vacant[lane] - freed;
        fates->counts[KZ_HOST_COVERED][lane] = covered->occupied[lane];
    }
    for (int part = 0; part < parts.count; part++) {
        uint32_t until[KZ_LANES];
        kz_host_fates own;
        if (part == fresh ||
            !kz_load_lasting_part(population, parts, part, cell, until, &own.among))
            continue;
        kz_draw_fates(&population->random, cell, kz_purpose_of_action(KZ_ACTION_FREE, 2), part,
                      fates, &own);
        KZ_EACH_LANE (lane) {
            uint32_t keeps = until[lane] > fresh_until ? UINT32_MAX : 0;
            uint32_t vacant = own.counts[KZ_HOST_TAKEN][lane] + own.counts[KZ_HOST_FREED][lane];
            uint32_t occupied = own.counts[KZ_HOST_COVERED][lane];
            own.among.vacant[lane] += vacant & keeps;
            own.among.occupied[lane] += occupied & keeps;
            covered->vacant[lane] -= kz_least(vacant & keeps, covered->vacant[lane]);
            covered->occupied[lane] -= occupied & keeps;
        }
        kz_store_part(population, parts, part, cell, &own.among);
    }
}

/* Treatments cover their parts of a cell independently of each other. */
KZ_LARGE_RULE void kz_protect_parts(const kz_population_state *population,
                                    const kz_protection *protection, size_t cell) {
    if (kz_needs_room(population, 0)) {
        kz_follow_protected_hosts(population, protection, cell);
        return;
    }
    for (int part = 0; part < protection->parts.count; part++) {
        uint32_t until[KZ_LANES];
        kz_host_counts shares;
        if (kz_load_lasting_part(population, protection->parts, part, cell, until, &shares))
            KZ_EACH_LANE (lane)
                protection->establishment[cell + lane] *=
                    1.0F - kz_float_of_bits(shares.vacant[lane]);
    }
}
