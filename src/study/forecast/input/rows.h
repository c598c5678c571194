/* Reads the rows of a history, from a table or from a layer of first years. */
#pragma once

#include "study/forecast/input/loading.h"

/* Leaves their periods to be found. It may put cells outside. */
bool kz_rows_read(kz_loading *self);

/* Those that have dates and lie on the grid. Of rows after `until`, no result is read. */
bool kz_dated_points_read(const kz_loading *self, kz_records_spec spec, kz_records *records);

size_t kz_cell_of_record(const kz_grid *grid, const kz_record *record);

/* Once the rows have periods: with `grid.land`, brings in the cells at sea that have a presence by
 * the origin, and drops the rows of the others. */
void kz_rows_unmask(kz_loading *self);
