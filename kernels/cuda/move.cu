/* The move pass. A block takes a tile at a time, and each of its warps a row. */
#include "kernels/model/dispersal/move.h"

#include "kernels/cuda/tile_scheduler.cuh"

namespace kudzu {

/* What the cells of a warp's row have queued, and how much work comes before each. */
struct RowQueue {
    kz_lanes32 queued[WARP], starts[WARP];
};

union QueueMemory {
    RowQueue rows[WARPS];
    float squares[KZ_MOST_LAND_SQUARES]; /* before any row */
};

static __device__ QueueMemory &queue_memory() {
    __shared__ QueueMemory memory;
    return memory;
}

/* Cells queue very different numbers of movers, so a warp shares those of its row evenly among its
 * threads. Under XORWOW a cell's must go in order, and so by one thread. All threads call
 * `send`, whose first argument says whether they have an item. */
template <class Count, class Send>
static __device__ __forceinline__ uint64_t share_row(const kz_movers &movers, int row, int col,
                                                     const kz_lanes32 &queued, Count items_of,
                                                     Send send) {
    const kz_population_state &population = movers.pass->population;
    RowQueue &queue = queue_memory().rows[warp_index()];
    kz_lanes32 starts;
    uint32_t mine = 0;
    KZ_EACH_LANE (lane) {
        starts.at[lane] = mine;
        mine += items_of(queued.at[lane]);
    }
    rejoin_warp();
    uint32_t before = warp_exclusive_sum(mine);
    uint32_t total = __shfl_sync(ALL_LANES, before + mine, WARP - 1);
    KZ_EACH_LANE (lane)
        starts.at[lane] += before;
    queue.starts[lane_index()] = starts;
    queue.queued[lane_index()] = queued;
    rejoin_warp();
    const auto *first_of = reinterpret_cast<const uint32_t *>(queue.starts);
    auto *queued_in = reinterpret_cast<uint32_t *>(queue.queued);
    bool in_order = kz_move_random(&movers, 0).xorwow;
    uint32_t item = in_order ? before : lane_index();
    uint32_t end = in_order ? before + mine : total;
    int west = col - lane_index() * KZ_LANES;
    uint32_t lost = 0;
    for (uint32_t iteration = 0; __any_sync(ALL_LANES, item < end); iteration++) {
        int source = 0;
#pragma unroll
        for (int half = KZ_TILE_COLS / 2; half > 0; half /= 2)
            source += first_of[source + half] <= item ? half : 0;
        lost += send(item < end, west + source, queued_in[source], item - first_of[source]);
        item += in_order ? 1 : WARP;
        rejoin_warp();
        if (iteration % KZ_POLL_INTERVAL == KZ_POLL_INTERVAL - 1 &&
            __any_sync(ALL_LANES, kz_is_interrupted(&population, iteration, row + west)))
            break;
    }
    rejoin_warp();
    return lost;
}

} // namespace kudzu

KZ_RULE uint64_t kz_hop_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued) {
    const kz_move_pass *pass = movers->pass;
    const kz_alias_column *columns = kz_part_of(movers)->columns;
    return kudzu::share_row(
        *movers, row, col, *queued, [](uint32_t mine) { return kz_hop_batches(mine); },
        [&](bool due, int source, uint32_t mine, uint32_t batch) {
            size_t cell = kz_cell(&pass->population.shape, row, source);
            return due ? kz_hop_batch(movers, columns, row, source, mine, batch,
                                      kz_hop_words(movers, cell, batch))
                       : 0;
        });
}

KZ_RULE uint64_t kz_fly_lanes(const kz_movers *movers, int row, int col, const kz_lanes32 *queued) {
    return kudzu::share_row(
        *movers, row, col, *queued, [](uint32_t mine) { return kz_queued_count(mine); },
        [&](bool due, int source, uint32_t mine, uint32_t mover) {
            kz_flight flight;
            if (due)
                flight = kz_fly(movers, row, source, kz_queued_level(mine), mover);
            kudzu::rejoin_warp();
            return due ? kz_end_flight(movers->pass, row, source, flight) : 0;
        });
}

KZ_RULE uint64_t kz_fly_attracted_lanes(const kz_movers *movers, int row, int col,
                                        const kz_source_odds odds[KZ_LANES], kz_lanes32 *queued) {
    using namespace kudzu;
    uint64_t lost = share_row(
        *movers, row, col, *queued, [](uint32_t mine) { return kz_queued_count(mine); },
        [&](bool due, int source, uint32_t &mine, uint32_t mover) {
            int owner = source % KZ_TILE_COLS / KZ_LANES;
            uint32_t level = kz_queued_level(mine);
            kz_source_odds own = {};
            KZ_EACH_LANE (lane) {
                kz_source_odds theirs = {__shfl_sync(ALL_LANES, odds[lane].groups, owner),
                                         __shfl_sync(ALL_LANES, odds[lane].others, owner),
                                         __shfl_sync(ALL_LANES, odds[lane].tail, owner)};
                own = source % KZ_LANES == lane ? theirs : own;
            }
            kz_attracted_flight result = {true};
            if (due)
                result = kz_fly_attracted(movers->pass, movers->part, row, source, level, mover,
                                          own, kz_attraction_bound(movers, row, source));
            rejoin_warp();
            if (result.to_groups)
                return 0U;
            atomicSub(&mine, 1);
            return kz_end_flight(movers->pass, row, source, result.flight);
        });
    *queued = queue_memory().rows[warp_index()].queued[lane_index()];
    return lost;
}

namespace kudzu {

static __device__ __noinline__ void find_surroundings(const kz_move_pass &pass,
                                                      const kz_move_part &part, kz_tile tile,
                                                      kz_surroundings &around) {
    float *squares = queue_memory().squares;
    for (int square = threadIdx.x; square < kz_land_square_count(&part); square += THREADS)
        squares[square] = kz_most_attraction_in(&pass, &part, tile, square);
    __syncthreads();
    if (threadIdx.x < KZ_LAND_SQUARES)
        kz_find_surroundings(&part, squares, threadIdx.x, &around);
    __syncthreads();
}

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

    static __device__ void run(const Pass &pass) {
        __shared__ TileScheduler scheduler;
        __shared__ uint32_t buffer[KZ_ARRIVAL_ROWS * KZ_ARRIVAL_COLS];
        __shared__ kz_surroundings around[KZ_MOVE_PARTS];
        const kz_population_state &population = pass.population;
        /* Many steps may be queued behind one that was interrupted. */
        scheduler.assign(population.shape, [&](kz_tile tile, int) {
            return kz_flag_is_set(population.live + tile.index) &&
                   !kz_flag_is_set(population.abort_flag);
        });
        bool cleared = false;
        uint64_t lost = 0;
        for (const kz_tile &tile : scheduler.tiles) {
            if (tile.index < 0)
                continue;
            for (int i = threadIdx.x; !cleared && i < KZ_ARRIVAL_ROWS * KZ_ARRIVAL_COLS;
                 i += THREADS)
                buffer[i] = 0;
            cleared = true;
            for (int part = 0; kind == KZ_ANY_MOVE && part < pass.move.part_count; part++)
                if (kz_is_attracted_part(&pass.move, pass.move.parts + part))
                    find_surroundings(pass, pass.move.parts[part], tile, around[part]);
            __syncthreads();
            kz_arrivals arrivals = kz_arrivals_of(&pass.move, tile, buffer);
            int end = min(tile.row + KZ_TILE_ROWS, population.shape.rows);
            for (int row = tile.row + warp_index(); row < end; row += WARPS) {
                lost += kz_move_lanes(&pass, kind, arrivals, around, row,
                                      tile.col + lane_index() * KZ_LANES);
                rejoin_warp();
            }
            __syncthreads();
            for (int row = tile.row - arrivals.margin + warp_index();
                 row < tile.row + KZ_TILE_ROWS + arrivals.margin; row += WARPS) {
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
    launch<Move<kind>>(backend, pass,
                       scheduler_blocks(backend, pass.population.shape, Move<kind>::RESIDENT));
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
