/* The regions of a history, from a layer of codes or names. */
#pragma once

#include "study/forecast/input/loading.h"

/* Gives each cell its region, and puts the others outside. Does nothing without `regions`. */
bool kz_regions_read(kz_loading *self);

/* Each record's x is its region. Regions without a name take theirs from the table, if it has any.
 * Codes from 0 down that the table does not list are put outside. */
bool kz_regions_read_table(kz_loading *self, kz_records_spec spec, kz_records *records);

/* Once it is known which cells are inside: numbers the regions that are left, and moves each row
 * to a cell of its region that is inside. */
bool kz_regions_finish(kz_loading *self);
