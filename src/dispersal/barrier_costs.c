#include "dispersal/barrier_costs.h"

#include "dispersal/costs.h"
#include "kernels/model/dispersal/jump_pass.h"
#include "scenario/quantity.h"
#include "world/changes.h"

#include <stdlib.h>

enum { SAMPLES = 128, REACHES = KZ_MAX_PATH_REACH + 1 };

bool kz_is_one_number(const kz_quantity *permeability) {
    return !kz_changes_with_time(permeability, NULL) && !kz_has_layer(permeability);
}

/* How far along its row a cell's nearest barrier is. A cell that no one can enter needs no tree,
 * and counts as far from any. */
static int distance_to_barrier(const kz_product *product, const float *const *maps,
                               const kz_grid *grid, int row, int col) {
    int west = col < REACHES ? 0 : col - REACHES + 1;
    int end = col + REACHES < grid->cols ? col + REACHES : grid->cols;
    double values[2 * REACHES];
    for (int i = 0; i < 2 * REACHES; i++)
        values[i] = product->number;
    for (int i = 0; i < product->term_count; i++)
        kz_multiply_by_term(&product->terms[i], maps[i] + (size_t)row * grid->cols + west,
                            (size_t)(end - west), values);
    int nearest = REACHES;
    for (int at = west; at < end && values[col - west] > 0; at++)
        if (values[at - west] < 1 - 1e-13 && abs(at - col) < nearest)
            nearest = abs(at - col);
    return nearest;
}

/* A permeability that changes with time is taken to flag every cell. */
kz_flagged_shares kz_estimate_flagged(const kz_quantity *permeability, const kz_world *world) {
    kz_flagged_shares flagged;
    kz_product product = kz_quantity_in_month(permeability, 1);
    const float *maps[KZ_MAX_FACTORS];
    bool known = !kz_changes_with_time(permeability, world);
    for (int i = 0; i < product.term_count; i++) {
        const kz_layer *layer = &world->layers[product.terms[i].layer];
        maps[i] = layer->values;
        known &= layer->values != NULL;
    }
    /* A row misses about a third of the barriers that a square has, and the samples a thin line. */
    for (int reach = 0; reach < REACHES; reach++)
        flagged.at[reach] = known ? 0.02 : 1;
    for (int i = 0; known && i < SAMPLES; i++) {
        const kz_grid *grid = &world->grid;
        int row = (int)((i + 0.5) / SAMPLES * grid->rows);
        int col = (int)(fmod(i * 0.6180339887, 1) * grid->cols);
        for (int reach = distance_to_barrier(&product, maps, grid, row, col); reach < REACHES;
             reach++)
            flagged.at[reach] = fmin(flagged.at[reach] + 1.5 / SAMPLES, 1);
    }
    return flagged;
}

/* A tree's nodes grow with the cube of its reach. A GPU has short trees unrolled. */
double kz_barrier_stencil_cost(const kz_flagged_shares *flagged, int reach_rows, int reach_cols) {
    int reach = reach_rows > reach_cols ? reach_rows : reach_cols;
    double nodes = KZ_QUADRANTS * (reach_rows + 1.0) * (reach_cols + 1) *
                   (1 + 0.2 * (reach_rows + reach_cols));
    return kz_stencil_cost(reach_rows, reach_cols) +
           flagged->at[reach] * nodes *
               (reach < KZ_SHORT_PATH_SIDE ? KZ_SHORT_PATH_COST : KZ_PATH_COST);
}

/* Unless jumps are rare, each row of a tile draws its own, and few of a GPU's lanes have one. */
double kz_barrier_jumps_cost(double jumps) {
    bool rare = jumps * KZ_GROUP_ROWS * KZ_TILE_COLS <= KZ_RARE_COSTLY_JUMPS;
    return KZ_JUMP_COUNT_COST + KZ_BARRIER_JUMP_COST * jumps + (rare ? 0 : KZ_JUMP_COST);
}
