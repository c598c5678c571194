/* The move pass on one tile, compiled once for each instruction set like tile_passes.c. */
#include "kernels/model/dispersal/move.h"

#include "kernels/cpu/vector/tile.h"

KZ_RULE uint64_t kz_hop_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued) {
    const kz_move_pass *pass = movers->pass;
    const kz_alias_column *columns = kz_part_of(movers)->columns;
    size_t cell = kz_cell(&pass->population.shape, row, col);
    uint64_t lost = 0;
    KZ_EACH_LANE_WITH (lane, queued->at) {
        uint32_t mine = queued->at[lane];
        for (uint32_t batch = 0; batch < kz_hop_batches(mine); batch++)
            lost += kz_hop_batch(movers, columns, row, col + (int)lane, mine, batch,
                                 kz_hop_words(movers, cell + lane, batch));
    }
    return lost;
}

/* Flights wait here while the cells that they land in come from memory. */
enum { MOST_LANDINGS = 32 };

typedef struct {
    int count;
    kz_flight flights[MOST_LANDINGS];
} landings;

static uint64_t deliver_landings(const kz_move_pass *pass, landings *pending) {
    uint64_t lost = 0;
    for (int i = 0; i < pending->count; i++)
        lost += kz_send_movers(pass, pending->flights[i].row, pending->flights[i].col, 1);
    pending->count = 0;
    return lost;
}

KZ_RULE uint64_t end_flight(const kz_move_pass *pass, int row, int col, kz_flight flight,
                            landings *pending) {
    if (flight.landing != KZ_LANDED)
        return kz_end_flight(pass, row, col, flight);
    size_t cell = kz_cell(&pass->population.shape, flight.row, flight.col);
    __builtin_prefetch(pass->population.stages[pass->move.stage].incoming + cell, 1);
    __builtin_prefetch((const char *)pass->move.marks.cells +
                       cell * kz_type_size(pass->move.marks.type));
    pending->flights[pending->count++] = flight;
    return pending->count == MOST_LANDINGS ? deliver_landings(pass, pending) : 0;
}

KZ_RULE uint64_t kz_fly_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued) {
    const kz_move_pass *pass = movers->pass;
    landings pending;
    pending.count = 0;
    uint64_t lost = 0;
    KZ_EACH_LANE_WITH (lane, queued->at) {
        int source = col + (int)lane;
        uint32_t mine = queued->at[lane];
        for (uint32_t mover = 0;
             mover < kz_queued_count(mine) && !kz_is_interrupted(&pass->population, mover, 0);
             mover++)
            lost += end_flight(pass, row, source,
                               kz_fly(movers, row, source, kz_queued_level(mine), mover), &pending);
    }
    return lost + deliver_landings(pass, &pending);
}

KZ_RULE uint64_t kz_hop_attracted_lanes(const kz_movers *movers, int row, int col, int level,
                                        const double weights[KZ_LANES], const kz_lanes32 *queued) {
    uint64_t lost = 0;
    KZ_EACH_LANE_WITH (lane, queued->at)
        for (uint32_t mover = 0; mover < queued->at[lane]; mover++)
            lost += kz_hop_attracted(movers, row, col + (int)lane, level, weights[lane], mover);
    return lost;
}

KZ_RULE uint64_t kz_fly_attracted_lanes(const kz_movers *movers, int row, int col,
                                        const double tails[KZ_LANES], kz_lanes32 *queued) {
    const kz_move_pass *pass = movers->pass;
    uint64_t lost = 0;
    KZ_EACH_LANE_WITH (lane, queued->at) {
        int source = col + (int)lane;
        uint32_t count = queued->at[lane];
        for (uint32_t mover = 0; mover < count && !kz_is_interrupted(&pass->population, mover, 0);
             mover++) {
            kz_attracted_flight result =
                kz_fly_attracted(pass, movers->part, row, source, tails[lane], mover);
            if (result.hops)
                continue;
            queued->at[lane]--;
            lost += kz_end_flight(pass, row, source, result.flight);
        }
    }
    return lost;
}

KZ_RULE void kz_weigh_lanes(const kz_movers *movers, int row, int col, int level,
                            double weights[KZ_LANES]) {
    kz_weigh_level(kz_part_of(movers), kz_entry_of(movers)->attraction.map,
                   &movers->pass->population.shape, level, row, col, 1, weights);
}

/* Delivers the arrivals in a row of the buffer, a set of lanes at a time. */
static uint64_t deliver_row(const kz_move_pass *pass, kz_arrivals arrivals, int row, int end) {
    uint64_t lost = 0;
    for (int col = arrivals.col - arrivals.margin; col < end; col += KZ_LANES) {
        const uint32_t *counts = kz_arrivals_at(arrivals, row, col);
        KZ_EACH_LANE_WITH (lane, counts)
            if (col + (int)lane < end)
                lost += kz_send_movers(pass, row, col + (int)lane, counts[lane]);
    }
    return lost;
}

void KZ_MOVE_TILE(const kz_move_pass *pass, kz_tile tile) {
    const kz_population_state *population = &pass->population;
    const kz_shape *shape = &population->shape;
    /* The last set of lanes that is delivered reaches into the next row. */
    uint32_t counts[(KZ_ARRIVAL_ROWS + 1) * KZ_ARRIVAL_COLS];
    kz_arrivals arrivals = kz_arrivals_of(&pass->move, tile.row, tile.col, counts);
    int top = tile.row - arrivals.margin;
    int rows = KZ_TILE_ROWS + 2 * arrivals.margin;
    memset(kz_arrivals_at(arrivals, top, tile.col - KZ_MOST_MARGIN), 0,
           (size_t)(rows + 1) * KZ_ARRIVAL_COLS * sizeof *counts);
    kz_event_counts events = {0};
    for (int row = tile.row;
         row < tile.row + rows_of(shape, tile) && !kz_is_interrupted(population, 0, 0); row++)
        for (int col = tile.col; col < tile.col + cols_of(shape, tile); col += KZ_LANES) {
            size_t cell = kz_cell(shape, row, col);
            prefetch_plane(population->stages[pass->move.stage].counts, cell);
            prefetch(population->stages[pass->move.stage].incoming, sizeof(uint32_t), cell);
            prefetch_plane(pass->move.marks, cell);
            events.lost += kz_move_lanes(pass, KZ_ANY_MOVE, arrivals, row, col);
        }
    for (int row = top; row < top + rows; row++)
        events.lost += deliver_row(pass, arrivals, row, tile.col + KZ_TILE_COLS + arrivals.margin);
    kz_add_events(pass->events, &events);
}
