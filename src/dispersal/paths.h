/* The paths of a stencil's offsets, for an entry with permeability. */
#pragma once

#include "base/error.h"
#include "kernels/model/dispersal/jump_table.h"
#include "kernels/model/dispersal/path_tree.h"

/* `weights` are the shares sent to each offset, north first. The tree is in host memory. */
bool kz_path_tree_make(kz_path_tree *tree, const double *weights, kz_offsets offsets,
                       kz_error *error);
void kz_path_tree_free(kz_path_tree *tree);

/* The most that a tree of this reach can have. */
size_t kz_most_path_tree_bytes(int reach_rows, int reach_cols);

/* Multiplies each weight by the chance of its path, where every cell has the same permeability. */
void kz_weigh_by_paths(double *weights, kz_offsets offsets, double permeability);
