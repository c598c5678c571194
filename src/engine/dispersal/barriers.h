/* What the passes need for one entry of dispersal or movement that has permeability. */
#pragma once

#include "dispersal/paths.h"
#include "dispersal/plan.h"
#include "engine/quantity_maps.h"
#include "kernels/model/dispersal/barrier_maps.h"

typedef struct kz_barriers {
    const kz_quantity *permeability; /* NULL where an entry needs none of this */
    kz_barrier_mapping mapping;      /* its permeability is that which the maps are of */
    bool mapped;
    uint64_t key;      /* of all that the maps follow from */
    void *own;         /* the memory for maps that it does not share; NULL until it needs any */
    kz_path_tree tree; /* on the back end; has no steps unless the entry has a stencil */
    kz_arena memory;   /* of those two */
} kz_barriers;

/* Of the back end's memory, for all entries of the plan. */
size_t kz_barriers_bytes(const kz_plan *plan, const kz_kernels *kernels);

/* Makes one for each entry, or none if no entry needs one. */
bool kz_barriers_open(kz_barriers **entries, const kz_plan *plan, const kz_kernels *kernels,
                      kz_quantity_maps *quantities, kz_error *error);

void kz_barriers_free(kz_barriers *entries);

/* The maps in the landscape's current step. NULL if nothing stops anyone in it, or if the entry
 * needs none. `entries` may be NULL. */
const kz_barrier_mapping *kz_barriers_now(kz_barriers *entries, int entry,
                                          kz_quantity_maps *quantities);
