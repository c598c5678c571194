/* FFT dispersal knows no barriers, so it can carry only the output of the cells that have none
 * within its reach. */
#pragma once

#include "kernels/model/dispersal/barrier_maps.h"
#include "kernels/model/population/produce.h"

typedef struct {
    kz_parents parents;
    const uint8_t *clearance;
    int reach;
    bool open; /* selects those cells, or else the others */
    float *output;
} kz_source_selection;

/* The clearance that leaves a reach open around every cell of a block. */
KZ_SHARED int kz_clearance_for(int reach) {
    return kz_parts_of(reach, KZ_BLOCK_SIDE) + 1;
}

KZ_RULE void kz_select_sources(const kz_source_selection *selection, const kz_shape *shape, int row,
                               int col) {
    size_t cell = kz_cell(shape, row, col);
    const uint8_t *clearance = selection->clearance + kz_part_at(shape, KZ_BLOCK_SIDE, row, col);
    int needed = kz_clearance_for(selection->reach);
    float output[KZ_LANES];
    kz_load_output(&selection->parents, cell, output);
    KZ_EACH_LANE (lane)
        if ((clearance[lane / KZ_BLOCK_SIDE] >= needed) != selection->open)
            output[lane] = 0.0F;
    kz_store_floats(selection->output, cell, output);
}
