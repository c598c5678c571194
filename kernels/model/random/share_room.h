/* Hypergeometric draws for KZ_LANES cells at once, by which groups share too little room. */
#pragma once

#include "kernels/model/random/lane_samplers.h"

/* Up to this many picks are made one by one. Larger groups could overflow the lanes' sums. */
enum { KZ_FEW_PICKS = 16, KZ_MOST_IN_GROUP = 1 << 27 };

/* Each lane's count is `base`, plus or less the marked ones among `picks` from `total`. */
typedef struct {
    uint32_t total[KZ_LANES], marked[KZ_LANES], picks[KZ_LANES];
    uint32_t base[KZ_LANES], sign[KZ_LANES]; /* the sign is 1 or -1 */
} kz_urns;

/* Uses the distribution's symmetries to make the picks as few as can be. Gives the most. */
KZ_RULE uint32_t kz_fewest_picks(kz_urns *urns) {
    uint32_t most = 0;
    KZ_EACH_LANE (lane) {
        uint32_t total = urns->total[lane];
        uint32_t marked = urns->marked[lane];
        uint32_t picks = urns->picks[lane];
        uint32_t base = urns->base[lane];
        uint32_t sign = urns->sign[lane];
        bool count_unpicked = 2 * picks > total;
        base += count_unpicked ? sign * marked : 0;
        sign = count_unpicked ? -sign : sign;
        picks = count_unpicked ? total - picks : picks;
        bool count_unmarked = 2 * marked > total;
        urns->base[lane] = base + (count_unmarked ? sign * picks : 0);
        urns->sign[lane] = count_unmarked ? -sign : sign;
        marked = count_unmarked ? total - marked : marked;
        uint32_t fewest = kz_least(picks, marked);
        urns->marked[lane] = picks + marked - fewest;
        urns->picks[lane] = fewest;
        most = fewest > most ? fewest : most;
    }
    return most;
}

/* Picks each individual independently, with one chance for all. What is left is to put back the
 * surplus or to pick the shortfall, which is about the square root of the picks. */
KZ_RULE void kz_pick_independently(const kz_random *random, size_t cell, uint32_t purpose,
                                   uint32_t draw, kz_urns *urns) {
    kz_chances chances;
    uint32_t marked[KZ_LANES];
    uint32_t others[KZ_LANES];
    KZ_EACH_LANE (lane) {
        bool many = urns->picks[lane] > KZ_FEW_PICKS;
        chances.yes[lane] = (float)(int32_t)(many ? urns->picks[lane] : 0) /
                            (float)(int32_t)(urns->total[lane] | 1);
        chances.no[lane] = 1.0F - chances.yes[lane];
        others[lane] = urns->total[lane] - urns->marked[lane];
    }
    kz_random first = kz_random_of_draw(random, draw);
    kz_random second = kz_random_of_draw(random, draw + 1);
    kz_binomials(&first, cell, purpose, urns->marked, &chances, marked);
    kz_binomials(&second, cell, purpose, others, &chances, others);
    KZ_EACH_LANE (lane) {
        uint32_t picked = marked[lane] + others[lane];
        uint32_t wanted = urns->picks[lane];
        bool surplus = picked > wanted;
        urns->base[lane] += urns->sign[lane] * marked[lane];
        urns->sign[lane] = surplus ? -urns->sign[lane] : urns->sign[lane];
        urns->total[lane] = surplus ? picked : urns->total[lane] - picked;
        urns->marked[lane] = surplus ? marked[lane] : urns->marked[lane] - marked[lane];
        urns->picks[lane] = surplus ? picked - wanted : wanted - picked;
    }
}

/* For the one word in 2^32 that spans the border between the marked and the others. */
KZ_RARE uint32_t kz_finish_pick(kz_random random, size_t cell, uint32_t purpose, uint32_t first,
                                uint32_t marked, uint32_t total) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    return kz_uniform_of(first, kz_bits(&stream)) * total < marked;
}

KZ_RULE void kz_pick_one(const kz_random *random, size_t cell, uint32_t purpose, uint32_t done,
                         kz_urns *urns) {
    uint32_t need[KZ_LANES];
    uint32_t bits[KZ_LANES];
    uint32_t hit[KZ_LANES];
    uint32_t unsure[KZ_LANES];
    KZ_EACH_LANE (lane)
        need[lane] = done < urns->picks[lane];
    kz_first_bits(random, cell, purpose, need, bits);
    KZ_EACH_LANE (lane) {
        uint32_t total = urns->total[lane] - done;
        uint64_t place = (uint64_t)bits[lane] * total;
        hit[lane] = need[lane] & ((uint32_t)(place >> 32) < urns->marked[lane]);
        unsure[lane] = hit[lane] & ((uint32_t)((place + total) >> 32) >= urns->marked[lane]);
    }
    KZ_EACH_LANE_WITH (lane, unsure)
        hit[lane] = kz_finish_pick(*random, cell + lane, purpose, bits[lane], urns->marked[lane],
                                   urns->total[lane] - done);
    KZ_EACH_LANE (lane)
        urns->marked[lane] -= hit[lane];
}

/* How many of `ours` are among `places` picked at random from them and `others`. Those two sum to
 * under 2^31, and to no less than `places`. It uses the draws from `draw` on, a few dozen at most.
 */
KZ_RULE void kz_hypergeometrics(const kz_random *random, size_t cell, uint32_t purpose,
                                uint32_t draw, const uint32_t ours[KZ_LANES],
                                const uint32_t others[KZ_LANES], const uint32_t places[KZ_LANES],
                                uint32_t counts[KZ_LANES]) {
    kz_urns urns;
    KZ_EACH_LANE (lane) {
        urns.total[lane] = ours[lane] + others[lane];
        urns.marked[lane] = ours[lane];
        urns.picks[lane] = places[lane];
        urns.base[lane] = 0;
        urns.sign[lane] = 1;
    }
    uint32_t most = 0;
    for (uint32_t next = draw + KZ_FEW_PICKS; (most = kz_fewest_picks(&urns)) > KZ_FEW_PICKS;
         next += 2)
        kz_pick_independently(random, cell, purpose, next, &urns);
    KZ_EACH_LANE (lane)
        urns.base[lane] += urns.sign[lane] * urns.marked[lane];
    for (uint32_t done = 0; done < most; done++) {
        kz_random own = kz_random_of_draw(random, draw + done);
        kz_pick_one(&own, cell, purpose, done, &urns);
    }
    KZ_EACH_LANE (lane)
        counts[lane] = urns.base[lane] - urns.sign[lane] * urns.marked[lane];
}

/* The groups of a set of cells. Only those with a bit in `members` are read or changed. */
typedef struct {
    kz_lanes32 counts[KZ_PROCESS_ENTRIES];
    uint32_t members;
} kz_groups;

/* NOLINTBEGIN(bugprone-macro-parentheses): `group` is declared. */
#define KZ_EACH_MEMBER(group, groups)                                                              \
    for (int group = 0; (groups)->members >> group; group++)                                       \
        if ((groups)->members >> group & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

KZ_RARE void kz_share_room_in_cell(kz_random random, size_t cell, uint32_t purpose, int lane,
                                   uint32_t room, kz_groups *groups) {
    kz_stream stream = kz_stream_of(&random, cell + (size_t)lane, purpose);
    uint64_t waiting = 0;
    KZ_EACH_MEMBER(group, groups)
    waiting += groups->counts[group].at[lane];
    if (waiting <= room)
        return;
    KZ_EACH_MEMBER(group, groups) {
        uint32_t *count = &groups->counts[group].at[lane];
        waiting -= *count;
        *count = kz_hypergeometric(&stream, *count, waiting, room);
        room -= *count;
    }
}

/* For two groups or more. Out of line, since most populations never need it. */
KZ_RARE void kz_share_among(kz_random random, size_t cell, uint32_t purpose, kz_lanes32 room,
                            kz_groups *groups) {
    uint32_t waiting[KZ_LANES] = {0};
    uint32_t huge[KZ_LANES] = {0};
    KZ_EACH_MEMBER(group, groups)
    KZ_EACH_LANE (lane) {
        waiting[lane] += groups->counts[group].at[lane];
        huge[lane] |= groups->counts[group].at[lane] >= KZ_MOST_IN_GROUP;
    }
    KZ_EACH_LANE_WITH (lane, huge)
        kz_share_room_in_cell(random, cell, purpose, (int)lane, room.at[lane], groups);
    uint32_t crowded[KZ_LANES];
    KZ_EACH_LANE (lane) {
        crowded[lane] = !huge[lane] & (waiting[lane] > room.at[lane]) ? UINT32_MAX : 0;
        waiting[lane] &= crowded[lane];
        room.at[lane] &= crowded[lane];
    }
    if (!kz_any(crowded))
        return;
    KZ_EACH_MEMBER(group, groups) {
        uint32_t *counts = groups->counts[group].at;
        uint32_t ours[KZ_LANES];
        uint32_t placed[KZ_LANES];
        KZ_EACH_LANE (lane) {
            ours[lane] = counts[lane] & crowded[lane];
            waiting[lane] -= ours[lane];
        }
        kz_hypergeometrics(&random, cell, purpose, (uint32_t)group << 16, ours, waiting, room.at,
                           placed);
        KZ_EACH_LANE (lane) {
            counts[lane] -= ours[lane] - placed[lane];
            room.at[lane] -= placed[lane];
        }
    }
}

/* Cuts groups that together exceed `room` down to it, each individual with the same chance. */
KZ_RULE void kz_share_room(const kz_random *random, size_t cell, uint32_t purpose, kz_lanes32 room,
                           kz_groups *groups) {
    if (groups->members & (groups->members - 1)) {
        kz_share_among(*random, cell, purpose, room, groups);
        return;
    }
    KZ_EACH_MEMBER(group, groups)
    KZ_EACH_LANE (lane)
        groups->counts[group].at[lane] = kz_least(groups->counts[group].at[lane], room.at[lane]);
}
