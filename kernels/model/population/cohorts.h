/* A stage with a duration. Its map of counts holds all ages together, so other rules add to it and
 * take from it at random, and the ages are worked out here.
 *
 * Cohorts wait in a queue made of two stacks. A draw for each cohort in each step would be slow, so
 * only each stack's total is kept up to date. Within a stack, an entry records its cohort's size
 * and that of the `others` who have had the same risks since: the older ones in the younger stack,
 * and the younger ones in the older stack. Its survivors are then a hypergeometric draw from the
 * total, which each cohort needs twice: when the stacks are merged, and when it leaves. */
#pragma once

#include "kernels/model/population/life_cycle.h"

/* The newest cohort is open to entrants until it has made the progress of one slot. */
typedef enum { KZ_READY, KZ_OLDER, KZ_YOUNGER, KZ_NEWEST, KZ_AGE_GROUPS } kz_age_group;

enum { KZ_MOST_COHORTS = 64 };

/* The duration on a cell's clock, and in the clock's high half, with which cohorts are stamped. */
#define KZ_CLOCK_DURATION 0x1p30F
enum { KZ_STAMP_DURATION = 1 << 14 };

typedef struct {
    int stage;
    uint32_t slots;
    /* Maps, one after another. In the type of the stage's counts: each age group, each slot's size
     * and each slot's others. */
    void *counts;
    uint32_t *clocks;  /* the clock; then the first slot and the two stacks' lengths, a byte each */
    uint16_t *stamps;  /* of the newest cohort, and then of each slot */
    kz_field progress; /* on the clock */
    uint32_t occasion; /* how often they have been reconciled in the step */
} kz_cohorts;

typedef struct {
    const kz_population_state *population;
    const kz_cohorts *cohorts;
    size_t cell, map_cells;
    kz_plane counts;
    kz_lanes32 groups[KZ_AGE_GROUPS];
    uint32_t first[KZ_LANES], older[KZ_LANES], younger[KZ_LANES]; /* a slot, and entries */
    uint32_t clock[KZ_LANES], stamp[KZ_LANES]; /* the second is the newest cohort's */
} kz_queues;

typedef enum { KZ_SHARE_LOSS, KZ_SURVIVE_BY_AGE, KZ_MERGE_STACKS, KZ_LEAVE_STACK } kz_cohort_draw;

/* A hypergeometric draw takes a few keys from its own on. */
KZ_RULE kz_random kz_cohort_random(const kz_queues *queues, kz_cohort_draw draw, uint32_t index) {
    kz_random random =
        kz_random_of_draw(&queues->population->random, (uint32_t)draw << 30 | index << 8);
    random.unfinished = NULL;
    return random;
}

KZ_RARE uint32_t kz_survivors_of_many(kz_random random, size_t cell, uint32_t purpose,
                                      uint32_t ours, uint32_t others, uint32_t alive) {
    kz_stream stream = kz_stream_of(&random, cell, purpose);
    return kz_hypergeometric(&stream, ours, others, alive);
}

/* How many of `ours` are among the `alive` that are left of them and `others`. */
KZ_LARGE_RULE kz_lanes32 kz_draw_survivors(const kz_queues *queues, kz_cohort_draw draw,
                                           uint32_t index, kz_lanes32 ours, kz_lanes32 others,
                                           kz_lanes32 alive) {
    kz_random random = kz_cohort_random(queues, draw, index);
    uint32_t purpose = kz_purpose(KZ_DRAW_COHORT, queues->cohorts->stage);
    uint32_t huge[KZ_LANES];
    kz_lanes32 survivors = {{0}};
    KZ_EACH_LANE (lane)
        huge[lane] = (ours.at[lane] | others.at[lane]) >= KZ_MOST_IN_GROUP;
    if (KZ_UNLIKELY(kz_any(huge)))
        KZ_EACH_LANE_WITH (lane, huge) {
            survivors.at[lane] =
                kz_survivors_of_many(random, queues->cell + lane, purpose, ours.at[lane],
                                     others.at[lane], alive.at[lane]);
            ours.at[lane] = others.at[lane] = alive.at[lane] = 0;
        }
    kz_hypergeometrics(&random, queues->cell, purpose, 0, ours.at, others.at, alive.at, ours.at);
    KZ_EACH_LANE (lane)
        survivors.at[lane] += ours.at[lane];
    return survivors;
}

/* An empty queue starts at the step's own slot, so that neighbours use the same maps. */
KZ_RULE void kz_load_queue_state(kz_queues *queues) {
    const kz_cohorts *cohorts = queues->cohorts;
    uint32_t words[KZ_LANES];
    KZ_READ_LANES(kz_lanes32, cohorts->clocks + queues->cell, queues->clock);
    KZ_READ_LANES(kz_lanes32, cohorts->clocks + queues->map_cells + queues->cell, words);
    KZ_READ_LANES(kz_lanes16, cohorts->stamps + queues->cell, queues->stamp);
    uint32_t fresh = queues->population->random.step % cohorts->slots;
    KZ_EACH_LANE (lane) {
        bool any = queues->groups[KZ_OLDER].at[lane] | queues->groups[KZ_YOUNGER].at[lane];
        queues->first[lane] = any ? words[lane] & UINT8_MAX : fresh;
        queues->older[lane] = any ? words[lane] >> 8 & UINT8_MAX : 0;
        queues->younger[lane] = any ? words[lane] >> 16 : 0;
    }
}

KZ_RULE void kz_sum_age_groups(const kz_queues *queues, uint32_t counts[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        counts[lane] = queues->groups[KZ_READY].at[lane] + queues->groups[KZ_OLDER].at[lane] +
                       queues->groups[KZ_YOUNGER].at[lane] + queues->groups[KZ_NEWEST].at[lane];
}

/* Gives the sum of the age groups. */
KZ_LARGE_RULE kz_lanes32 kz_open_queues(kz_queues *queues, const kz_population_state *population,
                                        const kz_cohorts *cohorts, size_t cell) {
    queues->population = population;
    queues->cohorts = cohorts;
    queues->cell = cell;
    queues->map_cells = kz_padded_cells(&population->shape);
    queues->counts.cells = cohorts->counts;
    queues->counts.type = population->stages[cohorts->stage].counts.type;
    KZ_UNROLL
    for (int group = 0; group < KZ_AGE_GROUPS; group++)
        kz_load_counts(queues->counts, group * queues->map_cells + cell, queues->groups[group].at);
    kz_lanes32 known;
    kz_sum_age_groups(queues, known.at);
    return known;
}

/* Brings the next group to the front, so that a GPU can loop over them in its registers. */
KZ_RULE void kz_rotate_age_groups(kz_queues *queues) {
    kz_lanes32 first = queues->groups[0];
    KZ_UNROLL
    for (int group = 1; group < KZ_AGE_GROUPS; group++)
        queues->groups[group - 1] = queues->groups[group];
    queues->groups[KZ_AGE_GROUPS - 1] = first;
}

/* An empty queue is stored as zeros, so that it is the same whether or not a pass has seen it. */
KZ_LARGE_RULE void kz_close_queues(kz_queues *queues) {
    const kz_cohorts *cohorts = queues->cohorts;
    const uint32_t inside[KZ_LANES] = {0};
    KZ_UNROLL
    for (int group = 0; group < KZ_AGE_GROUPS; group++)
        kz_store_living(queues->counts, group * queues->map_cells + queues->cell,
                        queues->groups[group].at, inside);
    uint32_t words[KZ_LANES];
    KZ_EACH_LANE (lane) {
        bool stacked = queues->groups[KZ_OLDER].at[lane] | queues->groups[KZ_YOUNGER].at[lane];
        bool open = queues->groups[KZ_NEWEST].at[lane];
        words[lane] = queues->first[lane] | queues->older[lane] << 8 | queues->younger[lane] << 16;
        words[lane] = stacked ? words[lane] : 0;
        queues->clock[lane] = stacked | open ? queues->clock[lane] : 0;
        queues->stamp[lane] = open ? queues->stamp[lane] : queues->clock[lane] >> 16;
    }
    KZ_WRITE_LANES(kz_lanes32, cohorts->clocks + queues->cell, queues->clock[lane]);
    KZ_WRITE_LANES(kz_lanes32, cohorts->clocks + queues->map_cells + queues->cell, words[lane]);
    KZ_WRITE_LANES(kz_lanes16, cohorts->stamps + queues->cell, (uint16_t)queues->stamp[lane]);
}

/* Brings the age groups up to the stage's count. Since they last agreed, a cell has had either
 * gains or losses. */
KZ_LARGE_RULE void kz_reconcile_cohorts(const kz_population_state *population,
                                        const kz_cohorts *cohorts, size_t cell) {
    kz_queues queues;
    kz_lanes32 known = kz_open_queues(&queues, population, cohorts, cell);
    kz_lanes32 left;
    uint32_t gained[KZ_LANES];
    uint32_t lost[KZ_LANES];
    kz_load_living(population->stages[cohorts->stage].counts, cell, gained, lost);
    KZ_EACH_LANE (lane) {
        left.at[lane] = kz_least(gained[lane], known.at[lane]);
        gained[lane] -= left.at[lane];
        lost[lane] = known.at[lane] - left.at[lane];
    }
    bool any_lost = kz_any(lost);
    if (!any_lost && !kz_any(gained))
        return;
    KZ_NO_UNROLL
    for (uint32_t group = 0; any_lost && group < KZ_AGE_GROUPS; group++) {
        kz_lanes32 *members = &queues.groups[0];
        KZ_EACH_LANE (lane)
            known.at[lane] -= members->at[lane];
        if (kz_any(members->at))
            *members =
                kz_draw_survivors(&queues, KZ_SHARE_LOSS, cohorts->occasion * KZ_AGE_GROUPS + group,
                                  *members, known, left);
        KZ_EACH_LANE (lane)
            left.at[lane] -= members->at[lane];
        kz_rotate_age_groups(&queues);
    }
    KZ_EACH_LANE (lane)
        queues.groups[KZ_NEWEST].at[lane] += gained[lane];
    kz_load_queue_state(&queues);
    kz_close_queues(&queues);
}

/* Where a lane's entry, counted from the oldest, lies in the maps of slots. */
KZ_RULE size_t kz_place_of_entry(const kz_queues *queues, int lane, uint32_t entry) {
    uint32_t slot = queues->first[lane] + entry;
    slot -= slot >= queues->cohorts->slots ? queues->cohorts->slots : 0;
    return slot * queues->map_cells + queues->cell + (size_t)lane;
}

KZ_RULE size_t kz_place_of_size(const kz_queues *queues, size_t place) {
    return place + KZ_AGE_GROUPS * queues->map_cells;
}

KZ_RULE size_t kz_place_of_others(const kz_queues *queues, size_t place) {
    return place + (KZ_AGE_GROUPS + queues->cohorts->slots) * queues->map_cells;
}

KZ_RULE void kz_set_entry(const kz_queues *queues, size_t place, uint32_t size, uint32_t others) {
    kz_set_count(queues->counts, kz_place_of_size(queues, place), size);
    kz_set_count(queues->counts, kz_place_of_others(queues, place), others);
}

KZ_RULE uint32_t kz_age_of(const kz_queues *queues, int lane, uint32_t stamp) {
    return ((queues->clock[lane] >> 16) - stamp) & UINT16_MAX;
}

KZ_RULE bool kz_is_mature(const kz_queues *queues, int lane, uint32_t entry) {
    size_t place = kz_place_of_entry(queues, lane, entry) + queues->map_cells;
    return kz_age_of(queues, lane, queues->cohorts->stamps[place]) >= KZ_STAMP_DURATION;
}

/* The survivors of one entry in each `wanted` lane, out of its stack's `alive`. */
KZ_LARGE_RULE kz_lanes32 kz_resolve_entries(const kz_queues *queues, kz_cohort_draw draw,
                                            uint32_t index, const uint32_t wanted[KZ_LANES],
                                            const uint32_t entries[KZ_LANES], kz_lanes32 alive) {
    kz_lanes32 sizes = {{0}};
    kz_lanes32 others = {{0}};
    KZ_EACH_LANE (lane)
        alive.at[lane] = wanted[lane] ? alive.at[lane] : 0;
    KZ_EACH_LANE_WITH (lane, alive.at) {
        size_t place = kz_place_of_entry(queues, (int)lane, entries[lane]);
        sizes.at[lane] = kz_count_at(queues->counts, kz_place_of_size(queues, place));
        others.at[lane] = kz_count_at(queues->counts, kz_place_of_others(queues, place));
    }
    return kz_draw_survivors(queues, draw, index, sizes, others, alive);
}

KZ_RULE void kz_advance_clocks(kz_queues *queues) {
    float progress[KZ_LANES];
    kz_load_field(queues->cohorts->progress, queues->cell, progress);
    KZ_EACH_LANE (lane) {
        /* Rounded up, so that steps which sum to the duration reach it. */
        float more = ceilf(progress[lane] * (1.0F + 0x1p-20F));
        queues->clock[lane] +=
            (uint32_t)(int32_t)(more < KZ_CLOCK_DURATION ? more : KZ_CLOCK_DURATION);
    }
}

/* The newest cohort joins the younger stack, also if it is empty, which keeps neighbours in step.
 */
KZ_LARGE_RULE void kz_close_newest(kz_queues *queues) {
    const kz_cohorts *cohorts = queues->cohorts;
    uint32_t *newest = queues->groups[KZ_NEWEST].at;
    uint32_t *younger = queues->groups[KZ_YOUNGER].at;
    const uint32_t *stamps = queues->stamp;
    uint32_t closing[KZ_LANES];
    uint32_t width = KZ_STAMP_DURATION / cohorts->slots;
    KZ_EACH_LANE (lane) {
        uint32_t age = kz_age_of(queues, lane, stamps[lane]);
        uint32_t mature = age >= KZ_STAMP_DURATION ? newest[lane] : 0;
        queues->groups[KZ_READY].at[lane] += mature;
        newest[lane] -= mature;
        closing[lane] = (age >= width) & (age < KZ_STAMP_DURATION) &
                        (queues->older[lane] + queues->younger[lane] < cohorts->slots) &
                        ((newest[lane] | younger[lane] | queues->groups[KZ_OLDER].at[lane]) > 0);
    }
    KZ_EACH_LANE_WITH (lane, closing) {
        size_t place =
            kz_place_of_entry(queues, (int)lane, queues->older[lane] + queues->younger[lane]++);
        kz_set_entry(queues, place, newest[lane], younger[lane]);
        cohorts->stamps[place + queues->map_cells] = (uint16_t)stamps[lane];
        younger[lane] += newest[lane];
        newest[lane] = 0;
    }
}

/* Makes the stage's count that of its age groups. The others, of `before`, have died. */
KZ_RULE void kz_count_survivors(const kz_queues *queues, const uint32_t before[KZ_LANES],
                                const uint32_t outside[KZ_LANES], kz_event_counts *events) {
    const kz_stage_state *stage = &queues->population->stages[queues->cohorts->stage];
    uint32_t after[KZ_LANES];
    kz_sum_age_groups(queues, after);
    kz_store_living(stage->counts, queues->cell, after, outside);
    if (stage->kills_host)
        kz_kill_hosts(&queues->population->habitat, queues->cell, before, after, events);
}

/* A step's progress and survival, in a stage that has had no losses since it was reconciled. */
KZ_LARGE_RULE void kz_age_cohorts(const kz_population_state *population, const kz_cohorts *cohorts,
                                  size_t cell, kz_event_counts *events) {
    const kz_stage_state *stage = &population->stages[cohorts->stage];
    uint32_t before[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(stage->counts, cell, before, outside);
    if (!kz_any(before))
        return;
    kz_queues queues;
    kz_lanes32 known = kz_open_queues(&queues, population, cohorts, cell);
    KZ_EACH_LANE (lane)
        queues.groups[KZ_NEWEST].at[lane] += before[lane] - known.at[lane];
    kz_load_queue_state(&queues);
    kz_advance_clocks(&queues);
    kz_close_newest(&queues);
    kz_chances chances;
    kz_load_chances(stage->rates.survival, cell, &chances);
    KZ_NO_UNROLL
    for (uint32_t group = 0; group < KZ_AGE_GROUPS; group++) {
        kz_random random = kz_cohort_random(&queues, KZ_SURVIVE_BY_AGE, group);
        uint32_t *members = queues.groups[0].at;
        if (kz_any(members))
            kz_inline_binomials(&random, cell, kz_purpose(KZ_DRAW_COHORT, cohorts->stage), members,
                                &chances, members);
        kz_rotate_age_groups(&queues);
    }
    kz_close_queues(&queues);
    kz_count_survivors(&queues, before, outside, events);
}

/* The entries to merge in each lane: all, once the younger stack has a mature cohort. All cells
 * also merge at regular steps, so that few need to in between. */
KZ_RULE void kz_find_merges(const kz_queues *queues, uint32_t lengths[KZ_LANES]) {
    bool regular = queues->population->random.step % queues->cohorts->slots == 0;
    KZ_EACH_LANE (lane)
        lengths[lane] = 0;
    KZ_EACH_LANE_WITH (lane, queues->younger)
        if (regular || kz_is_mature(queues, (int)lane, queues->older[lane]))
            lengths[lane] = queues->older[lane] + queues->younger[lane];
}

/* Makes one stack of the two, with the oldest on top. */
KZ_LARGE_RULE void kz_merge_stacks(const kz_population_state *population, const kz_cohorts *cohorts,
                                   size_t cell) {
    kz_queues queues;
    uint32_t lengths[KZ_LANES];
    kz_open_queues(&queues, population, cohorts, cell);
    uint32_t *younger = queues.groups[KZ_YOUNGER].at;
    kz_load_queue_state(&queues);
    kz_find_merges(&queues, lengths);
    if (!kz_any(lengths))
        return;
    kz_queues merged = queues;
    KZ_EACH_LANE_WITH (lane, lengths) {
        merged.groups[KZ_OLDER].at[lane] += younger[lane];
        merged.groups[KZ_YOUNGER].at[lane] = merged.younger[lane] = 0;
        merged.older[lane] = lengths[lane];
    }
    kz_close_queues(&merged);
    kz_lanes32 left = queues.groups[KZ_OLDER];
    for (uint32_t done = 0;; done++) {
        uint32_t wanted[KZ_LANES];
        uint32_t entries[KZ_LANES];
        KZ_EACH_LANE (lane) {
            uint32_t older = queues.older[lane];
            wanted[lane] = done < lengths[lane];
            entries[lane] = done < older ? done : lengths[lane] - 1 - (done - older);
            left.at[lane] = done == older ? younger[lane] : left.at[lane];
        }
        if (!kz_any(wanted))
            return;
        kz_lanes32 sizes =
            kz_resolve_entries(&queues, KZ_MERGE_STACKS, done, wanted, entries, left);
        KZ_EACH_LANE_WITH (lane, wanted) {
            uint32_t behind = done < queues.older[lane]
                                  ? left.at[lane] - sizes.at[lane] + younger[lane]
                                  : younger[lane] - left.at[lane];
            kz_set_entry(&queues, kz_place_of_entry(&queues, (int)lane, entries[lane]),
                         sizes.at[lane], behind);
            left.at[lane] -= sizes.at[lane];
        }
    }
}

/* Mature cohorts become ready. They stay in the stage, for kz_develop to pass on; from the last
 * stage they die. */
KZ_LARGE_RULE void kz_take_mature(const kz_population_state *population, const kz_cohorts *cohorts,
                                  size_t cell, kz_event_counts *events) {
    kz_queues queues;
    kz_lanes32 before = kz_open_queues(&queues, population, cohorts, cell);
    if (!kz_any(before.at))
        return;
    kz_load_queue_state(&queues);
    const uint32_t oldest[KZ_LANES] = {0};
    for (uint32_t done = 0;; done++) {
        uint32_t mature[KZ_LANES] = {0};
        KZ_EACH_LANE_WITH (lane, queues.older)
            mature[lane] = kz_is_mature(&queues, (int)lane, 0);
        if (!kz_any(mature))
            break;
        kz_lanes32 sizes = kz_resolve_entries(&queues, KZ_LEAVE_STACK, done, mature, oldest,
                                              queues.groups[KZ_OLDER]);
        KZ_EACH_LANE (lane) {
            queues.groups[KZ_OLDER].at[lane] -= sizes.at[lane];
            queues.groups[KZ_READY].at[lane] += sizes.at[lane];
            queues.older[lane] -= mature[lane];
            queues.first[lane] += mature[lane];
            queues.first[lane] = queues.first[lane] == cohorts->slots ? 0 : queues.first[lane];
        }
    }
    if (cohorts->stage == population->stage_count - 1) {
        uint32_t outside[KZ_LANES];
        kz_load_living(population->stages[cohorts->stage].counts, cell, before.at, outside);
        KZ_EACH_LANE (lane)
            queues.groups[KZ_READY].at[lane] = 0;
        kz_count_survivors(&queues, before.at, outside, events);
    }
    kz_close_queues(&queues);
}
