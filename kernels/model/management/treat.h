/* What a treatment does to the cells that it reaches. */
#pragma once

#include "kernels/model/management/allocate.h"
#include "kernels/model/management/cover.h"
#include "kernels/model/management/protect.h"
#include "kernels/model/management/scale.h"
#include "kernels/model/population/deaths.h"

typedef struct {
    kz_field kill, remove_hosts;
    uint32_t stages;          /* that it kills; a bit for each */
    uint32_t protected_until; /* the last update that it protects in; 0 for none */
    kz_plane protection;      /* that update, for each cell */
    kz_protected_parts parts;
    int part; /* which is its own, if it protects hosts one by one; else -1 */
    int released_stage;
    kz_scaled_cells scaled;
    uint32_t scaled_until;
    double price, hectares;   /* of a weight of 1; or the price of a unit of the cover's costs */
    double *treated_hectares; /* of the step */
} kz_treatment_effect;

enum { KZ_SUM_TREATED, KZ_SUM_REMOVED, KZ_SUM_HOSTS_REMOVED, KZ_SUM_COST = KZ_SUM_REMOVED };

/* Takes members of a stage from the chosen lanes. */
KZ_RULE void kz_take_from_stage(const kz_population_state *population, int stage, kz_action action,
                                size_t cell, const uint32_t chosen[KZ_LANES],
                                const kz_chances *chances, uint32_t taken[KZ_LANES]) {
    kz_plane plane = population->stages[stage].counts;
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(plane, cell, counts, outside);
    KZ_EACH_LANE (lane)
        taken[lane] = chosen[lane] ? counts[lane] : 0;
    if (!kz_any(taken))
        return;
    kz_binomials(&population->random, cell, kz_purpose_of_action(action, stage), taken, chances,
                 taken);
    KZ_EACH_LANE (lane)
        counts[lane] -= taken[lane];
    kz_store_living(plane, cell, counts, outside);
}

/* Only under competition for sites is an individual tied to one host of its own. */
KZ_RULE void kz_remove_hosts(const kz_population_state *population, size_t cell,
                             const uint32_t chosen[KZ_LANES], const kz_chances *chances,
                             kz_partial_sums *partial) {
    uint32_t hosts[KZ_LANES];
    uint32_t taken[KZ_LANES];
    KZ_EACH_LANE (lane) {
        hosts[lane] = 0;
        if (chosen[lane])
            hosts[lane] = population->competition == KZ_FOR_SITES
                              ? kz_room_at(population, cell + lane)
                              : kz_hosts_at(&population->habitat, cell + lane);
    }
    kz_binomials(&population->random, cell, kz_purpose_of_action(KZ_ACTION_REMOVE, KZ_STAGE_SLOTS),
                 hosts, chances, hosts);
    for (int stage = 0; stage < population->stage_count; stage++) {
        if (!population->stages[stage].holds_host)
            continue;
        kz_take_from_stage(population, stage, KZ_ACTION_REMOVE, cell, chosen, chances, taken);
        partial->sums[KZ_SUM_REMOVED] += kz_sum_of_lanes(taken);
        if (population->competition == KZ_FOR_SITES)
            KZ_EACH_LANE (lane)
                hosts[lane] += taken[lane];
    }
    partial->sums[KZ_SUM_HOSTS_REMOVED] += kz_sum_of_lanes(hosts);
    uint32_t outside[KZ_LANES];
    kz_load_living(population->habitat.hosts_killed, cell, taken, outside);
    KZ_EACH_LANE (lane)
        taken[lane] += hosts[lane];
    kz_store_living(population->habitat.hosts_killed, cell, taken, outside);
}

/* Sets the plane to at least `value` in the chosen lanes, or to 0 if that is 0. */
KZ_RULE void kz_mark_chosen(kz_plane plane, size_t cell, const uint32_t chosen[KZ_LANES],
                            uint32_t value) {
    const uint32_t inside[KZ_LANES] = {0};
    uint32_t marks[KZ_LANES];
    kz_load_counts(plane, cell, marks);
    KZ_EACH_LANE (lane)
        marks[lane] =
            (chosen[lane] > 0) & ((value == 0) | (value > marks[lane])) ? value : marks[lane];
    kz_store_living(plane, cell, marks, inside);
}

/* Gives the weights of the lanes that the treatment reaches, and takes them off its backlog. */
KZ_RULE bool kz_take_chosen(const kz_population_state *population, const kz_cover *cover,
                            const kz_queue *queue, kz_plane backlog, int row, int col,
                            uint32_t chosen[KZ_LANES], kz_partial_sums *partial) {
    size_t cell = kz_cell(&population->shape, row, col);
    if (queue->ranks.cells) {
        if (!kz_load_chosen(queue, cell, chosen))
            return false;
        uint32_t weights[KZ_LANES];
        kz_load_cover_weights(cover, cell, weights);
        KZ_EACH_LANE (lane)
            chosen[lane] = chosen[lane] ? weights[lane] : 0;
    } else {
        kz_load_cover(population, cover, row, col, chosen);
        if (!kz_any(chosen))
            return false;
    }
    partial->sums[KZ_SUM_TREATED] += kz_sum_of_lanes(chosen);
    if (backlog.cells)
        kz_mark_chosen(backlog, cell, chosen, 0);
    return true;
}

KZ_RULE void kz_sum_costs(const kz_cover *cover, size_t cell, const uint32_t chosen[KZ_LANES],
                          kz_partial_sums *partial) {
    if (!cover->costs)
        return;
    uint64_t costs[KZ_LANES];
    kz_load_cell_costs(cover, cell, costs);
    KZ_EACH_LANE (lane)
        partial->sums[KZ_SUM_COST] += chosen[lane] ? costs[lane] : 0;
}

KZ_LARGE_RULE void kz_kill_and_remove(const kz_population_state *population,
                                      const kz_treatment_effect *effect, size_t cell,
                                      const uint32_t chosen[KZ_LANES], const kz_chances *covered,
                                      kz_partial_sums *partial) {
    kz_chances chances;
    kz_load_chances(effect->kill, cell, &chances);
    kz_both_chances(covered, &chances, &chances);
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t killed[KZ_LANES];
        if (!(effect->stages >> stage & 1))
            continue;
        kz_take_from_stage(population, stage, KZ_ACTION_KILL, cell, chosen, &chances, killed);
        partial->sums[KZ_SUM_REMOVED] += kz_sum_of_lanes(killed);
    }
    if (effect->remove_hosts.number > 0.0F) {
        kz_load_chances(effect->remove_hosts, cell, &chances);
        kz_both_chances(covered, &chances, &chances);
        kz_remove_hosts(population, cell, chosen, &chances, partial);
    }
}

/* It protects a cell as a whole or not at all, which is right where it covers all of it, or where a
 * cell has one host. */
KZ_RULE void kz_treat(const kz_population_state *population, const kz_cover *cover,
                      const kz_treatment_effect *effect, size_t cell, uint32_t chosen[KZ_LANES],
                      kz_partial_sums *partial) {
    kz_chances covered;
    kz_load_chances(cover->where, cell, &covered);
    kz_kill_and_remove(population, effect, cell, chosen, &covered, partial);
    if (effect->protected_until > 0) {
        kz_all_or_none(&population->random, cell, kz_purpose_of_action(KZ_ACTION_PROTECT, 0),
                       &covered, chosen);
        kz_mark_chosen(effect->protection, cell, chosen, effect->protected_until);
    }
}

/* Of the occupants that the treatment has left alive, those on covered hosts. */
KZ_RULE void kz_count_covered_survivors(const kz_population_state *population,
                                        const kz_treatment_effect *effect, size_t cell,
                                        const uint32_t chosen[KZ_LANES], const kz_chances *covered,
                                        uint32_t occupied[KZ_LANES]) {
    kz_chances killed;
    kz_chances removed;
    kz_load_chances(effect->kill, cell, &killed);
    kz_load_chances(effect->remove_hosts, cell, &removed);
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_chances chances;
        if (!population->stages[stage].holds_host)
            continue;
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        KZ_EACH_LANE (lane) {
            float spared = covered->yes[lane] * removed.no[lane] *
                           (effect->stages >> stage & 1 ? killed.no[lane] : 1.0F);
            chances.yes[lane] = spared > 0.0F ? spared / (spared + covered->no[lane]) : 0.0F;
            chances.no[lane] = 1.0F - chances.yes[lane];
            counts[lane] = chosen[lane] ? counts[lane] : 0;
        }
        kz_binomials(&population->random, cell, kz_purpose_of_action(KZ_ACTION_PROTECT, stage),
                     counts, &chances, counts);
        KZ_EACH_LANE (lane)
            occupied[lane] += counts[lane];
    }
}

/* The same for a treatment that protects the covered hosts of a cell, and leaves the others. */
KZ_LARGE_RULE void kz_treat_in_part(const kz_population_state *population, const kz_cover *cover,
                                    const kz_treatment_effect *effect, size_t cell,
                                    uint32_t chosen[KZ_LANES], kz_partial_sums *partial) {
    bool by_host = kz_needs_room(population, 0);
    uint32_t uncovered[KZ_LANES] = {0};
    kz_host_counts own = {{0}, {0}};
    kz_host_fates fates;
    kz_chances covered;
    kz_load_chances(cover->where, cell, &covered);
    if (by_host) {
        kz_load_occupancy(population, cell, &fates.among);
        KZ_EACH_LANE (lane)
            uncovered[lane] = chosen[lane] ? fates.among.vacant[lane] : 0;
        kz_binomials(&population->random, cell,
                     kz_purpose_of_action(KZ_ACTION_PROTECT, KZ_STAGE_SLOTS), uncovered, &covered,
                     own.vacant);
        KZ_EACH_LANE (lane)
            uncovered[lane] = fates.among.vacant[lane] - own.vacant[lane];
    }
    kz_kill_and_remove(population, effect, cell, chosen, &covered, partial);
    if (by_host) {
        kz_host_counts now;
        kz_load_occupancy(population, cell, &now);
        kz_store_part(population, effect->parts, effect->parts.count, cell, &now);
        kz_count_covered_survivors(population, effect, cell, chosen, &covered, own.occupied);
        KZ_EACH_LANE (lane)
            own.vacant[lane] = now.vacant[lane] - kz_least(now.vacant[lane], uncovered[lane]);
        kz_cover_hosts(population, effect->parts, effect->part, effect->protected_until, cell, &now,
                       &fates, &own);
    }
    size_t cells = kz_padded_cells(&population->shape);
    uint32_t *maps = kz_part_map_of(population, effect->parts, effect->part, KZ_PART_FREE) + cell;
    KZ_EACH_LANE_WITH (lane, chosen) {
        /* A cell that is all covered is protected as a whole, so its hosts need no following. */
        maps[KZ_PART_UNTIL * cells + lane] = covered.no[lane] > 0.0F ? effect->protected_until : 0;
        maps[KZ_PART_FREE * cells + lane] =
            by_host ? own.vacant[lane] : kz_bits_of_float(fminf(covered.yes[lane], 1.0F));
        maps[KZ_PART_OCCUPIED * cells + lane] = own.occupied[lane];
    }
    KZ_EACH_LANE (lane)
        chosen[lane] = covered.no[lane] > 0.0F ? 0 : chosen[lane];
    kz_mark_chosen(effect->protection, cell, chosen, effect->protected_until);
}

KZ_RULE void kz_pay_for_treatment(const kz_cover *cover, const kz_treatment_effect *effect,
                                  const kz_allocation *allocation,
                                  const kz_remaining_budget *remaining) {
    kz_spend(remaining,
             (double)(cover->costs ? allocation->cost : allocation->treated) * effect->price);
    *effect->treated_hectares += (double)allocation->treated * effect->hectares;
}
