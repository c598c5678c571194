/* Finds the cells that a budget pays for by a weighted radix select, without sorting them. Each
 * candidate has a place in the queue, and the first place that cannot be paid for is found
 * KZ_BIN_BITS bits at a time: a round makes a histogram of the cost by the next digit, among the
 * places that share the digits found so far. */
#pragma once

#include "kernels/model/management/intervention.h"

enum { KZ_MOST_ROUNDS = (64 + KZ_BIN_BITS - 1) / KZ_BIN_BITS };

typedef struct {
    uint64_t bins[KZ_BINS], groups[KZ_BINS / KZ_BINS_A_GROUP];
} kz_round;

/* Starts zeroed. */
typedef struct {
    uint64_t allowance; /* the weight that can still be paid for */
    uint64_t cutoff;
    uint64_t treated;   /* weight */
    uint64_t cost;      /* of that, where it differs from cell to cell */
    uint64_t centre[3]; /* of the backlog: its cells, and the sums of their rows and columns */
    bool settled, affords_all;
    kz_round rounds[KZ_MOST_ROUNDS];
} kz_allocation;

typedef struct {
    kz_plane ranks; /* the highest goes first, and 0 is no candidate */
    int rank_bits, tie_bits;
    uint32_t shuffle[2];
    double price;     /* of a weight of 1 */
    bool may_be_free; /* so cells can come after the last of the money */
    kz_allocation *allocation;
    int round;
    uint8_t *undecided; /* gets the tiles that the next round must look at */
} kz_queue;

/* A permutation of the cells, so that no two tie. */
KZ_RULE uint32_t kz_tie_break(const kz_queue *queue, size_t cell) {
    uint32_t mask = UINT32_MAX >> (32 - queue->tie_bits);
    int half = (queue->tie_bits + 1) / 2;
    uint32_t x = ((uint32_t)cell + queue->shuffle[0]) * 0x9E3779B1U & mask;
    x = ((x ^ x >> half) + queue->shuffle[1]) * 0x85EBCA6BU & mask;
    return (x ^ x >> half) * 0xC2B2AE35U << (32 - queue->tie_bits);
}

KZ_RULE uint64_t kz_place_in_queue(const kz_queue *queue, uint32_t rank, size_t cell) {
    return ((uint64_t)~rank << 32 | kz_tie_break(queue, cell)) << (32 - queue->rank_bits);
}

KZ_RULE uint32_t kz_digit_of(uint64_t place, int round) {
    return (uint32_t)(place << round * KZ_BIN_BITS >> (64 - KZ_BIN_BITS));
}

/* Gives the digit of each lane that is still in question, plus 1. */
KZ_RULE bool kz_load_undecided(const kz_queue *queue, size_t cell, uint32_t digits[KZ_LANES]) {
    if (queue->allocation->settled)
        return false;
    kz_load_counts(queue->ranks, cell, digits);
    if (!kz_any(digits))
        return false;
    uint64_t cutoff = queue->allocation->cutoff;
    uint64_t known = ~(UINT64_MAX >> queue->round * KZ_BIN_BITS);
    uint32_t shares[KZ_LANES];
    KZ_EACH_LANE (lane)
        shares[lane] =
            (((kz_place_in_queue(queue, digits[lane], cell + lane) ^ cutoff) & known) == 0) &
            (digits[lane] > 0);
    if (!kz_any(shares))
        return false;
    KZ_EACH_LANE (lane) {
        uint64_t place = kz_place_in_queue(queue, digits[lane], cell + lane);
        digits[lane] = shares[lane] ? kz_digit_of(place, queue->round) + 1 : 0;
    }
    return true;
}

/* How many weights in a row the allowance pays for, which it then loses. */
KZ_RULE uint32_t kz_pay_in_order(const uint64_t *weights, int count, uint64_t *allowance) {
    uint64_t sum = 0;
    uint64_t paid = 0;
    uint32_t passed = 0;
    KZ_UNROLL
    for (int i = 0; i < count; i++) {
        sum += weights[i];
        passed += sum <= *allowance;
        paid = sum <= *allowance ? sum : paid;
    }
    *allowance -= paid;
    return passed;
}

KZ_RULE void kz_close_round(const kz_queue *queue, const kz_remaining_budget *remaining) {
    enum { GROUPS = KZ_BINS / KZ_BINS_A_GROUP };
    kz_allocation *allocation = queue->allocation;
    if (allocation->settled)
        return;
    /* The margin lets 0.3 pay for three cells at 0.1. */
    uint64_t allowance =
        queue->round > 0
            ? allocation->allowance
            : (uint64_t)fmin(kz_money_left(remaining) / queue->price * (1.0 + 0x1p-46), 0x1p63);
    const kz_round *round = &allocation->rounds[queue->round];
    uint32_t digit = kz_pay_in_order(round->groups, GROUPS, &allowance) * KZ_BINS_A_GROUP;
    if (digit == KZ_BINS) {
        allocation->settled = allocation->affords_all = true;
        return;
    }
    digit += kz_pay_in_order(round->bins + digit, KZ_BINS_A_GROUP, &allowance);
    allocation->cutoff |= (uint64_t)digit << (64 - KZ_BIN_BITS) >> queue->round * KZ_BIN_BITS;
    allocation->allowance = allowance;
    allocation->settled = allowance == 0 && !queue->may_be_free;
}

/* Non-zero in the lanes that are candidates and, under a budget, paid for. */
KZ_RULE bool kz_load_chosen(const kz_queue *queue, size_t cell, uint32_t chosen[KZ_LANES]) {
    kz_load_counts(queue->ranks, cell, chosen);
    if (queue->price > 0.0 && kz_any(chosen) && !queue->allocation->affords_all) {
        uint64_t cutoff = queue->allocation->cutoff;
        KZ_EACH_LANE (lane)
            chosen[lane] =
                kz_place_in_queue(queue, chosen[lane], cell + lane) < cutoff ? chosen[lane] : 0;
    }
    return kz_any(chosen);
}
