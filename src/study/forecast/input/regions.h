/* The regions of a history, from a layer of codes or names. */
#pragma once

#include "study/forecast/input/loading.h"

/* Gives each cell its region, and puts the others outside. Does nothing without `regions`. */
bool kz_regions_read(kz_loading *self);

/* Once it is known which cells are inside: numbers the regions that are left, and moves each row
 * to a cell of its region that is inside. */
bool kz_regions_finish(kz_loading *self);
