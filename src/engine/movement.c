#include "engine/movement.h"

#include "kernels/model/dispersal/move_pass.h"

#include <stdlib.h>

struct kz_movement {
    kz_transport transport;
    kz_move move;
};

size_t kz_movement_bytes(const kz_scenario *scenario, const kz_world *world) {
    size_t bytes = 0;
    for (int stage = 0; world && stage < scenario->population.stage_count; stage++) {
        kz_error ignored;
        kz_transport movement = {0};
        if (scenario->population.stages[stage].movement.count > 0)
            kz_transport_plan(&movement, scenario, stage, world, &ignored);
        bytes += kz_transport_bytes(&movement);
        kz_transport_free(&movement);
    }
    return bytes;
}

static double sent_to(const kz_plan *plan, int down, int across) {
    return plan->weights[(size_t)(down + plan->reach_rows) * (2 * plan->reach_cols + 1) + across +
                         plan->reach_cols];
}

static int likeliest_first(const void *a, const void *b) {
    const kz_hop *left = a;
    const kz_hop *right = b;
    if (left->share != right->share)
        return left->share > right->share ? -1 : 1;
    return left->down != right->down ? left->down - right->down : left->across - right->across;
}

static bool send_destinations(struct kz_movement *movement, kz_arena *arena, kz_error *error) {
    const kz_transport *transport = &movement->transport;
    const kz_plan *plan = &transport->plan;
    kz_move *move = &movement->move;
    kz_hop *hops = kz_allocate((size_t)(2 * plan->reach_rows + 1) * (2 * plan->reach_cols + 1),
                               sizeof *hops, error);
    if (!hops)
        return false;
    for (int down = -plan->reach_rows; down <= plan->reach_rows; down++)
        for (int across = -plan->reach_cols; across <= plan->reach_cols; across++)
            if (sent_to(plan, down, across) > 0)
                hops[move->hop_count++] = (kz_hop){down, across, sent_to(plan, down, across), 0};
    qsort(hops, (size_t)move->hop_count, sizeof *hops, likeliest_first);
    for (int i = move->hop_count - 1; i >= 0; i--)
        hops[i].onward = move->hopping += hops[i].share;
    move->staying = 1;
    for (int i = 0; i < transport->kernels->count; i++)
        move->staying -= transport->kernels->entries[i].share;
    /* Shares such as 0.7, 0.2 and 0.1 leave a trace of rounding, where no one is meant to stay. */
    if (move->staying < 0x1p-50)
        move->staying = 0;
    move->hops = kz_arena_upload(arena, hops, move->hop_count * sizeof *hops, error);
    free(hops);
    return move->hops;
}

bool kz_movement_open(kz_run *run, kz_error *error) {
    const kz_population *population = &run->scenario->population;
    for (int stage = 0; stage < population->stage_count; stage++) {
        if (population->stages[stage].movement.count == 0)
            continue;
        if (!run->movement)
            run->movement =
                kz_allocate((size_t)population->stage_count, sizeof *run->movement, error);
        if (!run->movement)
            return false;
        struct kz_movement *movement = &run->movement[stage];
        movement->move.stage = stage;
        if (!kz_transport_plan(&movement->transport, run->scenario, stage, run->world, error) ||
            !kz_transport_send_jumps(&movement->transport, &run->quantities, error) ||
            !send_destinations(movement, &run->arena, error))
            return false;
    }
    return true;
}

void kz_movement_close(kz_run *run) {
    for (int stage = 0; run->movement && stage < run->scenario->population.stage_count; stage++)
        kz_transport_free(&run->movement[stage].transport);
    free(run->movement);
}

bool kz_move_stages(kz_run *run, kz_error *error) {
    for (int stage = 0; run->movement && stage < run->scenario->population.stage_count; stage++) {
        struct kz_movement *movement = &run->movement[stage];
        if (!movement->transport.kernels)
            continue;
        if (!kz_transport_follow(&movement->transport, &run->quantities, error))
            return false;
        kz_move_pass pass = {run->pass.population, run->pass.events, movement->move};
        pass.move.jumps = movement->transport.jumps;
        pass.move.marks = kz_state_plane(&run->state, KZ_STATE_ABUNDANCE);
        run->backend->move(run->backend, &pass);
    }
    return true;
}
