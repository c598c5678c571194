#include "dispersal/move_plan.h"

#include <stdlib.h>

/* No run has individuals enough for a smaller share to move once. */
#define LEAST_SHARE 1e-29

/* An entry with no tail gets a jump that nobody takes, to carry its permeability. */
static int slot_of(kz_plan *whole, int entry) {
    for (int slot = 0; slot < whole->jump_count; slot++)
        if (whole->entry_of_jump[slot] == entry)
            return slot;
    whole->entry_of_jump[whole->jump_count] = entry;
    whole->jumps[whole->jump_count] = (kz_jump_kernel){.kind = KZ_JUMP_UNIFORM};
    return whole->jump_count++;
}

static bool add_own_part(kz_move_plan *plan, kz_plan *whole, const kz_own_stencil *own,
                         double crowd, kz_error *error) {
    int index = plan->part_count++;
    kz_move_part *part = &plan->parts[index];
    part->slot = slot_of(whole, own->entry);
    const kz_jump_kernel *jump = &whole->jumps[part->slot];
    bool attracted = kz_is_attracted(jump);
    double jumping = jump->share * (attracted ? kz_places_table(jump)[KZ_FAR_SHARE] : 1);
    return kz_hop_tables_make(&plan->tables[index], part, own->weights, own->reach_rows, jumping,
                              attracted, crowd, error);
}

static bool add_parts(kz_move_plan *plan, kz_plan *whole, const kz_kernels *kernels, double crowd,
                      double shares[KZ_MOVE_PARTS], kz_error *error) {
    double others = 0;
    for (int i = 0; i < kernels->count; i++) {
        const kz_own_stencil *own = kz_plan_own_stencil(whole, i);
        if (!own) {
            others += kernels->entries[i].share;
        } else if (kernels->entries[i].share > LEAST_SHARE) {
            shares[plan->part_count] = kernels->entries[i].share;
            if (!add_own_part(plan, whole, own, crowd, error))
                return false;
        }
    }
    if (others <= LEAST_SHARE)
        return true;
    double jumping = 0;
    for (int i = 0; i < whole->jump_count; i++)
        jumping += kz_plan_own_stencil(whole, whole->entry_of_jump[i]) ? 0 : whole->jumps[i].share;
    int index = plan->part_count++;
    shares[index] = others;
    plan->parts[index].slot = -1;
    return kz_hop_tables_make(&plan->tables[index], &plan->parts[index], whole->weights,
                              whole->reach_rows, jumping, false, crowd, error);
}

bool kz_move_plan_make(kz_move_plan *plan, kz_plan *whole, const kz_kernels *kernels,
                       const kz_world *world, bool wrap, double crowd, kz_error *error) {
    double shares[KZ_MOVE_PARTS] = {0};
    if (!kz_plan_make_movement(whole, kernels, world, wrap, crowd, error) ||
        !add_parts(plan, whole, kernels, crowd, shares, error))
        return false;
    while (whole->own_count > 0)
        free(whole->own[--whole->own_count].weights);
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
    for (int i = 0; i < plan->part_count; i++)
        free(plan->tables[i].block);
    plan->part_count = 0;
}
