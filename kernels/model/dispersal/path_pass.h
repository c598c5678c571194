/* The pass that adds one entry's propagule pressure in the cells near a barrier. It follows a pass
 * of the entry's plain stencil, which has omitted those cells. */
#pragma once

#include "kernels/model/dispersal/barrier_maps.h"
#include "kernels/model/dispersal/path_tree.h"
#include "kernels/model/population/produce.h"

typedef struct kz_path_pass {
    kz_shape shape;
    kz_parents parents;
    kz_field permeability;
    const float *attraction; /* optional: multiplies each cell's sum */
    kz_barrier_maps maps;
    const uint8_t *live;
    float *pressure;
    uint8_t *pressure_tiles; /* flags those that get any */
    kz_path_tree tree;
} kz_path_pass;

/* For lanes that may be off the map. No path between two cells on it leaves it, so any value will
 * do there. */
KZ_RULE void kz_load_permeability_near(kz_field permeability, const kz_shape *shape, int row,
                                       int col, float values[KZ_LANES]) {
    int end = shape->wrap ? shape->cols : shape->pitch;
    if (row >= 0 && row < shape->rows && col >= 0 && col + KZ_LANES <= end) {
        kz_load_field(permeability, kz_cell(shape, row, col), values);
        return;
    }
    KZ_EACH_LANE (lane)
        values[lane] = 0.0F;
    if (shape->wrap)
        KZ_EACH_LANE (lane)
            values[lane] = kz_field_at(permeability, kz_cell(shape, kz_wrapped(row, shape->rows),
                                                             kz_wrapped(col + lane, shape->cols)));
}

KZ_RULE bool kz_has_live_neighbour(const kz_path_pass *pass, kz_tile tile) {
    bool any = false;
    for (int neighbour = 0; neighbour < 9; neighbour++)
        any |= kz_neighbour_flagged(pass->live, &pass->shape, tile, neighbour);
    return any;
}
