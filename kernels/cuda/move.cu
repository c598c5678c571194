/* The move pass. A block takes a slice of a tile at a time, and each of its warps a row. */
#include "kernels/model/dispersal/move.h"

#include "kernels/cuda/warp_queue.cuh"

namespace kudzu {

union RowMemory {
    struct {
        ColumnStarts starts;
        kz_lanes32 queued[WARP];
    };
    double weights[KZ_TILE_COLS];
};

static __device__ RowMemory &row_memory() {
    __shared__ RowMemory rows[WARPS];
    return rows[warp_index()];
}

/* share_row, where `send(due, source, queued, item)` says how many were lost. */
template <class Count, class Send>
static __device__ __forceinline__ uint64_t share_movers(const kz_movers &movers, int row, int col,
                                                        const kz_lanes32 &queued, Count items_of,
                                                        Send send) {
    RowMemory &memory = row_memory();
    uint32_t items[KZ_LANES];
    KZ_EACH_LANE (lane)
        items[lane] = items_of(queued.at[lane]);
    rejoin_warp();
    memory.queued[lane_index()] = queued;
    int west = col - lane_index() * KZ_LANES;
    uint32_t lost = 0;
    share_row(movers.pass->population, row + west, items, kz_move_random(&movers, 0).xorwow,
              memory.starts, [&](bool due, int column, uint32_t item) {
                  lost += send(due, west + column,
                               reinterpret_cast<uint32_t *>(memory.queued)[column], item);
              });
    return lost;
}

/* The whole warp calls this, for a value of the thread that has the column. */
static __device__ double value_of_column(const double values[KZ_LANES], int col) {
    double value = 0;
    KZ_EACH_LANE (lane) {
        double theirs = __shfl_sync(ALL_LANES, values[lane], col % KZ_TILE_COLS / KZ_LANES);
        value = col % KZ_LANES == lane ? theirs : value;
    }
    return value;
}

} // namespace kudzu

KZ_RULE uint64_t kz_hop_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued) {
    const kz_move_pass *pass = movers->pass;
    const kz_alias_column *columns = kz_part_of(movers)->columns;
    return kudzu::share_movers(
        *movers, row, col, *queued, [](uint32_t mine) { return kz_hop_batches(mine); },
        [&](bool due, int source, uint32_t mine, uint32_t batch) {
            size_t cell = kz_cell(&pass->population.shape, row, source);
            return due ? kz_hop_batch(movers, columns, row, source, mine, batch,
                                      kz_hop_words(movers, cell, batch))
                       : 0;
        });
}

KZ_RULE uint64_t kz_fly_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued) {
    return kudzu::share_movers(
        *movers, row, col, *queued, [](uint32_t mine) { return kz_queued_count(mine); },
        [&](bool due, int source, uint32_t mine, uint32_t mover) {
            kz_flight flight;
            if (due)
                flight = kz_fly(movers, row, source, kz_queued_level(mine), mover);
            kudzu::rejoin_warp();
            return due ? kz_end_flight(movers->pass, row, source, flight) : 0;
        });
}

KZ_RULE uint64_t kz_hop_attracted_lanes(const kz_movers *movers, int row, int col, int level,
                                        const double weights[KZ_LANES], const kz_lanes32 *queued) {
    return kudzu::share_movers(
        *movers, row, col, *queued, [](uint32_t mine) { return mine; },
        [&](bool due, int source, uint32_t, uint32_t mover) {
            double weight = kudzu::value_of_column(weights, source);
            return due ? kz_hop_attracted(movers, row, source, level, weight, mover) : 0;
        });
}

KZ_RULE uint64_t kz_fly_attracted_lanes(const kz_movers *movers, int row, int col,
                                        const double tails[KZ_LANES], kz_lanes32 *queued) {
    using namespace kudzu;
    uint64_t lost = share_movers(
        *movers, row, col, *queued, [](uint32_t mine) { return mine; },
        [&](bool due, int source, uint32_t &mine, uint32_t mover) {
            double tail = value_of_column(tails, source);
            kz_attracted_flight result = {true};
            if (due)
                result = kz_fly_attracted(movers->pass, movers->part, row, source, tail, mover);
            rejoin_warp();
            if (result.hops)
                return 0U;
            atomicSub(&mine, 1);
            return kz_end_flight(movers->pass, row, source, result.flight);
        });
    *queued = row_memory().queued[lane_index()];
    return lost;
}

/* Neighbouring threads weigh neighbouring cells, so that a load touches few lines of the cache. */
KZ_RULE void kz_weigh_lanes(const kz_movers *movers, int row, int col, int level,
                            double weights[KZ_LANES]) {
    using namespace kudzu;
    double *shared = row_memory().weights;
    double strided[KZ_LANES];
    kz_weigh_level(kz_part_of(movers), kz_entry_of(movers)->attraction.map,
                   &movers->pass->population.shape, level, row, col - lane_index() * (KZ_LANES - 1),
                   WARP, strided);
    rejoin_warp();
    KZ_EACH_LANE (lane)
        shared[lane_index() + lane * WARP] = strided[lane];
    rejoin_warp();
    KZ_EACH_LANE (lane)
        weights[lane] = shared[lane_index() * KZ_LANES + lane];
}

namespace kudzu {

/* Delivers and clears a row of the buffer. Within the tile's own columns, a thread has several
 * loads and adds in flight at once. */
static __device__ uint64_t deliver_row(const kz_move_pass &pass, kz_arrivals arrivals, int row) {
    const kz_population_state &population = pass.population;
    const kz_shape &shape = population.shape;
    uint32_t *buffer = kz_arrivals_at(arrivals, row, arrivals.col);
    uint64_t lost = 0;
    int beside = lane_index() - arrivals.margin;
    beside += beside < 0 ? 0 : KZ_TILE_COLS;
    if (lane_index() < 2 * arrivals.margin && buffer[beside]) {
        lost += kz_send_past_buffer(&pass, row, arrivals.col + beside, buffer[beside]);
        buffer[beside] = 0;
    }
    uint32_t counts[KZ_LANES];
    KZ_EACH_LANE (i) {
        counts[i] = buffer[lane_index() + i * WARP];
        buffer[lane_index() + i * WARP] = 0;
    }
    if (!kz_any(counts))
        return lost;
    int col = arrivals.col + lane_index();
    if (!kz_is_on_map(&shape, row, arrivals.col, 1, KZ_TILE_COLS)) {
        KZ_EACH_LANE_WITH (i, counts)
            lost += kz_send_past_buffer(&pass, row, col + i * WARP, counts[i]);
        return lost;
    }
    size_t cell = kz_cell(&shape, row, col);
    KZ_EACH_LANE (i) {
        bool inside = kz_is_inside(pass.move.marks, cell + i * WARP);
        lost += inside ? 0 : counts[i];
        counts[i] = inside ? counts[i] : 0;
    }
    uint32_t *incoming = population.stages[pass.move.stage].incoming + cell;
    uint32_t before[KZ_LANES];
    KZ_EACH_LANE (i)
        before[i] = counts[i] ? kz_add32(incoming + i * WARP, counts[i]) : 0;
    if (kz_any(counts))
        kz_flag_tile_of(population.live, &shape, row, col);
    KZ_EACH_LANE (i)
        if (before[i] > UINT32_MAX - counts[i])
            kz_set_flag(&population.alarms->overflow);
    return lost;
}

template <kz_move_kind kind> struct Move {
    using Pass = kz_move_pass;
    static constexpr int RESIDENT = kind == KZ_PLAIN_MOVE ? 4 : 2;
    static_assert(KZ_SOURCE_ROWS == WARPS, "a slice has a row for each warp");

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ uint32_t buffer[KZ_ARRIVAL_ROWS * KZ_ARRIVAL_COLS];
        const kz_population_state &population = pass.population;
        /* Many steps may be queued behind one that was interrupted. */
        auto is_due = [&](kz_tile tile, int) {
            return kz_flag_is_set(population.live + tile.index) &&
                   !kz_flag_is_set(population.abort_flag);
        };
        if (!scheduler.assign(population.shape, is_due, ROWS))
            return;
        for (int i = threadIdx.x; i < KZ_ARRIVAL_ROWS * KZ_ARRIVAL_COLS; i += THREADS)
            buffer[i] = 0;
        uint64_t lost = 0;
        for (int slot = 0; slot < WARPS; slot++) {
            const kz_tile &tile = scheduler.tiles[slot];
            if (tile.index < 0)
                continue;
            __syncthreads();
            int top = tile.row + scheduler.item(slot) % ROWS * WARPS;
            kz_arrivals arrivals = kz_arrivals_of(&pass.move, top, tile.col, buffer);
            if (top + warp_index() < population.shape.rows)
                lost += kz_move_lanes(&pass, kind, arrivals, top + warp_index(),
                                      tile.col + lane_index() * KZ_LANES);
            rejoin_warp();
            __syncthreads();
            for (int row = top - arrivals.margin + warp_index();
                 row < top + WARPS + arrivals.margin; row += WARPS) {
                lost += deliver_row(pass, arrivals, row);
                rejoin_warp();
            }
        }
        if (!__any_sync(ALL_LANES, lost != 0))
            return;
        lost = warp_sum(lost);
        if (lane_index() == 0 && pass.events)
            kz_add64(&pass.events->lost, lost);
    }
};

template <kz_move_kind kind>
static void launch_move(kz_backend *backend, const kz_move_pass &pass) {
    launch<Move<kind>>(
        backend, pass,
        scheduler_blocks(backend, pass.population.shape, Move<kind>::RESIDENT, ROWS));
}

void move(kz_backend *backend, const kz_move_pass *pass) {
    if (pass->move.kind == KZ_PLAIN_MOVE)
        launch_move<KZ_PLAIN_MOVE>(backend, *pass);
    else if (pass->move.kind == KZ_MOVE_WITH_BARRIERS)
        launch_move<KZ_MOVE_WITH_BARRIERS>(backend, *pass);
    else
        launch_move<KZ_ANY_MOVE>(backend, *pass);
}

} // namespace kudzu
