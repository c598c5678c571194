/* Chooses how far the stencil of an entry with permeability reaches. */
#pragma once

#include "dispersal/split.h"

/* Whether it is the same in every cell and step. */
bool kz_is_one_number(const kz_quantity *permeability);

/* Whether such a number is all that keeps the entry from the plain stencil. */
bool kz_has_even_permeability(const kz_kernel *kernel);

/* Sets the entry's own reach. Gives the cost for a cell, with that of its jumps. */
double kz_choose_barrier_reach(kz_entry *entry, const kz_world *world, double output);
