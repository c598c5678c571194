/* From records to the number counted in each cell. */
#pragma once

#include "io/records/records.h"

/* `records` are on the grid, and get reordered. Those of one place and date add up, the dates of a
 * place are averaged, and the places of a cell add up. A cell with a presence that has no count
 * gets KZ_UNCOUNTED; those without records are left as they are. */
#define KZ_UNCOUNTED UINT32_MAX
void kz_count_records(kz_record *records, size_t count, const kz_grid *grid, uint32_t *counts);
