/* Movers under attraction, where each source has weights of its own. Conditional binomials share
 * its movers among the tail and the levels of hops. Within a level, many go by further binomials,
 * and few one by one. Each function says how many were lost. */
#pragma once

#include "kernels/model/dispersal/move_groups.h"

KZ_RULE void kz_set_odds(kz_chances *chances, int lane, double yes, double no) {
    double per_weight = 1 / (yes + no + 0x1p-1000);
    chances->yes[lane] = (float)(yes * per_weight);
    chances->no[lane] = yes > 0 ? (float)(no * per_weight) : 1.0F;
}

/* Sends those who jump, and leaves the others. `hops` is the weight of all hops. */
KZ_RULE uint64_t kz_move_by_tail(const kz_movers *movers, const kz_sources *from,
                                 const double hops[KZ_LANES], kz_lanes32 *left) {
    const kz_jump_kernel *entry = kz_entry_of(movers);
    if (!(kz_even_far_bound(entry) > 0))
        return 0;
    double tails[KZ_LANES] = {0};
    KZ_EACH_LANE (lane)
        if (left->at[lane])
            tails[lane] = kz_lower(kz_even_far_bound(entry),
                                   kz_fixed_weight(entry, &movers->pass->population.shape,
                                                   KZ_FAR_PART, from->row, from->col + lane));
    kz_chances chances;
    KZ_EACH_LANE (lane) {
        kz_set_odds(&chances, lane, tails[lane], hops[lane]);
        tails[lane] = hops[lane] > 0 ? tails[lane] / (tails[lane] + hops[lane]) : 1;
    }
    kz_lanes32 queued = kz_take_by_lane(
        movers, from->cell, kz_move_key(KZ_MOVE_SHARE, movers->part, KZ_WHO_JUMPS), left, &chances);
    const uint32_t levels[KZ_LANES] = {0};
    if (!kz_queue_movers(movers->pass, levels, &queued))
        return 0;
    uint64_t lost = kz_fly_attracted_lanes(movers, from->row, from->col, tails, &queued);
    KZ_EACH_LANE (lane)
        left->at[lane] += queued.at[lane];
    return lost;
}

/* Gives the chance of each hop for a mover that no earlier one took, and the group's weight. */
KZ_RULE void kz_weigh_hops(const kz_movers *movers, const kz_sources *from,
                           const kz_hop_group *group, const uint32_t drawing[KZ_LANES],
                           kz_chances chances[KZ_GROUP_HOPS], double weights[KZ_LANES]) {
    float sums[KZ_LANES] = {0};
    KZ_NO_UNROLL
    for (int hop = group->size - 1; hop >= 0; hop--) {
        float values[KZ_LANES];
        kz_load_land(kz_entry_of(movers)->attraction.map, &movers->pass->population.shape,
                     from->row + group->hops[hop].down, from->col + group->hops[hop].across,
                     drawing, values);
        KZ_EACH_LANE (lane) {
            float value = values[lane] > 0.0F ? values[lane] : 0.0F;
            float later = sums[lane];
            sums[lane] = kz_add_attraction(later, value);
            float sum = sums[lane] > 0.0F ? sums[lane] : 1.0F;
            float yes = kz_add_attraction(0.0F, value) / sum;
            float no = later / sum;
            chances[hop].yes[lane] = yes;
            chances[hop].no[lane] = yes > 0.0F ? no : 1.0F;
        }
    }
    KZ_EACH_LANE (lane)
        weights[lane] = kz_weigh_group(group, sums[lane]);
}

/* Shares `left` among a level's groups and their hops. */
KZ_RULE uint64_t kz_share_level(const kz_movers *movers, const kz_sources *from, int level,
                                const double level_weights[KZ_LANES], kz_lanes32 left,
                                kz_lanes32 *staying) {
    const kz_move_part *part = kz_part_of(movers);
    double later[KZ_LANES];
    KZ_EACH_LANE (lane)
        later[lane] = level_weights[lane];
    uint64_t lost = 0;
    for (int index = kz_groups_before(level);
         index < kz_level_end(part, level) && kz_any_in_row(left.at); index++) {
        const kz_hop_group *group = part->groups + index;
        if (kz_row_is_interrupted(movers->pass, from, index))
            break;
        kz_chances of_hops[KZ_GROUP_HOPS];
        double weights[KZ_LANES];
        kz_weigh_hops(movers, from, group, left.at, of_hops, weights);
        kz_lanes32 grouped = left;
        if (index + 1 < kz_level_end(part, level)) {
            kz_chances of_group;
            KZ_EACH_LANE (lane) {
                later[lane] = later[lane] > weights[lane] ? later[lane] - weights[lane] : 0;
                kz_set_odds(&of_group, lane, weights[lane], later[lane]);
            }
            grouped =
                kz_take_by_lane(movers, from->cell, kz_draw_of_hop(movers->part, index, 0, false),
                                &left, &of_group);
        } else {
            KZ_EACH_LANE (lane) {
                grouped.at[lane] = weights[lane] > 0 ? left.at[lane] : 0;
                left.at[lane] -= grouped.at[lane];
            }
        }
        KZ_NO_UNROLL
        for (int hop = 0; hop < group->size && kz_any_in_row(grouped.at); hop++) {
            kz_lanes32 going = grouped;
            if (hop + 1 < group->size)
                going = kz_take_by_lane(movers, from->cell,
                                        kz_draw_of_hop(movers->part, index, hop + 1, false),
                                        &grouped, of_hops + hop);
            lost += kz_send_on_hop(movers, from, index, hop, group->hops[hop], going, staying);
        }
    }
    KZ_EACH_LANE (lane)
        staying->at[lane] += left.at[lane];
    return lost;
}

/* Movers stay where nothing attracts them. */
KZ_RULE uint64_t kz_move_attracted(const kz_movers *movers, const kz_sources *from,
                                   kz_lanes32 left) {
    const kz_move_part *part = kz_part_of(movers);
    if (!(kz_entry_of(movers)->attraction.number > 0)) {
        kz_stay_home_lanes(movers->pass, from->cell, left.at);
        return 0;
    }
    int levels = 0;
    while (kz_groups_before(levels) < part->group_count)
        levels++;
    double weights[KZ_HOP_LEVELS][KZ_LANES];
    kz_chances chances[KZ_HOP_LEVELS];
    double later[KZ_LANES] = {0};
    for (int level = levels - 1; level >= 0; level--) {
        kz_weigh_lanes(movers, from->row, from->col, level, weights[level]);
        KZ_EACH_LANE (lane) {
            kz_set_odds(chances + level, lane, weights[level][lane], later[lane]);
            later[lane] += weights[level][lane];
        }
    }
    uint64_t lost = kz_move_by_tail(movers, from, later, &left);
    kz_lanes32 staying = {{0}};
    for (int level = 0; level < levels && kz_any_in_row(left.at); level++) {
        kz_lanes32 many = kz_take_by_lane(movers, from->cell,
                                          kz_move_key(KZ_MOVE_LEVEL, movers->part, (uint32_t)level),
                                          &left, chances + level);
        const float least = part->groups[kz_groups_before(level)].from;
        kz_lanes32 few;
        KZ_EACH_LANE (lane) {
            few.at[lane] = (float)many.at[lane] < least ? many.at[lane] : 0;
            many.at[lane] -= few.at[lane];
        }
        lost += kz_share_level(movers, from, level, weights[level], many, &staying);
        if (kz_any_in_row(few.at))
            lost +=
                kz_hop_attracted_lanes(movers, from->row, from->col, level, weights[level], &few);
    }
    KZ_EACH_LANE (lane)
        staying.at[lane] += left.at[lane];
    kz_stay_home_lanes(movers->pass, from->cell, staying.at);
    return lost;
}
