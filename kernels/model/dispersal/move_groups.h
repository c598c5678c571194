/* A cell's movers as one multinomial draw: conditional binomials for the hops that expect many, and
 * then the others one by one. Each function says how many were lost. */
#pragma once

#include "kernels/model/dispersal/move_singly.h"

/* KZ_LANES cells whose movers have taken one part. */
typedef struct {
    int row, col;
    size_t cell;
    uint32_t barrier[KZ_LANES]; /* all ones where one may be within reach */
    bool any_barrier;
} kz_sources;

KZ_RULE void kz_stay_home_lanes(const kz_move_pass *pass, size_t cell,
                                const uint32_t counts[KZ_LANES]) {
    KZ_EACH_LANE_WITH (lane, counts)
        kz_stay_home(pass, cell + lane, counts[lane]);
}

/* Sends `going` on a hop of a group, and adds those whom a barrier stops to `staying`. */
KZ_RULE uint64_t kz_send_on_hop(const kz_movers *movers, const kz_sources *from, int group,
                                int index, kz_hop hop, kz_lanes32 going, kz_lanes32 *staying) {
    kz_lanes32 blocked;
    KZ_EACH_LANE (lane)
        blocked.at[lane] = going.at[lane] & from->barrier[lane];
    if (movers->kind != KZ_PLAIN_MOVE && from->any_barrier && kz_any_in_row(blocked.at)) {
        kz_chances through;
        kz_load_path_chances(kz_entry_of(movers)->permeability, &movers->pass->population.shape,
                             from->row, from->col, hop, blocked.at, &through);
        kz_take_by_lane(movers, from->cell, kz_draw_of_hop(movers->part, group, index, true),
                        &blocked, &through);
        KZ_EACH_LANE (lane) {
            going.at[lane] -= blocked.at[lane];
            staying->at[lane] += blocked.at[lane];
        }
    }
    return kz_arrive_lanes(movers->pass, movers->arrivals, from->row + hop.down,
                           from->col + hop.across, going.at);
}

/* Shares a group's movers evenly among its hops. */
KZ_RULE uint64_t kz_send_to_group(const kz_movers *movers, const kz_sources *from, int index,
                                  const kz_hop_group *group, kz_lanes32 many, kz_lanes32 *staying) {
    const int size = group->size;
    uint32_t few[KZ_LANES];
    KZ_EACH_LANE (lane) {
        few[lane] = many.at[lane] <= KZ_MOST_SHARED_BY_BITS ? many.at[lane] : 0;
        many.at[lane] -= few[lane];
    }
    if (size > 1)
        kz_share_by_bits(movers, from->cell,
                         kz_move_key(KZ_MOVE_BITS, movers->part, (uint32_t)index), size, few);
    const bool any_many = kz_any_in_row(many.at);
    if (!any_many && movers->pass->move.reach <= KZ_MOST_MARGIN &&
        (movers->kind == KZ_PLAIN_MOVE || !from->any_barrier)) {
        kz_arrive_by_bytes(movers->arrivals, from->row, from->col, group, few);
        return 0;
    }
    uint64_t lost = 0;
    KZ_NO_UNROLL
    for (int hop = 0; hop < size; hop++) {
        kz_lanes32 going = {{0}};
        if (any_many) {
            float yes = 1.0F / (float)(size - hop);
            kz_chance even = {yes, 1.0F - yes};
            going =
                kz_take_movers(movers, from->cell,
                               kz_draw_of_hop(movers->part, index, hop + 1, false), &many, even);
        }
        KZ_EACH_LANE (lane)
            going.at[lane] += few[lane] >> 8 * hop & UINT8_MAX;
        lost += kz_send_on_hop(movers, from, index, hop, group->hops[hop], going, staying);
    }
    return lost;
}

KZ_RULE bool kz_row_is_interrupted(const kz_move_pass *pass, const kz_sources *from, int group) {
    return group % KZ_POLL_INTERVAL == KZ_POLL_INTERVAL - 1 &&
           kz_true_in_row(kz_is_interrupted(&pass->population, (uint32_t)group, from->row));
}

/* Sends movers to the groups that are worth a draw. Those who are `left` have still to hop, by the
 * alias tables of their `levels`. */
KZ_RULE uint64_t kz_hop_by_groups(const kz_movers *movers, const kz_sources *from, kz_lanes32 *left,
                                  uint32_t levels[KZ_LANES], kz_lanes32 *staying) {
    const kz_move_part *part = kz_part_of(movers);
    KZ_EACH_LANE (lane)
        levels[lane] = part->takes_every_group ? KZ_HOP_LEVELS - 1 : 0;
    for (int level = 0; !part->takes_every_group && kz_groups_before(level) < part->group_count;
         level++) {
        const float least = part->groups[kz_groups_before(level)].from;
        KZ_EACH_LANE (lane)
            levels[lane] += (float)left->at[lane] >= least;
    }
    uint64_t lost = 0;
    for (int index = 0; index < part->group_count; index++) {
        const kz_hop_group *group = part->groups + index;
        const uint32_t level = group->level;
        kz_lanes32 drawing;
        KZ_EACH_LANE (lane)
            drawing.at[lane] = levels[lane] >= level ? left->at[lane] : 0;
        if (!kz_any_in_row(drawing.at))
            break;
        if (kz_row_is_interrupted(movers->pass, from, index)) {
            KZ_EACH_LANE (lane)
                left->at[lane] = 0;
            break;
        }
        kz_lanes32 going =
            kz_take_movers(movers, from->cell, kz_draw_of_hop(movers->part, index, 0, false),
                           &drawing, group->chance);
        KZ_EACH_LANE (lane)
            left->at[lane] -= going.at[lane];
        lost += kz_send_to_group(movers, from, index, group, going, staying);
    }
    return lost;
}

/* Queues `counts` to go one by one, unless they are too many. Says whether the row has any. */
KZ_RULE bool kz_queue_movers(const kz_move_pass *pass, const uint32_t levels[KZ_LANES],
                             kz_lanes32 *counts) {
    uint32_t all = 0;
    KZ_EACH_LANE (lane)
        all |= counts->at[lane];
    if (KZ_UNLIKELY(all >= KZ_JUMP_BATCH))
        KZ_EACH_LANE (lane)
            if (!kz_check_jump_limits(&pass->population, counts->at[lane]))
                counts->at[lane] = 0;
    KZ_EACH_LANE (lane)
        counts->at[lane] = kz_queued(counts->at[lane], levels[lane]);
    return kz_true_in_row(all != 0);
}

KZ_RULE uint64_t kz_move_unattracted(const kz_movers *movers, const kz_sources *from,
                                     kz_lanes32 left) {
    const kz_move_pass *pass = movers->pass;
    const bool barrier = movers->kind != KZ_PLAIN_MOVE && from->any_barrier;
    uint32_t levels[KZ_LANES];
    KZ_EACH_LANE (lane)
        levels[lane] = KZ_BEYOND_STENCIL;
    kz_lanes32 flying =
        kz_take_movers(movers, from->cell, kz_move_key(KZ_MOVE_SHARE, movers->part, KZ_WHO_JUMPS),
                       &left, kz_part_of(movers)->jumping);
    uint64_t lost = 0;
    if (kz_queue_movers(pass, levels, &flying))
        lost += kz_fly_lanes(movers, from->row, from->col, &flying);
    kz_lanes32 staying = {{0}};
    lost += kz_hop_by_groups(movers, from, &left, levels, &staying);
    if (barrier)
        kz_stay_home_lanes(pass, from->cell, staying.at);
    KZ_EACH_LANE (lane) {
        flying.at[lane] = barrier ? left.at[lane] & from->barrier[lane] : 0;
        left.at[lane] = kz_queued(left.at[lane] - flying.at[lane], levels[lane]);
    }
    if (kz_any_in_row(left.at))
        lost += kz_hop_lanes(movers, from->row, from->col, &left);
    if (barrier && kz_queue_movers(pass, levels, &flying))
        lost += kz_fly_lanes(movers, from->row, from->col, &flying);
    return lost;
}
