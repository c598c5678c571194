/* Splits a stage's movement into the parts of the move pass. */
#pragma once

#include "dispersal/hop_tables.h"
#include "dispersal/plan.h"

/* In host memory. */
typedef struct {
    kz_chance leaving;
    int part_count;
    kz_move_part parts[KZ_MOVE_PARTS]; /* a slot counts the jumps of the plan of all entries */
    kz_hop_tables tables[KZ_MOVE_PARTS];
} kz_move_plan;

/* `crowd` is about how many a crowded cell holds. Also makes `whole`, which has the jumps, and no
 * stencils of single entries. Both start zeroed, and must be freed also after a failure. */
bool kz_move_plan_make(kz_move_plan *plan, kz_plan *whole, const kz_kernels *kernels,
                       const kz_world *world, bool wrap, double crowd, kz_error *error);

void kz_move_plan_free(kz_move_plan *plan);
