/* The random numbers of the move pass, and the draws that share out a cell's movers. */
#pragma once

#include "kernels/model/dispersal/move_arrivals.h"
#include "kernels/model/dispersal/move_land.h"

/* What the movers of one part of one tile share. */
typedef struct {
    const kz_move_pass *pass;
    kz_move_kind kind; /* at least what `pass` says; a caller makes it a constant */
    kz_arrivals arrivals;
    int part;
} kz_movers;

KZ_RULE const kz_move_part *kz_part_of(const kz_movers *movers) {
    return movers->pass->move.parts + movers->part;
}

KZ_RULE bool kz_has_slot(const kz_movers *movers) {
    return movers->kind != KZ_PLAIN_MOVE && kz_part_of(movers)->slot >= 0;
}

KZ_RULE const kz_jump_kernel *kz_entry_of(const kz_movers *movers) {
    return movers->pass->move.jumps.jumps + kz_part_of(movers)->slot;
}

/* A cell draws many times for a stage, so each draw has a key of its own, made of its kind, its
 * part and an index. */
typedef enum {
    KZ_MOVE_SHARE, /* a binomial; the index is from kz_draw_of_hop or kz_part_draw */
    KZ_MOVE_BITS,  /* the bits that share out a group's movers; the index is the group's */
    KZ_MOVE_HOPS,  /* a word for each mover that hops by itself */
    KZ_MOVE_LEVEL, /* a binomial, under attraction; the index is the level */
    KZ_MOVE_TIE,   /* from here on, the index is a mover's */
    KZ_MOVE_NEAR,
    KZ_MOVE_FAR,
} kz_move_draw;

enum { KZ_MOVE_INDEX_BITS = 25, KZ_MOVE_PART_BITS = 3 };

static_assert(KZ_MAX_JUMPS < 1 << KZ_MOVE_INDEX_BITS, "the key holds every mover");
static_assert(KZ_MOVE_PARTS <= 1 << KZ_MOVE_PART_BITS, "the key holds every part");

KZ_RULE uint32_t kz_move_key(kz_move_draw draw, int part, uint32_t index) {
    return ((uint32_t)draw << KZ_MOVE_PART_BITS | (uint32_t)part) << KZ_MOVE_INDEX_BITS | index;
}

typedef enum { KZ_WHO_LEAVES, KZ_WHO_TAKES_PART, KZ_WHO_JUMPS, KZ_PART_DRAWS } kz_part_draw;

KZ_RULE uint32_t kz_draw_of_hop(int part, int group, int hop, bool at_barrier) {
    uint32_t index = 2 * (uint32_t)(group * KZ_GROUP_HOPS + hop) + at_barrier;
    return kz_move_key(KZ_MOVE_SHARE, part, KZ_PART_DRAWS + index);
}

KZ_RULE uint32_t kz_move_purpose(const kz_move_pass *pass) {
    return kz_purpose(KZ_DRAW_MOVE, pass->move.stage);
}

KZ_RULE kz_random kz_move_random(const kz_movers *movers, uint32_t key) {
    kz_random random = kz_random_of_draw(&movers->pass->population.random, key);
    random.xorwow = movers->kind == KZ_ANY_MOVE ? random.xorwow : NULL;
    random.unfinished = NULL;
    return random;
}

KZ_RULE kz_stream kz_move_stream(const kz_movers *movers, size_t cell, uint32_t key) {
    kz_random random = kz_move_random(movers, key);
    return kz_stream_of(&random, cell, kz_move_purpose(movers->pass));
}

/* On a GPU a warp has a row of a tile, and its threads take every loop together, or they would
 * stay diverged. So these look at all the warp's lanes, and all its threads must call them. */
KZ_RULE bool kz_true_in_row(bool mine) {
#ifdef __CUDACC__
    return __any_sync(UINT32_MAX, mine);
#else
    return mine;
#endif
}

KZ_RULE bool kz_any_in_row(const uint32_t values[KZ_LANES]) {
    return kz_true_in_row(kz_any(values));
}

KZ_RULE void kz_rejoin_row(void) {
#ifdef __CUDACC__
    __syncwarp();
#endif
}

KZ_RARE kz_lanes32 kz_draw_movers_in_full(const kz_move_pass *pass, size_t cell, uint32_t key,
                                          kz_lanes32 counts, kz_chances chances) {
    kz_random random = kz_random_of_draw(&pass->population.random, key);
    kz_lanes32 taken;
    kz_inline_binomials(&random, cell, kz_move_purpose(pass), counts.at, &chances, taken.at);
    return taken;
}

#ifdef __CUDACC__

/* Under Philox, in single precision. The first count is KZ_UNDECIDED if that is not enough. */
KZ_RARE kz_lanes32 kz_draw_movers_quickly(uint64_t seed, uint32_t replicate, uint32_t step,
                                          size_t cell, uint32_t purpose, kz_lanes32 counts,
                                          kz_chances chances) {
    bool unfinished = false;
    kz_random random = {seed, replicate, step, NULL, 0, &unfinished};
    kz_inline_binomials(&random, cell, purpose, counts.at, &chances, counts.at);
    counts.at[0] = unfinished ? KZ_UNDECIDED : counts.at[0];
    return counts;
}

#endif

/* Takes each of `counts` with its lane's chance. */
KZ_RULE kz_lanes32 kz_take_by_lane(const kz_movers *movers, size_t cell, uint32_t key,
                                   kz_lanes32 *counts, const kz_chances *chances) {
#ifdef __CUDACC__
    /* A function takes its registers from its callers, however seldom it runs. So the sampler that
     * needs many is called from here, and not from the one that runs often. */
    kz_random random = kz_move_random(movers, key);
    kz_lanes32 taken = {{KZ_UNDECIDED}};
    if (!random.xorwow)
        taken = kz_draw_movers_quickly(random.seed, random.replicate, random.step, cell,
                                       kz_move_purpose(movers->pass), *counts, *chances);
    if (KZ_UNLIKELY(taken.at[0] == KZ_UNDECIDED))
        taken = kz_draw_movers_in_full(movers->pass, cell, key, *counts, *chances);
    __syncwarp();
#else
    kz_lanes32 taken = kz_draw_movers_in_full(movers->pass, cell, key, *counts, *chances);
#endif
    KZ_EACH_LANE (lane)
        counts->at[lane] -= taken.at[lane];
    return taken;
}

KZ_RULE kz_lanes32 kz_take_movers(const kz_movers *movers, size_t cell, uint32_t key,
                                  kz_lanes32 *counts, kz_chance chance) {
    kz_chances chances;
    KZ_EACH_LANE (lane) {
        chances.yes[lane] = chance.yes;
        chances.no[lane] = chance.no;
    }
    if (chance.yes > 0.0F && chance.no > 0.0F)
        return kz_take_by_lane(movers, cell, key, counts, &chances);
    kz_lanes32 taken;
    KZ_EACH_LANE (lane) {
        taken.at[lane] = chance.yes > 0.0F ? counts->at[lane] : 0;
        counts->at[lane] -= taken.at[lane];
    }
    return taken;
}

/* The CPU's form is one that compilers vectorise. */
KZ_RULE uint32_t kz_bits_set(uint32_t word) {
#ifdef __CUDACC__
    return (uint32_t)__popc(word);
#else
    word -= word >> 1 & 0x55555555U;
    word = (word & 0x33333333U) + (word >> 2 & 0x33333333U);
    word = (word + (word >> 4)) & 0x0F0F0F0FU;
    word += word >> 8;
    return (word + (word >> 16)) & 0x3FU;
#endif
}

/* Up to this many, random bits for each mover cost less than the binomial sampler. */
enum { KZ_MOST_SHARED_BY_BITS = UINT8_MAX };

KZ_RULE void kz_next_bits(const kz_random *random, size_t cell, kz_block *counter,
                          const uint32_t need[KZ_LANES], uint32_t bits[KZ_LANES]) {
    if (random->xorwow) {
        KZ_EACH_LANE (lane)
            bits[lane] =
                need[lane] ? kz_xorwow(random->xorwow + cell + lane, random->plane_cells) : 0;
        return;
    }
    kz_philox_lanes(*counter, random->seed, bits);
    counter->word[3]++;
}

/* Each mover takes one bit to choose between two hops, and two to choose among four. `counts`
 * become those of the hops, a byte each. */
KZ_RULE void kz_share_by_bits(const kz_movers *movers, size_t cell, uint32_t key, int size,
                              uint32_t counts[KZ_LANES]) {
    kz_random random = kz_move_random(movers, key);
    kz_block counter = kz_counter_of(&random, cell, kz_move_purpose(movers->pass));
    uint32_t left[KZ_LANES];
    KZ_EACH_LANE (lane)
        left[lane] = counts[lane];
    while (kz_any_in_row(left)) {
        uint32_t odd[KZ_LANES];
        uint32_t high[KZ_LANES] = {0};
        kz_next_bits(&random, cell, &counter, left, odd);
        if (size == KZ_GROUP_HOPS)
            kz_next_bits(&random, cell, &counter, left, high);
        KZ_EACH_LANE (lane) {
            uint32_t bits = left[lane] < 32 ? ~(UINT32_MAX << (left[lane] & 31)) : UINT32_MAX;
            /* Each moves a count from the first byte to another. */
            counts[lane] += kz_bits_set(bits & odd[lane] & ~high[lane]) * 0xFFU +
                            kz_bits_set(bits & ~odd[lane] & high[lane]) * 0xFFFFU +
                            kz_bits_set(bits & odd[lane] & high[lane]) * 0xFFFFFFU;
            left[lane] -= kz_least(left[lane], 32);
        }
    }
}
