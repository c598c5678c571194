/* A stencil of movers as the move pass reads it: groups of hops, and alias tables for the movers
 * that a cell's groups leave over. */
#pragma once

#include "base/error.h"
#include "kernels/model/dispersal/move_pass.h"

/* One block of host memory, with no pointers in it: the groups, the columns, and their ties. */
typedef struct {
    void *block;
    size_t bytes, column_count;
} kz_hop_tables;

/* `weights` are laid out as in a plan, and `jumping` is in the same unit. A crowded cell holds
 * about `crowd`. Sets the part's `jumping` and all that describes its stencil, but for the
 * pointers. */
bool kz_hop_tables_make(kz_hop_tables *tables, kz_move_part *part, const double *weights, int reach,
                        double jumping, bool attracted, double crowd, kz_error *error);

/* Points the part at a copy of the block. */
void kz_hop_tables_place(const kz_hop_tables *tables, const void *copy, kz_move_part *part);

/* The chance of `yes`, where the two weights are not both 0. */
static inline kz_chance kz_chance_of_odds(double yes, double no) {
    return (kz_chance){(float)(yes / (yes + no)), (float)(no / (yes + no))};
}
