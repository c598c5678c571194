/* The rule of the move pass. A cell's movers are one multinomial draw: conditional binomials for
 * the hops that expect many, and then the others one by one. Each function says how many were lost.
 */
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
    for (int level = 0; !part->takes_every_group && (1 << level) / 2 < part->group_count; level++) {
        const float least = part->groups[(1 << level) / 2].from;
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

/* As in kz_source_odds, but not scaled. */
typedef struct {
    double groups[KZ_LANES], others[KZ_LANES];
    uint32_t levels[KZ_LANES];
} kz_source_weights;

KZ_RULE void kz_load_attraction(const kz_movers *movers, const kz_sources *from, kz_hop hop,
                                const uint32_t drawing[KZ_LANES], float values[KZ_LANES]) {
    kz_load_land(kz_entry_of(movers)->attraction.map, &movers->pass->population.shape,
                 from->row + hop.down, from->col + hop.across, drawing, values);
    KZ_EACH_LANE (lane)
        values[lane] = ((values[lane] > 0.0F) & (drawing[lane] > 0)) ? values[lane] : 0.0F;
}

/* A bound that is c times the mean attraction so far makes c times as many tries by rejection. So
 * such a cell takes the groups of c times its movers. */
KZ_RULE void kz_weigh_hops(const kz_movers *movers, const kz_sources *from,
                           const kz_lanes32 *counts, kz_source_weights *weights) {
    const kz_move_part *part = kz_part_of(movers);
    float bounds[KZ_LANES];
    uint32_t drawing[KZ_LANES];
    KZ_EACH_LANE (lane) {
        bounds[lane] = kz_attraction_bound(movers, from->row, from->col + lane);
        drawing[lane] = bounds[lane] > 0.0F ? counts->at[lane] : 0;
        weights->groups[lane] = weights->others[lane] = 0;
        weights->levels[lane] = 0;
    }
    double summed = 0;
    for (int index = 0; index < part->group_count; index++) {
        const kz_hop_group group = part->groups[index];
        if ((index & (index - 1)) == 0) {
            KZ_EACH_LANE (lane)
                drawing[lane] =
                    drawing[lane] * summed * bounds[lane] >= group.from * weights->groups[lane]
                        ? drawing[lane]
                        : 0;
            if (!kz_any_in_row(drawing))
                break;
        }
        for (int hop = 0; hop < group.size; hop++) {
            float values[KZ_LANES];
            kz_load_attraction(movers, from, part->groups[index].hops[hop], drawing, values);
            KZ_EACH_LANE (lane)
                weights->groups[lane] =
                    fma(group.share, (double)values[lane], weights->groups[lane]);
        }
        summed += group.size * group.share;
        KZ_EACH_LANE (lane) {
            weights->others[lane] =
                drawing[lane] ? group.later * bounds[lane] : weights->others[lane];
            weights->levels[lane] = drawing[lane] ? group.level : weights->levels[lane];
        }
    }
}

KZ_RULE void kz_set_odds(kz_chances *chances, int lane, double yes, double no) {
    double per_weight = 1 / (yes + no + 0x1p-1000);
    chances->yes[lane] = (float)(yes * per_weight);
    chances->no[lane] = yes > 0 ? (float)(no * per_weight) : 1.0F;
}

/* Sends those who do not choose the groups, and leaves the others. */
KZ_RULE uint64_t kz_move_by_rejection(const kz_movers *movers, const kz_sources *from,
                                      const kz_source_weights *weights, kz_lanes32 *left) {
    const kz_jump_kernel *entry = kz_entry_of(movers);
    double tails[KZ_LANES] = {0};
    if (kz_even_far_bound(entry) > 0)
        KZ_EACH_LANE_WITH (lane, left->at)
            tails[lane] = kz_lower(kz_even_far_bound(entry),
                                   kz_fixed_weight(entry, &movers->pass->population.shape,
                                                   KZ_FAR_PART, from->row, from->col + (int)lane));
    kz_source_odds odds[KZ_LANES];
    kz_chances singly;
    KZ_EACH_LANE (lane) {
        double per_weight =
            1 / (weights->groups[lane] + weights->others[lane] + tails[lane] + 0x1p-1000);
        odds[lane].groups = (float)(weights->groups[lane] * per_weight);
        odds[lane].others = (float)(weights->others[lane] * per_weight);
        odds[lane].tail = (float)(tails[lane] * per_weight);
        singly.yes[lane] = odds[lane].others + odds[lane].tail;
        singly.no[lane] = odds[lane].groups;
    }
    kz_lanes32 queued = kz_take_by_lane(
        movers, from->cell, kz_move_key(KZ_MOVE_SHARE, movers->part, KZ_WHO_JUMPS), left, &singly);
    if (!kz_queue_movers(movers->pass, weights->levels, &queued))
        return 0;
    uint64_t lost = kz_fly_attracted_lanes(movers, from->row, from->col, odds, &queued);
    KZ_EACH_LANE (lane)
        left->at[lane] += kz_queued_count(queued.at[lane]);
    return lost;
}

/* Movers stay where nothing attracts them. */
KZ_RULE uint64_t kz_move_attracted(const kz_movers *movers, const kz_sources *from,
                                   kz_lanes32 left) {
    const kz_move_pass *pass = movers->pass;
    const kz_move_part *part = kz_part_of(movers);
    if (!(kz_entry_of(movers)->attraction.number > 0)) {
        kz_stay_home_lanes(pass, from->cell, left.at);
        return 0;
    }
    kz_source_weights weights;
    kz_weigh_hops(movers, from, &left, &weights);
    uint64_t lost = kz_move_by_rejection(movers, from, &weights, &left);
    kz_lanes32 staying = {{0}};
    for (int index = 0; index < part->group_count; index++) {
        const kz_hop_group *group = part->groups + index;
        const double share = group->share;
        const uint32_t level = group->level;
        kz_lanes32 drawing;
        KZ_EACH_LANE (lane)
            drawing.at[lane] = weights.levels[lane] >= level ? left.at[lane] : 0;
        if (!kz_any_in_row(drawing.at) || kz_row_is_interrupted(pass, from, index))
            break;
        KZ_NO_UNROLL
        for (int hop = 0; hop < group->size; hop++) {
            float values[KZ_LANES];
            kz_load_attraction(movers, from, group->hops[hop], drawing.at, values);
            kz_chances chances;
            KZ_EACH_LANE (lane) {
                double weight = share * values[lane];
                double later = weights.groups[lane] - weight;
                weights.groups[lane] = later > 0 ? later : 0;
                kz_set_odds(&chances, lane, weight, weights.groups[lane]);
            }
            kz_lanes32 going =
                kz_take_by_lane(movers, from->cell, kz_draw_of_hop(movers->part, index, hop, false),
                                &drawing, &chances);
            KZ_EACH_LANE (lane)
                left.at[lane] -= going.at[lane];
            lost += kz_send_on_hop(movers, from, index, hop, group->hops[hop], going, &staying);
        }
    }
    KZ_EACH_LANE (lane)
        staying.at[lane] += left.at[lane];
    kz_stay_home_lanes(pass, from->cell, staying.at);
    return lost;
}

KZ_RULE uint64_t kz_move_by_part(const kz_movers *movers, int row, int col, kz_lanes32 counts) {
    kz_sources from = {row, col, kz_cell(&movers->pass->population.shape, row, col), {0}, false};
    if (kz_has_slot(movers)) {
        const kz_shape *shape = &movers->pass->population.shape;
        KZ_EACH_LANE (lane)
            from.barrier[lane] =
                -(uint32_t)(counts.at[lane] > 0 &&
                            kz_is_near_barrier(kz_entry_of(movers), shape,
                                               kz_part_of(movers)->reach, row, col + lane));
        from.any_barrier = kz_any_in_row(from.barrier);
        if (movers->kind == KZ_ANY_MOVE && kz_is_attracted(kz_entry_of(movers)))
            return kz_move_attracted(movers, &from, counts);
    }
    return kz_move_unattracted(movers, &from, counts);
}

/* `around` has an element for each part. Lanes past the end of the row touch no memory. */
KZ_RULE uint64_t kz_move_lanes(const kz_move_pass *pass, kz_move_kind kind, kz_arrivals arrivals,
                               const kz_surroundings *around, int row, int col) {
    const kz_move *move = &pass->move;
    kz_plane plane = pass->population.stages[move->stage].counts;
    size_t cell = kz_cell(&pass->population.shape, row, col);
    kz_lanes32 counts = {{0}};
    uint32_t outside[KZ_LANES] = {0};
    if (col < pass->population.shape.pitch)
        kz_load_living(plane, cell, counts.at, outside);
    if (!kz_any_in_row(counts.at))
        return 0;
    kz_movers movers = {pass, kind, arrivals, 0, around};
    kz_lanes32 leaving = kz_take_movers(&movers, cell, kz_move_key(KZ_MOVE_SHARE, 0, KZ_WHO_LEAVES),
                                        &counts, move->leaving);
    if (kz_any(leaving.at))
        kz_store_living(plane, cell, counts.at, outside);
    kz_rejoin_row();
    uint64_t lost = 0;
    for (int part = 0; part < (kind == KZ_PLAIN_MOVE ? 1 : move->part_count); part++) {
        kz_lanes32 taking = leaving;
        if (kind != KZ_PLAIN_MOVE)
            taking =
                kz_take_movers(&movers, cell, kz_move_key(KZ_MOVE_SHARE, part, KZ_WHO_TAKES_PART),
                               &leaving, move->parts[part].chance);
        movers.part = part;
        movers.around = around + part;
        if (kz_any_in_row(taking.at))
            lost += kz_move_by_part(&movers, row, col, taking);
    }
    return lost;
}
