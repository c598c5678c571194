/* Where movers end. Those who hop are first summed in a buffer that covers their tile and a margin.
 * A GPU's is in shared memory, and covers a slice of the tile. The functions that deliver say how
 * many were lost. */
#pragma once

#include "kernels/model/dispersal/move_pass.h"

#ifdef __CUDACC__
enum { KZ_SOURCE_ROWS = 8 };
#else
enum { KZ_SOURCE_ROWS = KZ_TILE_ROWS };
#endif

enum {
    KZ_MOST_MARGIN = 12,
    KZ_ARRIVAL_ROWS = KZ_SOURCE_ROWS + 2 * KZ_MOST_MARGIN,
    KZ_ARRIVAL_COLS = KZ_TILE_COLS + 2 * KZ_MOST_MARGIN,
};

typedef struct {
    uint32_t *counts; /* KZ_ARRIVAL_ROWS x KZ_ARRIVAL_COLS, of which only `margin` is in use */
    int row, col;     /* of the first source */
    int margin;
} kz_arrivals;

/* NOLINTNEXTLINE(readability-non-const-parameter): the result writes through it. */
KZ_RULE kz_arrivals kz_arrivals_of(const kz_move *move, int row, int col, uint32_t *counts) {
    kz_arrivals arrivals = {counts, row, col,
                            move->reach < KZ_MOST_MARGIN ? move->reach : (int)KZ_MOST_MARGIN};
    return arrivals;
}

KZ_RULE uint32_t *kz_arrivals_at(kz_arrivals arrivals, int row, int col) {
    return arrivals.counts + ((row - arrivals.row + KZ_MOST_MARGIN) * KZ_ARRIVAL_COLS +
                              (col - arrivals.col + KZ_MOST_MARGIN));
}

/* Adds to a number that only the tile's own threads touch. */
KZ_RULE void kz_add_in_tile(uint32_t *sum, uint32_t count) {
#ifdef __CUDACC__
    atomicAdd(sum, count);
#else
    *sum += count;
#endif
}

KZ_RULE uint32_t kz_send_movers(const kz_move_pass *pass, int row, int col, uint32_t count) {
    const kz_population_state *population = &pass->population;
    const kz_shape *shape = &population->shape;
    if (!kz_find_on_map(shape, &row, &col) ||
        !kz_is_inside(pass->move.marks, kz_cell(shape, row, col)))
        return count;
    kz_deliver(population, population->stages[pass->move.stage].incoming, population->live, row,
               col, count);
    return 0;
}

KZ_RARE uint32_t kz_send_past_buffer(const kz_move_pass *pass, int row, int col, uint32_t count) {
    return kz_send_movers(pass, row, col, count);
}

KZ_RULE bool kz_is_in_buffer(kz_arrivals arrivals, int row, int col) {
    int margin = arrivals.margin;
    return ((unsigned)(row - arrivals.row + margin) < (unsigned)(KZ_SOURCE_ROWS + 2 * margin)) &
           ((unsigned)(col - arrivals.col + margin) < (unsigned)(KZ_TILE_COLS + 2 * margin));
}

KZ_RULE uint32_t kz_arrive(const kz_move_pass *pass, kz_arrivals arrivals, int row, int col,
                           uint32_t count) {
    if (KZ_UNLIKELY((count > pass->move.most_buffered) | !kz_is_in_buffer(arrivals, row, col)))
        return kz_send_past_buffer(pass, row, col, count);
    kz_add_in_tile(kz_arrivals_at(arrivals, row, col), count);
    return 0;
}

KZ_RULE uint64_t kz_arrive_lanes(const kz_move_pass *pass, kz_arrivals arrivals, int row, int col,
                                 const uint32_t counts[KZ_LANES]) {
    uint32_t all = 0;
    KZ_EACH_LANE (lane)
        all |= counts[lane];
    uint64_t lost = 0;
    if (all <= pass->move.most_buffered && kz_is_in_buffer(arrivals, row, col) &&
        kz_is_in_buffer(arrivals, row, col + KZ_LANES - 1)) {
        uint32_t *sums = kz_arrivals_at(arrivals, row, col);
        KZ_EACH_LANE (lane)
            kz_add_in_tile(sums + lane, counts[lane]);
    } else {
        KZ_EACH_LANE_WITH (lane, counts)
            lost += kz_arrive(pass, arrivals, row, col + (int)lane, counts[lane]);
    }
    return lost;
}

/* For hops that all end in the buffer, with a byte of `counts` each. */
KZ_RULE void kz_arrive_by_bytes(kz_arrivals arrivals, int row, int col, const kz_hop_group *group,
                                const uint32_t counts[KZ_LANES]) {
    uint32_t *sources = kz_arrivals_at(arrivals, row, col);
    kz_hop hops[KZ_GROUP_HOPS];
    memcpy(hops, group->hops, sizeof hops);
    const int size = group->size;
    KZ_UNROLL
    for (int hop = 0; hop < KZ_GROUP_HOPS; hop++) {
        uint32_t *sums = sources + (hops[hop].down * KZ_ARRIVAL_COLS + hops[hop].across);
        if (hop < size)
            KZ_EACH_LANE (lane)
                kz_add_in_tile(sums + lane, counts[lane] >> 8 * hop & UINT8_MAX);
    }
}

/* Puts back movers who cannot leave. They never exceed what the cell held, so an add to the whole
 * word carries nothing into the next cell. */
KZ_RULE void kz_stay_home(const kz_move_pass *pass, size_t cell, uint32_t count) {
    kz_plane plane = pass->population.stages[pass->move.stage].counts;
#ifdef __CUDACC__
    size_t byte = cell * kz_type_size(plane.type);
    atomicAdd((uint32_t *)plane.cells + byte / 4, count << 8 * (byte % 4));
#else
    kz_set_count(plane, cell, kz_count_at(plane, cell) + count);
#endif
}
