/* Hypergeometric draws for KZ_LANES cells at once, by which groups share too little room. */
#pragma once

#include "kernels/model/random/lane_samplers.h"

/* Up to this many picks take one word and a sequential search. Larger groups could overflow the
 * lanes' sums. */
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

/* Within 0.3%. */
KZ_RULE float kz_rough_reciprocal(float x) {
    float guess = kz_float_of_bits(0x7EF311C7U - kz_bits_of_float(x));
    return guess * fmaf(-x, guess, 2.0F);
}

/* Picks each individual independently, with one chance for all, which need not be exact. What is
 * left is to put back the surplus or to pick the shortfall, which is about the square root of the
 * picks. */
KZ_RULE void kz_pick_independently(const kz_random *random, size_t cell, uint32_t purpose,
                                   uint32_t draw, kz_urns *urns) {
    kz_chances chances;
    uint32_t marked[KZ_LANES];
    uint32_t others[KZ_LANES];
    KZ_EACH_LANE (lane) {
        bool many = urns->picks[lane] > KZ_FEW_PICKS;
        chances.yes[lane] = many ? (float)(int32_t)urns->picks[lane] *
                                       kz_rough_reciprocal((float)(int32_t)urns->total[lane])
                                 : 0.0F;
        chances.no[lane] = 1.0F - chances.yes[lane];
        marked[lane] = urns->marked[lane];
        others[lane] = urns->total[lane] - urns->marked[lane];
    }
    /* A loop makes both draws, so that a GPU has one copy of the sampler in line. */
    KZ_NO_UNROLL
    for (uint32_t turn = 0; turn < 2; turn++) {
        kz_random own = kz_random_of_draw(random, draw + turn);
        uint32_t drawn[KZ_LANES];
        kz_inline_binomials(&own, cell, purpose, marked, &chances, drawn);
        KZ_EACH_LANE (lane) {
            marked[lane] = others[lane];
            others[lane] = drawn[lane];
        }
    }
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

/* kz_search_picks for an extreme word. */
KZ_RARE uint32_t kz_finish_picks(kz_random random, size_t cell, uint32_t purpose, uint32_t first,
                                 uint32_t total, uint32_t marked, uint32_t picks) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    uint32_t second = kz_bits(&stream);
    double others = total - marked;
    double term = 1.0;
    double all = 1.0;
    KZ_NO_UNROLL
    for (uint32_t pick = 0; pick < picks; pick++) {
        term *= (others - pick) / (total - pick);
        all *= (double)(marked - pick) / (total - pick);
    }
    if (kz_uniform_of(~first, ~second) < all)
        return picks;
    double left = kz_uniform_of(first, second) - term;
    uint32_t count = 0;
    for (; left > 0.0 && count + 1 < picks; count++) {
        term *= (double)(picks - count) * (marked - count) /
                ((count + 1) * (others - picks + count + 1));
        left -= term;
    }
    return count;
}

/* The marked ones among `most` picks or fewer, by sequential search. In place of dividing a term,
 * it multiplies the excess, whose sign alone matters. Counts are scaled by the total, to stay in
 * range.
 */
KZ_RULE void kz_search_picks(const kz_random *random, size_t cell, uint32_t purpose,
                             const kz_urns *urns, uint32_t most, uint32_t counts[KZ_LANES]) {
    uint32_t bits[KZ_LANES];
    kz_first_bits(random, cell, purpose, urns->picks, bits);
    float unit[KZ_LANES], picks[KZ_LANES], total[KZ_LANES], marked[KZ_LANES], others[KZ_LANES];
    float ways[KZ_LANES], none[KZ_LANES], all[KZ_LANES];
    KZ_EACH_LANE (lane) {
        total[lane] = (float)(int32_t)urns->total[lane];
        /* A power of two, so that scaling is exact. */
        unit[lane] =
            kz_float_of_bits(0x7F000000U - (kz_bits_of_float(total[lane] + 1.0F) & 0x7F800000U));
        total[lane] *= unit[lane];
        picks[lane] = (float)(int32_t)urns->picks[lane];
        marked[lane] = (float)(int32_t)urns->marked[lane] * unit[lane];
        others[lane] = (float)(int32_t)(urns->total[lane] - urns->marked[lane]) * unit[lane];
        ways[lane] = none[lane] = all[lane] = 1.0F;
    }
    KZ_NO_UNROLL
    for (uint32_t pick = 0; pick < most; pick++) {
        float done = (float)(int32_t)pick;
        KZ_EACH_LANE (lane) {
            bool made = done < picks[lane];
            ways[lane] = made ? ways[lane] * fmaf(-done, unit[lane], total[lane]) : ways[lane];
            none[lane] = made ? none[lane] * fmaf(-done, unit[lane], others[lane]) : none[lane];
            all[lane] = made ? kz_normal_product(all[lane], fmaf(-done, unit[lane], marked[lane]))
                             : all[lane];
        }
    }
    float excess[KZ_LANES], term[KZ_LANES];
    uint32_t unfinished = 0;
    KZ_EACH_LANE (lane) {
        ways[lane] *= 0x1p-31F;
        term[lane] = none[lane];
        excess[lane] = fmaf(-kz_float_of_word(bits[lane]), ways[lane], none[lane]);
        others[lane] = fmaf(-picks[lane], unit[lane], others[lane]);
        counts[lane] = 0;
        unfinished |= kz_bits_of_float(excess[lane]);
    }
    KZ_NO_UNROLL
    for (uint32_t count = 1; count < most && unfinished >> 31; count++) {
        float k = (float)(int32_t)count;
        unfinished = 0;
        KZ_EACH_LANE (lane) {
            bool going = excess[lane] < 0.0F;
            counts[lane] += going;
            term[lane] = kz_normal_product(
                term[lane], (picks[lane] - (k - 1.0F)) * fmaf(1.0F - k, unit[lane], marked[lane]));
            excess[lane] =
                going ? fmaf(excess[lane], k * fmaf(k, unit[lane], others[lane]), term[lane])
                      : 1.0F;
            unfinished |= kz_bits_of_float(excess[lane]);
        }
    }
    uint32_t extreme[KZ_LANES];
    KZ_EACH_LANE (lane) {
        /* The sum from 0 is too coarse for the chance that all are marked. */
        bool all_marked = kz_float_of_word(~bits[lane]) * ways[lane] < all[lane];
        counts[lane] = all_marked | (urns->picks[lane] == 0)
                           ? urns->picks[lane]
                           : kz_least(counts[lane], urns->picks[lane] - 1);
        extreme[lane] = (urns->picks[lane] > 0) & kz_is_extreme(bits[lane]);
    }
    if (KZ_UNLIKELY(kz_any(extreme)))
        KZ_EACH_LANE_WITH (lane, extreme)
            counts[lane] =
                kz_finish_picks(*random, cell + lane, purpose, bits[lane], urns->total[lane],
                                urns->marked[lane], urns->picks[lane]);
}

/* How many of `ours` are among `places` picked at random from them and `others`. Those two sum to
 * under 2^31, and to no less than `places`. It uses the draws from `draw` on.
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
    for (uint32_t next = draw + 1; (most = kz_fewest_picks(&urns)) > KZ_FEW_PICKS; next += 2)
        kz_pick_independently(random, cell, purpose, next, &urns);
    uint32_t marked[KZ_LANES] = {0};
    kz_random own = kz_random_of_draw(random, draw);
    if (most > 0)
        kz_search_picks(&own, cell, purpose, &urns, most, marked);
    KZ_EACH_LANE (lane)
        counts[lane] = urns.base[lane] + urns.sign[lane] * marked[lane];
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
    random.unfinished = NULL;
    if (KZ_UNLIKELY(kz_any(huge)))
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
        KZ_EACH_LANE (lane) {
            ours[lane] = counts[lane] & crowded[lane];
            waiting[lane] -= ours[lane];
        }
        kz_lanes32 placed = room;
        if (groups->members >> group > 1)
            kz_hypergeometrics(&random, cell, purpose, (uint32_t)group << 16, ours, waiting,
                               room.at, placed.at);
        KZ_EACH_LANE (lane) {
            counts[lane] -= ours[lane] - placed.at[lane];
            room.at[lane] -= placed.at[lane];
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
