/* The scatter rules: propagules that fly beyond the stencil, and individuals that move. */
#pragma once

#include "kernels/model/community.h"
#include "kernels/model/flight.h"
#include "kernels/model/transform.h"

/* More flights from one cell in one step would take minutes, and end the run instead. So would more
 * swarms from all cells, which are counted only where there are whole ones. */
enum { KZ_FLIGHT_SLOTS = 8, KZ_MAX_FLIGHTS = 1 << 24, KZ_SWARM = 1 << 16, KZ_MAX_SWARMS = 1 << 12 };

typedef struct {
    kz_flight flights[KZ_FLIGHT_SLOTS];
    int count;
    double share; /* of them all */
} kz_flights;

KZ_RULE int kz_flight_at(const kz_flights *flights, double level) {
    int chosen = 0;
    double left = level * flights->share;
    for (; chosen + 1 < flights->count && left > flights->flights[chosen].share; chosen++)
        left -= flights->flights[chosen].share;
    return chosen;
}

/* Takes a second word only if the first cannot decide. */
KZ_RULE const kz_flight *kz_pick_flight(const kz_flights *flights, kz_stream *stream) {
    if (flights->count == 1)
        return flights->flights;
    uint32_t first = kz_bits(stream);
    int chosen = kz_flight_at(flights, first * 0x1p-32);
    if (chosen != kz_flight_at(flights, (first + 1.0) * 0x1p-32))
        chosen = kz_flight_at(flights, kz_uniform_of(first, kz_bits(stream)));
    return &flights->flights[chosen];
}

KZ_RULE bool kz_can_fly(const kz_community *community, uint32_t flights) {
    if (flights < KZ_SWARM)
        return true;
    if (flights <= KZ_MAX_FLIGHTS && !kz_is_raised(community->grounded) &&
        kz_add32(&community->alarms->swarms, flights / KZ_SWARM) + flights / KZ_SWARM <=
            KZ_MAX_SWARMS)
        return true;
    kz_raise(&community->alarms->too_many_flights);
    kz_raise(community->grounded);
    return false;
}

enum { KZ_TURNS_A_LOOK = 16 }; /* on a GPU */

/* Whether a loop over travellers must give up, in that `turn` of it. `place` is any number that
 * differs between loops. */
KZ_RULE bool kz_is_interrupted(const kz_community *community, uint32_t turn, int place) {
#ifdef __CUDACC__
    /* The host's memory is slow to read. So few look there, and they tell the others. */
    enum { LOOKS_A_HOST_READ = 512 };
    if (turn % KZ_TURNS_A_LOOK != KZ_TURNS_A_LOOK - 1)
        return false;
    if (*(const volatile uint8_t *)community->grounded)
        return true;
    if ((turn / KZ_TURNS_A_LOOK + place) % LOOKS_A_HOST_READ != 0 ||
        !*(const volatile uint8_t *)community->interrupt)
        return false;
    kz_raise(community->grounded);
#else
    (void)turn, (void)place;
    if (!kz_is_raised(community->interrupt))
        return false;
#endif
    kz_raise(&community->alarms->interrupted);
    return true;
}

KZ_RULE void kz_deliver(const kz_community *community, uint32_t *map, uint8_t *tiles, int row,
                        int col, uint32_t count) {
    uint32_t before = kz_add32(map + kz_cell(&community->shape, row, col), count);
    kz_flag_tile_of(tiles, &community->shape, row, col);
    if (before > UINT32_MAX - count)
        kz_raise(&community->alarms->overflow);
}

typedef struct {
    kz_flights flights;
    kz_parents parents;
    uint32_t *landed;
    uint8_t *landed_tiles;
    int entry;   /* tells apart the passes of one step */
    float grain; /* if not 0, only the crumbs of the output fly */
} kz_jump;

/* How many propagules are expected to fly from each lane. */
KZ_RULE void kz_load_jump_means(const kz_jump *jump, size_t cell, float means[KZ_LANES]) {
    kz_load_output(&jump->parents, cell, means);
    if (jump->grain > 0.0F)
        KZ_EACH_LANE (lane)
            means[lane] = kz_crumbs_of(means[lane], jump->grain);
    KZ_EACH_LANE (lane)
        means[lane] *= (float)jump->flights.share;
}

/* How many propagules fly from each lane. Says whether any may. */
KZ_RULE bool kz_count_jumps(const kz_community *community, const kz_jump *jump, size_t cell,
                            uint32_t counts[KZ_LANES]) {
    float means[KZ_LANES];
    kz_load_jump_means(jump, cell, means);
    if (!kz_poissons(&community->random, cell, kz_purpose(KZ_DRAW_JUMP, jump->entry), means,
                     counts))
        return false;
    uint32_t most = 0;
    KZ_EACH_LANE (lane)
        most = counts[lane] > most ? counts[lane] : most;
    if (most >= KZ_SWARM)
        KZ_EACH_LANE (lane)
            counts[lane] = kz_can_fly(community, counts[lane]) ? counts[lane] : 0;
    return true;
}

/* Flies one of a cell's propagules. True if kz_count_landing is still to be called for the cell
 * that `row` and `col` then name. */
KZ_RULE bool kz_fly_propagule(const kz_community *community, const kz_jump *jump, int *row,
                              int *col, uint32_t propagule) {
    const kz_shape *shape = &community->shape;
    kz_stream stream = kz_stream_of_individual(&community->random, kz_cell(shape, *row, *col),
                                               kz_purpose(KZ_DRAW_FLY, jump->entry), propagule);
    const kz_flight *flight = kz_pick_flight(&jump->flights, &stream);
    kz_landing landing = kz_fly(flight, shape, &stream, row, col);
    if (landing != KZ_LANDED && landing != KZ_STRANDED)
        return false;
    if (!kz_places_table(flight))
        return true;
    kz_deliver(community, jump->landed, jump->landed_tiles, *row, *col, 1);
    return false;
}

/* Unless places draw them together, a cell gets about as many as one sends at most. That cannot
 * overflow, so there is no need to wait for the sum. */
KZ_RULE void kz_count_landing(const kz_shape *shape, const kz_jump *jump, int row, int col) {
    kz_add32(jump->landed + kz_cell(shape, row, col), 1);
    kz_flag_tile_of(jump->landed_tiles, shape, row, col);
}

KZ_RULE void kz_jump_one(const kz_community *community, const kz_jump *jump, int row, int col,
                         uint32_t propagule) {
    if (kz_fly_propagule(community, jump, &row, &col, propagule))
        kz_count_landing(&community->shape, jump, row, col);
}

KZ_RARE void kz_jump_from(const kz_community *community, const kz_jump *jump, int row, int col,
                          uint32_t count) {
    for (uint32_t propagule = 0;
         propagule < count && !kz_is_interrupted(community, propagule, row + col); propagule++)
        kz_jump_one(community, jump, row, col, propagule);
}

KZ_RULE void kz_jump_lanes(const kz_community *community, const kz_jump *jump, int row, int col) {
    uint32_t counts[KZ_LANES];
    if (kz_count_jumps(community, jump, kz_cell(&community->shape, row, col), counts))
        KZ_EACH_LANE_WITH (lane, counts)
            kz_jump_from(community, jump, row, col + (int)lane, counts[lane]);
}

/* A near destination of movers, with the share that goes there or to one later in the list. */
typedef struct {
    int down, across;
    double share, onward;
} kz_hop;

typedef struct {
    kz_flights flights;
    const kz_hop *hops;
    int hop_count;
    double hopping, staying; /* with the flights' share, they sum to 1 */
    int stage;
    kz_plane marks; /* says which cells are outside, and is not the stage's own, which changes */
} kz_move;

KZ_RULE void kz_send_movers(const kz_community *community, const kz_move *move, int row, int col,
                            uint32_t count, kz_losses *losses) {
    const kz_shape *shape = &community->shape;
    if (count == 0)
        return;
    if (kz_find_on_map(shape, &row, &col) && kz_is_inside(move->marks, kz_cell(shape, row, col)))
        kz_deliver(community, community->stages[move->stage].incoming, community->live, row, col,
                   count);
    else
        losses->lost += count;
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

/* A few pick one by one; a crowd is split by a binomial for each destination. */
KZ_RULE void kz_hop_from(const kz_community *community, const kz_move *move, kz_stream *stream,
                         int row, int col, uint32_t count, kz_losses *losses) {
    bool few = count < 2 * (uint32_t)move->hop_count && move->hop_count > 1;
    for (int index = 0; count > 0 && !kz_is_interrupted(community, (uint32_t)index, row + col);
         index++) {
        const kz_hop *hop = few ? kz_pick_hop(move, stream) : &move->hops[index];
        uint32_t going = 1;
        if (!few) {
            double later = index + 1 < move->hop_count ? hop[1].onward : 0.0;
            going = kz_binomial(stream, count, hop->share / hop->onward, later / hop->onward);
        }
        kz_send_movers(community, move, row + hop->down, col + hop->across, going, losses);
        count -= going;
    }
}

KZ_RARE void kz_move_from(const kz_community *community, const kz_move *move, int from_row,
                          int from_col, uint32_t count, kz_losses *losses) {
    const kz_shape *shape = &community->shape;
    size_t cell = kz_cell(shape, from_row, from_col);
    kz_stream stream =
        kz_stream_of(&community->random, cell, kz_purpose(KZ_DRAW_MOVE, move->stage));
    double grounded = move->hopping + move->staying;
    uint32_t flying = kz_binomial(&stream, count, move->flights.share, grounded);
    if (!kz_can_fly(community, flying))
        return;
    uint32_t hopping = 0;
    if (move->hop_count > 0)
        hopping = kz_binomial(&stream, count - flying, move->hopping / grounded,
                              move->staying / grounded);
    kz_hop_from(community, move, &stream, from_row, from_col, hopping, losses);
    count -= flying + hopping;
    for (uint32_t mover = 0;
         mover < flying && !kz_is_interrupted(community, mover, from_row + from_col); mover++) {
        int row = from_row;
        int col = from_col;
        kz_landing landing =
            kz_fly(kz_pick_flight(&move->flights, &stream), shape, &stream, &row, &col);
        if (landing == KZ_LANDED)
            kz_send_movers(community, move, row, col, 1, losses);
        count += landing == KZ_BLOCKED || landing == KZ_STRANDED;
        losses->lost += landing == KZ_OFF_MAP;
    }
    kz_set_count(community->stages[move->stage].counts, cell, count);
}

KZ_RULE void kz_move_lanes(const kz_community *community, const kz_move *move, int row, int col,
                           kz_losses *losses) {
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(community->stages[move->stage].counts, kz_cell(&community->shape, row, col),
                   counts, outside);
    KZ_EACH_LANE_WITH (lane, counts)
        kz_move_from(community, move, row, col + (int)lane, counts[lane], losses);
}

KZ_RARE void kz_settle_cell(const kz_community *community, size_t cell, kz_losses *losses) {
    uint32_t seeking[KZ_STAGE_SLOTS] = {0};
    uint64_t refused = 0;
    for (int stage = 0; stage < community->stage_count; stage++) {
        uint32_t *incoming = community->stages[stage].incoming;
        if (!incoming)
            continue;
        if (kz_needs_room(community, stage))
            seeking[stage] = incoming[cell];
        else
            kz_join_stage(community, stage, cell, incoming[cell]);
        refused += seeking[stage];
        incoming[cell] = 0;
    }
    kz_stream stream = kz_stream_of(&community->random, cell, kz_purpose(KZ_DRAW_SETTLE, 0));
    kz_share_room(&stream, seeking, community->stage_count, kz_room_at(community, cell));
    for (int stage = 0; stage < community->stage_count; stage++) {
        kz_join_stage(community, stage, cell, seeking[stage]);
        refused -= seeking[stage];
    }
    losses->lost += refused;
    losses->lost_crowding += refused;
}

KZ_RULE void kz_settle(const kz_community *community, size_t cell, kz_losses *losses) {
    uint32_t waiting[KZ_LANES] = {0};
    for (int stage = 0; stage < community->stage_count; stage++) {
        const uint32_t *incoming = community->stages[stage].incoming;
        if (incoming)
            KZ_EACH_LANE (lane)
                waiting[lane] |= incoming[cell + lane];
    }
    KZ_EACH_LANE_WITH (lane, waiting)
        kz_settle_cell(community, cell + lane, losses);
}
