/* Movers who go one by one. Each has random bits of its own, so they can go in any order. The
 * functions that deliver say how many were lost. */
#pragma once

#include "kernels/model/dispersal/move_draws.h"

/* A cell's movers who are still to go, with the level of their alias table in the top bits. */
enum { KZ_LEVEL_SHIFT = KZ_MOVE_INDEX_BITS, KZ_BEYOND_STENCIL = KZ_HOP_LEVELS };

KZ_RULE uint32_t kz_queued(uint32_t count, uint32_t level) {
    return count ? count | level << KZ_LEVEL_SHIFT : 0;
}

KZ_RULE uint32_t kz_queued_count(uint32_t queued) {
    return queued & ((1U << KZ_LEVEL_SHIFT) - 1);
}

KZ_RULE uint32_t kz_queued_level(uint32_t queued) {
    return queued >> KZ_LEVEL_SHIFT;
}

KZ_RARE bool kz_tie_is_below(const kz_move_pass *pass, size_t cell, uint32_t key, uint32_t tie) {
    kz_stream stream =
        kz_stream_of_individual(&pass->population.random, cell, kz_move_purpose(pass), key);
    return kz_bits(&stream) < tie;
}

/* A block of Philox serves four movers. */
enum { KZ_HOPS_AT_ONCE = 4 };

KZ_RULE uint32_t kz_hop_batches(uint32_t queued) {
    return (kz_queued_count(queued) + KZ_HOPS_AT_ONCE - 1) / KZ_HOPS_AT_ONCE;
}

KZ_RULE kz_block kz_hop_words(const kz_movers *movers, size_t cell, uint32_t batch) {
    kz_random random = kz_move_random(movers, kz_move_key(KZ_MOVE_HOPS, movers->part, 0));
    if (!random.xorwow)
        return kz_block_of(&random, cell, kz_move_purpose(movers->pass), batch);
    kz_block block;
    KZ_UNROLL
    for (int i = 0; i < KZ_HOPS_AT_ONCE; i++)
        block.word[i] = kz_xorwow(random.xorwow + cell, random.plane_cells);
    return block;
}

/* Hops over open and even land. `columns` are the part's. */
KZ_RULE uint32_t kz_hop_batch(const kz_movers *movers, const kz_alias_column *columns, int row,
                              int col, uint32_t queued, uint32_t batch, kz_block words) {
    const kz_move_pass *pass = movers->pass;
    const kz_move_part *part = kz_part_of(movers);
    kz_alias_table table = part->tables[kz_queued_level(queued)];
    kz_alias_column picked[KZ_HOPS_AT_ONCE];
    KZ_UNROLL
    for (int i = 0; i < KZ_HOPS_AT_ONCE; i++)
        picked[i] = columns[table.first + (words.word[i] >> table.shift)];
    uint32_t lost = 0;
    KZ_UNROLL
    for (uint32_t i = 0; i < KZ_HOPS_AT_ONCE; i++) {
        uint32_t mover = batch * KZ_HOPS_AT_ONCE + i;
        uint32_t word = words.word[i];
        bool below = word < picked[i].threshold;
        if (KZ_UNLIKELY(word == picked[i].threshold))
            below = kz_tie_is_below(pass, kz_cell(&pass->population.shape, row, col),
                                    kz_move_key(KZ_MOVE_TIE, movers->part, mover),
                                    part->ties[table.first + (word >> table.shift)]);
        kz_hop hop = below ? picked[i].below : picked[i].above;
        if (mover < kz_queued_count(queued))
            lost += kz_arrive(pass, movers->arrivals, row + hop.down, col + hop.across, 1);
    }
    return lost;
}

KZ_RULE kz_shift kz_draw_hop(const kz_move_part *part, kz_alias_table table, kz_stream *stream) {
    uint32_t word = kz_bits(stream);
    uint32_t index = table.first + (word >> table.shift);
    kz_alias_column column = part->columns[index];
    bool below =
        word == column.threshold ? kz_bits(stream) < part->ties[index] : word < column.threshold;
    kz_hop hop = below ? column.below : column.above;
    kz_shift shift = {hop.down, hop.across};
    return shift;
}

typedef struct {
    kz_landing landing;
    int row, col; /* where it has landed */
} kz_flight;

KZ_RULE kz_flight kz_fly_by(const kz_jump_kernel *entry, const kz_shape *shape, kz_stream *stream,
                            int row, int col, kz_shift shift) {
    kz_flight flight = {KZ_BLOCKED, row, col};
    if (!kz_meets_barriers(entry) || kz_gets_through(entry, shape, stream, row, col, shift))
        flight.landing =
            kz_take_shift(shape, shift, &flight.row, &flight.col) ? KZ_LANDED : KZ_OFF_MAP;
    return flight;
}

/* An unattracted mover's jump, or its hop near a barrier. */
KZ_RULE kz_flight kz_fly(const kz_movers *movers, int row, int col, uint32_t level,
                         uint32_t mover) {
    const kz_move_pass *pass = movers->pass;
    const kz_move_part *part = kz_part_of(movers);
    const kz_shape *shape = &pass->population.shape;
    bool far = movers->kind == KZ_PLAIN_MOVE || level == KZ_BEYOND_STENCIL;
    kz_stream stream =
        kz_move_stream(movers, kz_cell(shape, row, col),
                       kz_move_key(far ? KZ_MOVE_FAR : KZ_MOVE_NEAR, movers->part, mover));
    if (kz_has_slot(movers))
        return kz_fly_by(kz_entry_of(movers), shape, &stream, row, col,
                         far ? kz_draw_shift(kz_entry_of(movers), shape, &stream, row, col)
                             : kz_draw_hop(part, part->tables[level], &stream));
    const kz_jump_kernel *jump = kz_pick_jump(&pass->move.jumps, &stream);
    kz_flight flight = {KZ_BLOCKED, row, col};
    flight.landing = movers->kind == KZ_ANY_MOVE
                         ? kz_draw_jump(jump, shape, &stream, &flight.row, &flight.col)
                         : kz_draw_plain_jump(jump, shape, &stream, &flight.row, &flight.col);
    return flight;
}

/* Of a mover from this cell. */
KZ_RULE uint32_t kz_end_flight(const kz_move_pass *pass, int row, int col, kz_flight flight) {
    if (flight.landing == KZ_LANDED)
        return kz_send_movers(pass, flight.row, flight.col, 1);
    if (flight.landing == KZ_OFF_MAP)
        return 1;
    kz_stay_home(pass, kz_cell(&pass->population.shape, row, col), 1);
    return 0;
}

/* An attracted mover's hop, once it has a level. */
KZ_RULE uint32_t kz_hop_attracted(const kz_movers *movers, int row, int col, int level,
                                  double weight, uint32_t mover) {
    const kz_move_pass *pass = movers->pass;
    const kz_shape *shape = &pass->population.shape;
    const kz_jump_kernel *entry = kz_entry_of(movers);
    size_t cell = kz_cell(shape, row, col);
    kz_stream stream = kz_move_stream(movers, cell, kz_move_key(KZ_MOVE_NEAR, movers->part, mover));
    /* Each level numbers its movers from 0, so it has blocks of its own. */
    stream.counter.word[3] = (uint32_t)level << 16;
    kz_hop hop = kz_pick_attracted_hop(kz_part_of(movers), entry->attraction.map, shape, level, row,
                                       col, weight, &stream);
    kz_shift shift = {hop.down, hop.across};
    if (!kz_meets_barriers(entry) || kz_gets_through(entry, shape, &stream, row, col, shift))
        return kz_arrive(pass, movers->arrivals, row + hop.down, col + hop.across, 1);
    kz_stay_home(pass, cell, 1);
    return 0;
}

/* After so many rejections a mover is left to the entry's own sampler. */
enum { KZ_MOVER_TRIES = 64 };

typedef struct {
    bool hops; /* if so, it has not flown */
    kz_flight flight;
} kz_attracted_flight;

/* Under attraction the hops have their true weight, and the tail has an upper bound, whose share of
 * their sum is `tail`. This is for a mover that chose the tail. Each rejection starts it afresh. */
KZ_RARE kz_attracted_flight kz_fly_attracted(const kz_move_pass *pass, int part, int row, int col,
                                             double tail, uint32_t mover) {
    const kz_shape *shape = &pass->population.shape;
    const kz_jump_kernel *entry = pass->move.jumps.jumps + pass->move.parts[part].slot;
    kz_stream stream =
        kz_stream_of_individual(&pass->population.random, kz_cell(shape, row, col),
                                kz_move_purpose(pass), kz_move_key(KZ_MOVE_FAR, part, mover));
    kz_attracted_flight result = {false, {KZ_BLOCKED, row, col}};
    kz_attraction_sampler sampler = kz_sampler_of(entry, shape, &stream, row, col);
    const double listed = kz_fixed_weight(entry, shape, KZ_FAR_PART, row, col);
    kz_shift shift = {0, 0};
    bool accepted = false;
    for (int tries = 0; tries < KZ_MOVER_TRIES && !accepted; tries++) {
        double chance = listed < kz_even_far_bound(entry)
                            ? kz_propose_by_envelope(&sampler, KZ_FAR_PART, 0, listed, &shift)
                            : kz_propose_by_kernel(&sampler, KZ_FAR_PART, &shift);
        accepted = chance >= 1 || (chance > 0 && kz_uniform(&stream) <= chance);
        result.hops = !accepted && kz_uniform(&stream) > tail;
        if (result.hops)
            return result;
    }
    if (accepted || kz_draw_attracted(entry, shape, &stream, row, col, &shift))
        result.flight = kz_fly_by(entry, shape, &stream, row, col, shift);
    return result;
}

/* Each back end defines these. They call kz_hop_batch for each batch that the lanes have queued, or
 * kz_fly, kz_hop_attracted or kz_fly_attracted for each mover. Those who are to hop after all stay
 * in the queue. The last gives what kz_weigh_level does. */
KZ_RULE uint64_t kz_hop_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued);
KZ_RULE uint64_t kz_fly_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued);
KZ_RULE uint64_t kz_hop_attracted_lanes(const kz_movers *movers, int row, int col, int level,
                                        const double weights[KZ_LANES], const kz_lanes32 *queued);
KZ_RULE uint64_t kz_fly_attracted_lanes(const kz_movers *movers, int row, int col,
                                        const double tails[KZ_LANES], kz_lanes32 *queued);
KZ_RULE void kz_weigh_lanes(const kz_movers *movers, int row, int col, int level,
                            double weights[KZ_LANES]);
