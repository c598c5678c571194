#include "dispersal/move_plan.h"

#include "dispersal/split.h"
#include "world/routes/routes.h"

#include <stdlib.h>

/* In instructions for a cell: a jump, a stencil beyond the eight neighbours, and each cell of its
 * reach. An attracted jump is proposed many times over where the attraction is low. */
enum { JUMP = 500, ATTRACTED_JUMP = 1000 * JUMP, WIDE_STENCIL = 200, CELL_OF_REACH = 4 };

static bool has_own_part(const kz_kernel *kernel) {
    return (kernel->permeability.given || kernel->attraction.given) &&
           kernel->kind != KZ_KERNEL_UNIFORM && !kz_has_routes(kernel);
}

/* A stencil costs movers little, so it holds all of a matrix that it can. */
static int least_reach(const kz_kernel *kernel) {
    if (kernel->kind != KZ_KERNEL_MATRIX)
        return 1;
    int side =
        kernel->weight_rows > kernel->weight_cols ? kernel->weight_rows : kernel->weight_cols;
    return side / 2 < KZ_MAX_REACH ? side / 2 : KZ_MAX_REACH;
}

/* For the entries that have no part of their own. `cost` is that of a crowded cell whose movers all
 * jump. */
static bool choose_reach(const kz_kernels *kernels, const kz_world *world, double cost, int *reach,
                         kz_error *error) {
    double costs[KZ_MAX_REACH + 1] = {0};
    *reach = 1;
    for (const kz_kernel *kernel = kernels->entries; kernel < kernels->entries + kernels->count;
         kernel++) {
        if (has_own_part(kernel) || kz_only_jumps(kernel))
            continue;
        kz_entry entry = {0};
        if (!kz_measure_entry(&entry, kernel, world, error))
            return false;
        for (int cells = 1; cells <= KZ_MAX_REACH; cells++)
            costs[cells] += cost * kz_jump_share(&entry, cells, cells);
        *reach = least_reach(kernel) > *reach ? least_reach(kernel) : *reach;
    }
    for (int cells = *reach; cells <= KZ_MAX_REACH; cells++) {
        costs[cells] += WIDE_STENCIL * (cells > 1) + CELL_OF_REACH * cells;
        *reach = costs[cells] < costs[*reach] ? cells : *reach;
    }
    return true;
}

static bool plan_with_reach(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                            bool wrap, double cost, kz_error *error) {
    int reach = 0;
    return choose_reach(kernels, world, cost, &reach, error) &&
           kz_plan_make_movement(plan, kernels, world, wrap, reach, error);
}

/* Plans the entry as if on open and even land, and keeps its jump as the part's tail. */
static bool add_own_part(kz_move_plan *plan, const kz_kernel *kernel, int slot,
                         const kz_world *world, bool wrap, double crowd, kz_error *error) {
    bool attracted = kernel->attraction.given;
    kz_kernel plain = *kernel;
    plain.permeability.given = plain.attraction.given = false;
    kz_plan alone;
    if (!plan_with_reach(&alone, &(kz_kernels){&plain, 1}, world, wrap,
                         crowd * (attracted ? ATTRACTED_JUMP : JUMP), error))
        return false;
    int index = plan->part_count++;
    kz_move_part *part = &plan->parts[index];
    part->slot = slot;
    if (alone.jump_count > 0)
        part->tail = alone.jumps[--alone.jump_count];
    bool ok = kz_hop_tables_make(&plan->tables[index], part, alone.weights, alone.reach_rows,
                                 part->tail.share, attracted, error);
    kz_plan_free(&alone);
    return ok;
}

static int slot_of(const kz_plan *whole, int entry) {
    for (int slot = 0; slot < whole->jump_count; slot++)
        if (whole->entry_of_jump[slot] == entry)
            return slot;
    return -1;
}

/* An entry under permeability has no jump if nobody leaves the cell. Its movers join the others. */
static bool add_parts(kz_move_plan *plan, kz_plan *whole, const kz_kernels *kernels, bool wrap,
                      double crowd, double shares[KZ_MOVE_PARTS], kz_error *error) {
    double others = 0;
    double jumping = 0;
    for (int i = 0; i < kernels->count; i++) {
        const kz_kernel *kernel = &kernels->entries[i];
        int slot = slot_of(whole, i);
        if (has_own_part(kernel) && slot >= 0) {
            shares[plan->part_count] = kernel->share;
            if (!add_own_part(plan, kernel, slot, whole->world, wrap, crowd, error))
                return false;
            continue;
        }
        others += kernel->share;
        jumping += slot >= 0 ? whole->jumps[slot].share : 0;
        if (has_own_part(kernel))
            whole->weights[kz_offset_count((kz_offsets){0, whole->reach_rows, whole->reach_cols}) /
                           2] += kernel->share;
    }
    if (others < 1e-30)
        return true;
    int index = plan->part_count++;
    shares[index] = others;
    plan->parts[index].slot = -1;
    return kz_hop_tables_make(&plan->tables[index], &plan->parts[index], whole->weights,
                              whole->reach_rows, jumping, false, error);
}

bool kz_move_plan_make(kz_move_plan *plan, kz_plan *whole, const kz_kernels *kernels,
                       const kz_world *world, bool wrap, double crowd, kz_error *error) {
    double shares[KZ_MOVE_PARTS] = {0};
    if (!plan_with_reach(whole, kernels, world, wrap, crowd * JUMP, error) ||
        !add_parts(plan, whole, kernels, wrap, crowd, shares, error))
        return false;
    double later = 0;
    for (int i = plan->part_count - 1; i >= 0; i--) {
        plan->parts[i].chance = kz_chance_of_odds(shares[i], later);
        later += shares[i];
    }
    /* Shares such as 0.7, 0.2 and 0.1 leave a trace of rounding, where no one is meant to stay. */
    plan->leaving = kz_chance_of_odds(later, 1 - later < 0x1p-50 ? 0 : 1 - later);
    return true;
}

void kz_move_plan_free(kz_move_plan *plan) {
    for (int i = 0; i < plan->part_count; i++) {
        free(plan->tables[i].block);
        free((void *)kz_kernel_table(&plan->parts[i].tail));
    }
    plan->part_count = 0;
}
