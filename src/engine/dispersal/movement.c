#include "engine/dispersal/movement.h"

#include "dispersal/move_plan.h"
#include "engine/dispersal/portions.h"
#include "engine/passes.h"
#include "world/routes/routes.h"

#include <stdlib.h>

/* Without a limit, counts may grow far beyond the guess at a crowded cell. */
#define UNLIMITED_GROWTH 100.0

struct kz_movement {
    kz_portions *portions; /* if its shares or winds change, in place of the rest */
    kz_transport transport;
    kz_move move;              /* but for what changes from step to step */
    int slots[KZ_MAX_KERNELS]; /* in the pass, for each of the transport's jumps; -1 without a part
                                */
};

static bool make_plan(kz_move_plan *plan, kz_transport *transport, kz_travellers who, double busy,
                      kz_error *error) {
    bool unlimited = who.population->competition == KZ_COMPETITION_NONE;
    double crowd = kz_crowd_of(who.scenario, who.population, who.world);
    transport->kernels = who.list;
    return kz_move_plan_make(plan, &transport->plan, who.list, who.world, who.scenario->grid.wrap,
                             busy * crowd * (unlimited ? UNLIMITED_GROWTH : 1), error);
}

static size_t plan_bytes(kz_travellers who, const kz_kernels *fixed, double busy) {
    kz_move_plan plan = {0};
    kz_transport transport = {0};
    who.list = fixed;
    make_plan(&plan, &transport, who, busy, &(kz_error){0});
    size_t bytes = kz_transport_bytes(&transport);
    for (int i = 0; i < plan.part_count; i++)
        bytes += sizeof plan.parts[i] + plan.tables[i].bytes;
    kz_move_plan_free(&plan);
    kz_transport_free(&transport);
    return bytes;
}

/* The pass has the jumps that it picks among first, and those of the parts from the last slot
 * down. */
static bool send_parts(struct kz_movement *movement, const kz_move_plan *plan, kz_arena *arena,
                       kz_error *error) {
    kz_move *move = &movement->move;
    kz_move_part parts[KZ_MOVE_PARTS];
    int slot = KZ_JUMP_SLOTS;
    for (int i = 0; i < KZ_MAX_KERNELS; i++)
        movement->slots[i] = -1;
    for (int i = 0; i < plan->part_count; i++) {
        kz_move_part *part = &parts[i];
        *part = plan->parts[i];
        const kz_hop_tables *tables = &plan->tables[i];
        const void *copy = kz_arena_upload(arena, tables->block, tables->bytes, error);
        if (!copy)
            return false;
        kz_hop_tables_place(tables, copy, part);
        if (part->slot >= 0) {
            movement->slots[part->slot] = --slot;
            part->slot = slot;
        }
        move->reach = part->reach > move->reach ? part->reach : move->reach;
    }
    /* A cell gets a count for each offset of each part, and under 2^31 movers one by one. */
    move->most_buffered = (uint32_t)((1U << 31) / KZ_MOVE_PARTS /
                                     kz_offset_count((kz_offsets){0, move->reach, move->reach}));
    move->leaving = plan->leaving;
    move->part_count = plan->part_count;
    move->parts = kz_arena_upload(arena, parts, plan->part_count * sizeof *parts, error);
    return move->parts;
}

static bool open_plan(void *self, kz_run *run, const kz_kernels *fixed, double busy,
                      kz_error *error) {
    struct kz_movement *movement = self;
    kz_travellers who = {run->scenario, run->world, run->population, fixed};
    kz_move_plan plan = {0};
    bool ok = make_plan(&plan, &movement->transport, who, busy, error) &&
              kz_transport_send_jumps(&movement->transport, run->quantities, error) &&
              send_parts(movement, &plan, &movement->transport.memory, error);
    kz_move_plan_free(&plan);
    return ok;
}

static void close_plan(void *self) {
    struct kz_movement *movement = self;
    kz_portions_close(movement->portions);
    kz_transport_free(&movement->transport);
}

static const kz_planner PLANNER = {sizeof(struct kz_movement), open_plan, close_plan, plan_bytes};

size_t kz_movement_bytes(const kz_scenario *scenario, const kz_population *population,
                         const kz_world *world) {
    size_t bytes = 0;
    for (int stage = 0; world && !population->host_kinds && stage < population->stage_count;
         stage++) {
        kz_travellers who = {scenario, world, population, &population->stages[stage].movement};
        if (who.list->count > 0)
            bytes += kz_kernels_change(who) ? kz_portions_bytes(who, &PLANNER)
                                            : plan_bytes(who, who.list, 1);
    }
    return bytes;
}

static bool open_stage(kz_run *run, int stage, kz_error *error) {
    struct kz_movement *movement = &run->movement[stage];
    const kz_kernels *list = &run->population->stages[stage].movement;
    if (!kz_kernels_change((kz_travellers){run->scenario, run->world, run->population, list}))
        return open_plan(movement, run, list, 1, error);
    movement->portions = kz_portions_open(run, list, &PLANNER, error);
    return movement->portions;
}

bool kz_movement_open(kz_run *run, kz_error *error) {
    const kz_population *population = run->population;
    for (int stage = 0; !population->host_kinds && stage < population->stage_count; stage++) {
        if (population->stages[stage].movement.count == 0)
            continue;
        if (!run->movement)
            run->movement =
                kz_allocate((size_t)population->stage_count, sizeof *run->movement, error);
        if (!run->movement || !open_stage(run, stage, error))
            return false;
    }
    return true;
}

void kz_movement_close(kz_run *run) {
    for (int stage = 0; run->movement && stage < run->population->stage_count; stage++)
        close_plan(&run->movement[stage]);
    free(run->movement);
    run->movement = NULL;
}

static void arrange_jumps(const struct kz_movement *movement, kz_jumps *jumps) {
    const kz_jumps *all = &movement->transport.jumps;
    for (int i = 0; i < all->count; i++) {
        int slot = movement->slots[i];
        jumps->jumps[slot < 0 ? jumps->count++ : slot] = all->jumps[i];
        jumps->share += slot < 0 ? all->jumps[i].share : 0;
    }
}

static kz_move_kind kind_of(const struct kz_movement *movement) {
    const kz_jumps *all = &movement->transport.jumps;
    kz_move_kind kind = KZ_PLAIN_MOVE;
    for (int i = 0; i < all->count; i++) {
        const kz_jump_kernel *jump = &all->jumps[i];
        if (kz_places_table(jump) || (movement->slots[i] < 0 && jump->kind != KZ_JUMP_RADIAL))
            return KZ_ANY_MOVE;
        kind = movement->slots[i] >= 0 ? KZ_MOVE_WITH_BARRIERS : kind;
    }
    return kind;
}

/* Only the land and routes keep a mover where it was. */
static bool may_stay(const kz_kernels *list) {
    bool may = false;
    for (const kz_kernel *entry = list->entries; entry < list->entries + list->count; entry++)
        may |= entry->permeability.given || entry->attraction.given || kz_has_routes(entry);
    return may;
}

static void pick_movers(kz_run *run, int stage, const kz_portion *portion) {
    kz_portion *pass = &run->pass.with.portion;
    *pass = *portion;
    pass->stage = stage;
    pass->may_stay = may_stay(&run->population->stages[stage].movement);
    if (!pass->closes || pass->may_stay)
        kz_run_pass(run, KZ_PASS_PORTION_MOVERS, true);
}

static bool move(kz_run *run, void *plan, const kz_portion *portion, void *of_stage,
                 kz_error *error) {
    struct kz_movement *movement = plan;
    int stage = *(const int *)of_stage;
    if (portion)
        pick_movers(run, stage, portion);
    if (!movement || movement->move.part_count == 0)
        return true;
    if (!kz_transport_follow(&movement->transport, run->quantities, error))
        return false;
    kz_move_pass pass = {run->pass.population, run->pass.events, movement->move};
    pass.move.stage = stage;
    pass.move.kind = run->scenario->xorwow ? KZ_ANY_MOVE : kind_of(movement);
    arrange_jumps(movement, &pass.move.jumps);
    pass.move.marks = kz_state_plane(&run->state, KZ_STATE_ABUNDANCE);
    if (portion) {
        pass.population.stages[stage].counts = (kz_plane){portion->scratch[0], KZ_UINT32};
        pass.move.leaving = (kz_chance){1, 0};
    }
    run->backend->move(run->backend, &pass);
    return true;
}

bool kz_move_stages(kz_run *run, kz_error *error) {
    for (int stage = 0; run->movement && stage < run->population->stage_count; stage++) {
        struct kz_movement *movement = &run->movement[stage];
        if (!(movement->portions ? kz_send_portions(run, movement->portions, move, &stage, error)
                                 : move(run, movement, NULL, &stage, error)))
            return false;
    }
    return true;
}
