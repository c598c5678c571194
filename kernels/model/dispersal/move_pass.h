/* Individuals of one stage leave their cells, and wait in `incoming` where they arrive. */
#pragma once

#include "kernels/model/dispersal/travel.h"

/* An offset of the movers' stencil, with the share that goes there or to one later in the list. */
typedef struct {
    int down, across;
    double share, onward;
} kz_hop;

typedef struct {
    kz_jumps jumps;
    const kz_hop *hops;
    int hop_count;
    double hopping, staying; /* with the jumps' share, they sum to 1 */
    int stage;
    kz_plane marks; /* says which cells are outside, and is not the stage's own, which changes */
} kz_move;

KZ_RULE void kz_send_movers(const kz_population_state *population, const kz_move *move, int row,
                            int col, uint32_t count, kz_event_counts *events) {
    const kz_shape *shape = &population->shape;
    if (count == 0)
        return;
    if (kz_find_on_map(shape, &row, &col) && kz_is_inside(move->marks, kz_cell(shape, row, col)))
        kz_deliver(population, population->stages[move->stage].incoming, population->live, row, col,
                   count);
    else
        events->lost += count;
}

KZ_RULE const kz_hop *kz_pick_hop(const kz_move *move, kz_stream *stream) {
    double level = kz_uniform(stream) * move->hops[0].onward;
    int first = 0;
    for (int last = move->hop_count - 1; first < last;) {
        int middle = (first + last + 1) / 2;
        if (move->hops[middle].onward >= level)
            first = middle;
        else
            last = middle - 1;
    }
    return &move->hops[first];
}

/* A multinomial draw: one by one for a few movers, and else by a binomial for each offset. */
KZ_RULE void kz_hop_from(const kz_population_state *population, const kz_move *move,
                         kz_stream *stream, int row, int col, uint32_t count,
                         kz_event_counts *events) {
    bool few = count < 2 * (uint32_t)move->hop_count && move->hop_count > 1;
    for (int index = 0; count > 0 && !kz_is_interrupted(population, (uint32_t)index, row + col);
         index++) {
        const kz_hop *hop = few ? kz_pick_hop(move, stream) : &move->hops[index];
        uint32_t going = 1;
        if (!few) {
            double later = index + 1 < move->hop_count ? hop[1].onward : 0.0;
            going = kz_binomial(stream, count, hop->share / hop->onward, later / hop->onward);
        }
        kz_send_movers(population, move, row + hop->down, col + hop->across, going, events);
        count -= going;
    }
}

KZ_RARE void kz_move_from(const kz_population_state *population, const kz_move *move, int from_row,
                          int from_col, uint32_t count, kz_event_counts *events) {
    const kz_shape *shape = &population->shape;
    size_t cell = kz_cell(shape, from_row, from_col);
    kz_stream stream =
        kz_stream_of(&population->random, cell, kz_purpose(KZ_DRAW_MOVE, move->stage));
    double not_jumping = move->hopping + move->staying;
    uint32_t jumping = kz_binomial(&stream, count, move->jumps.share, not_jumping);
    if (!kz_check_jump_limits(population, jumping))
        return;
    uint32_t hopping = 0;
    if (move->hop_count > 0)
        hopping = kz_binomial(&stream, count - jumping, move->hopping / not_jumping,
                              move->staying / not_jumping);
    kz_hop_from(population, move, &stream, from_row, from_col, hopping, events);
    count -= jumping + hopping;
    for (uint32_t mover = 0;
         mover < jumping && !kz_is_interrupted(population, mover, from_row + from_col); mover++) {
        int row = from_row;
        int col = from_col;
        kz_landing landing =
            kz_draw_jump(kz_pick_jump(&move->jumps, &stream), shape, &stream, &row, &col);
        if (landing == KZ_LANDED)
            kz_send_movers(population, move, row, col, 1, events);
        count += landing == KZ_BLOCKED || landing == KZ_STRANDED;
        events->lost += landing == KZ_OFF_MAP;
    }
    kz_set_count(population->stages[move->stage].counts, cell, count);
}

KZ_RULE void kz_move_lanes(const kz_population_state *population, const kz_move *move, int row,
                           int col, kz_event_counts *events) {
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(population->stages[move->stage].counts, kz_cell(&population->shape, row, col),
                   counts, outside);
    KZ_EACH_LANE_WITH (lane, counts)
        kz_move_from(population, move, row, col + (int)lane, counts[lane], events);
}

typedef struct kz_move_pass {
    kz_population_state population;
    kz_event_counts *events; /* added to */
    kz_move move;
} kz_move_pass;
