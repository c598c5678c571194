/* The scatter rules: propagules that jump beyond the stencil, and individuals that move. */
#pragma once

#include "kernels/model/dispersal/fft_dispersal.h"
#include "kernels/model/dispersal/jump.h"
#include "kernels/model/population/population_state.h"
#include "kernels/model/random/lane_samplers.h"

/* More jumps from one cell in one step would take minutes, and end the run instead. So would more
 * than KZ_MAX_JUMP_BATCHES x KZ_JUMP_BATCH from all cells, where each cell's are rounded down to a
 * multiple of KZ_JUMP_BATCH. */
enum {
    KZ_JUMP_SLOTS = 8,
    KZ_MAX_JUMPS = 1 << 24,
    KZ_JUMP_BATCH = 1 << 16,
    KZ_MAX_JUMP_BATCHES = 1 << 12
};

static_assert(KZ_MAX_JUMPS <= UINT64_C(1) << KZ_INDIVIDUAL_BITS, "each jump has a key of its own");
static_assert((int)KZ_STAGE_SLOTS <= (int)KZ_PROCESS_ENTRIES, "each stage has streams of its own");

typedef struct {
    kz_jump_kernel jumps[KZ_JUMP_SLOTS];
    int count;
    double share; /* of them all */
} kz_jumps;

KZ_RULE int kz_jump_kernel_at(const kz_jumps *jumps, double level) {
    int chosen = 0;
    double left = level * jumps->share;
    for (; chosen + 1 < jumps->count && left > jumps->jumps[chosen].share; chosen++)
        left -= jumps->jumps[chosen].share;
    return chosen;
}

/* Takes a second word only if the first cannot decide. */
KZ_RULE const kz_jump_kernel *kz_pick_jump(const kz_jumps *jumps, kz_stream *stream) {
    if (jumps->count == 1)
        return jumps->jumps;
    uint32_t first = kz_bits(stream);
    int chosen = kz_jump_kernel_at(jumps, first * 0x1p-32);
    if (chosen != kz_jump_kernel_at(jumps, (first + 1.0) * 0x1p-32))
        chosen = kz_jump_kernel_at(jumps, kz_uniform_of(first, kz_bits(stream)));
    return &jumps->jumps[chosen];
}

KZ_RULE bool kz_check_jump_limits(const kz_population_state *population, uint32_t jumps) {
    if (jumps < KZ_JUMP_BATCH)
        return true;
    if (jumps <= KZ_MAX_JUMPS && !kz_flag_is_set(population->abort_flag) &&
        kz_add32(&population->alarms->jump_batches, jumps / KZ_JUMP_BATCH) +
                jumps / KZ_JUMP_BATCH <=
            KZ_MAX_JUMP_BATCHES)
        return true;
    kz_set_flag(&population->alarms->too_many_jumps);
    kz_set_flag(population->abort_flag);
    return false;
}

enum { KZ_POLL_INTERVAL = 16 }; /* on a GPU */

/* Whether a loop over individuals must stop at this iteration. `offset` is any number that differs
 * between loops. */
KZ_RULE bool kz_is_interrupted(const kz_population_state *population, uint32_t iteration,
                               int offset) {
#ifdef __CUDACC__
    /* Host memory is slow to read, so few threads poll it, and they set the device's abort flag for
     * the rest. */
    enum { POLLS_PER_HOST_READ = 512 };
    if (iteration % KZ_POLL_INTERVAL != KZ_POLL_INTERVAL - 1)
        return false;
    if (*(const volatile uint8_t *)population->abort_flag)
        return true;
    if ((iteration / KZ_POLL_INTERVAL + offset) % POLLS_PER_HOST_READ != 0 ||
        !*(const volatile uint8_t *)population->interrupt)
        return false;
    kz_set_flag(population->abort_flag);
#else
    (void)iteration, (void)offset;
    if (!kz_flag_is_set(population->interrupt))
        return false;
#endif
    kz_set_flag(&population->alarms->interrupted);
    return true;
}

KZ_RULE void kz_deliver(const kz_population_state *population, uint32_t *map, uint8_t *tiles,
                        int row, int col, uint32_t count) {
    uint32_t before = kz_add32(map + kz_cell(&population->shape, row, col), count);
    kz_flag_tile_of(tiles, &population->shape, row, col);
    if (before > UINT32_MAX - count)
        kz_set_flag(&population->alarms->overflow);
}

typedef struct {
    kz_jumps jumps;
    kz_parents parents;
    uint32_t *landed;
    uint8_t *landed_tiles;
    int entry;     /* tells apart the passes of one step */
    float quantum; /* if not 0, only the residual of the output jumps */
} kz_jump_pass;

/* How many propagules are expected to jump from each lane. */
KZ_RULE void kz_load_jump_means(const kz_jump_pass *jump_pass, size_t cell, float means[KZ_LANES]) {
    kz_load_output(&jump_pass->parents, cell, means);
    if (jump_pass->quantum > 0.0F)
        KZ_EACH_LANE (lane)
            means[lane] = kz_residual_of(means[lane], jump_pass->quantum);
    KZ_EACH_LANE (lane)
        means[lane] *= (float)jump_pass->jumps.share;
}

/* How many propagules jump from each lane. Says whether any may. */
KZ_RULE bool kz_count_jumps(const kz_population_state *population, const kz_jump_pass *jump_pass,
                            size_t cell, uint32_t counts[KZ_LANES]) {
    float means[KZ_LANES];
    kz_load_jump_means(jump_pass, cell, means);
    if (!kz_poissons(&population->random, cell, kz_purpose(KZ_DRAW_JUMP_COUNT, jump_pass->entry),
                     means, counts))
        return false;
    uint32_t most = 0;
    KZ_EACH_LANE (lane)
        most = counts[lane] > most ? counts[lane] : most;
    if (most >= KZ_JUMP_BATCH)
        KZ_EACH_LANE (lane)
            counts[lane] = kz_check_jump_limits(population, counts[lane]) ? counts[lane] : 0;
    return true;
}

/* Draws the jump of one of a cell's propagules. True if kz_count_landing is still to be called for
 * the cell that `row` and `col` then name. */
KZ_RULE bool kz_jump_propagule(const kz_population_state *population, const kz_jump_pass *jump_pass,
                               int *row, int *col, uint32_t propagule) {
    const kz_shape *shape = &population->shape;
    kz_stream stream =
        kz_stream_of_individual(&population->random, kz_cell(shape, *row, *col),
                                kz_purpose(KZ_DRAW_DESTINATION, jump_pass->entry), propagule);
    const kz_jump_kernel *jump = kz_pick_jump(&jump_pass->jumps, &stream);
    kz_landing landing = kz_draw_jump(jump, shape, &stream, row, col);
    if (landing != KZ_LANDED && landing != KZ_STRANDED)
        return false;
    if (!kz_places_table(jump))
        return true;
    kz_deliver(population, jump_pass->landed, jump_pass->landed_tiles, *row, *col, 1);
    return false;
}

/* Without attraction or routes, a cell gets at most about as many as one sends. That cannot
 * overflow, so there is no need to wait for the atomic add's result. */
KZ_RULE void kz_count_landing(const kz_shape *shape, const kz_jump_pass *jump_pass, int row,
                              int col) {
    kz_add32(jump_pass->landed + kz_cell(shape, row, col), 1);
    kz_flag_tile_of(jump_pass->landed_tiles, shape, row, col);
}

KZ_RULE void kz_jump_one(const kz_population_state *population, const kz_jump_pass *jump_pass,
                         int row, int col, uint32_t propagule) {
    if (kz_jump_propagule(population, jump_pass, &row, &col, propagule))
        kz_count_landing(&population->shape, jump_pass, row, col);
}

KZ_RARE void kz_jump_from(const kz_population_state *population, const kz_jump_pass *jump_pass,
                          int row, int col, uint32_t count) {
    for (uint32_t propagule = 0;
         propagule < count && !kz_is_interrupted(population, propagule, row + col); propagule++)
        kz_jump_one(population, jump_pass, row, col, propagule);
}

KZ_RULE void kz_jump_lanes(const kz_population_state *population, const kz_jump_pass *jump_pass,
                           int row, int col) {
    uint32_t counts[KZ_LANES];
    if (kz_count_jumps(population, jump_pass, kz_cell(&population->shape, row, col), counts))
        KZ_EACH_LANE_WITH (lane, counts)
            kz_jump_from(population, jump_pass, row, col + (int)lane, counts[lane]);
}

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

KZ_RARE void kz_settle_cell(const kz_population_state *population, size_t cell,
                            kz_event_counts *events) {
    uint32_t seeking[KZ_STAGE_SLOTS] = {0};
    uint64_t refused = 0;
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t *incoming = population->stages[stage].incoming;
        if (!incoming)
            continue;
        if (kz_needs_room(population, stage))
            seeking[stage] = incoming[cell];
        else
            kz_join_stage(population, stage, cell, incoming[cell]);
        refused += seeking[stage];
        incoming[cell] = 0;
    }
    kz_stream stream = kz_stream_of(&population->random, cell, kz_purpose(KZ_DRAW_SETTLE, 0));
    kz_share_room(&stream, seeking, population->stage_count, kz_room_at(population, cell));
    for (int stage = 0; stage < population->stage_count; stage++) {
        kz_join_stage(population, stage, cell, seeking[stage]);
        refused -= seeking[stage];
    }
    events->lost += refused;
    events->lost_crowding += refused;
}

KZ_RULE void kz_settle(const kz_population_state *population, size_t cell,
                       kz_event_counts *events) {
    uint32_t waiting[KZ_LANES] = {0};
    for (int stage = 0; stage < population->stage_count; stage++) {
        const uint32_t *incoming = population->stages[stage].incoming;
        if (incoming)
            KZ_EACH_LANE (lane)
                waiting[lane] |= incoming[cell + lane];
    }
    KZ_EACH_LANE_WITH (lane, waiting)
        kz_settle_cell(population, cell + lane, events);
}
