/* Finds where a history begins and ends, and gives each row its period. */
#pragma once

#include "study/forecast/input/loading.h"

/* Sets the periods, and sorts the rows. Rows before the first presence are left out. */
bool kz_origin_find(kz_loading *self);

/* The end of the rows' last whole period. It needs the spec, and the dates of at least one row.
 * Stray rows after the records' end are taken out. */
bool kz_choose_until(kz_loading *self, kz_date *until);
