/* The top-level population's cells as a list, at a cost that follows the invasion and not the map.
 * These wait for the back end. */
#pragma once

#include "engine/run.h"

/* Cells count row by row from the north-west, and come in that order. */
typedef bool kz_cell_visitor(void *self, size_t cell, uint32_t count, kz_error *error);

/* Each cell with anyone of those stages, which have a bit each. */
bool kz_each_occupied_cell(kz_run *run, uint32_t stages, kz_cell_visitor *visit, void *self,
                           kz_error *error);

/* Each cell in which this step's surveys have found anyone. Call it before the step is measured. */
bool kz_each_found_cell(kz_run *run, kz_cell_visitor *visit, void *self, kz_error *error);
