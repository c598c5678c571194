/* Chooses how far the stencils of movers reach, by what the rest would cost as jumps. */
#pragma once

#include "dispersal/split.h"

/* Gives each entry whose near field depends on the land a stencil of its own, and returns the reach
 * of the others'. `crowd` is about how many a crowded cell holds. */
int kz_choose_move_reaches(kz_entry *entries, int count, double crowd);
