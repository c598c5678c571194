#include "dispersal/barrier_reach.h"

#include "kernels/model/dispersal/path_tree.h"
#include "scenario/quantity.h"

#include <stdlib.h>

enum { SAMPLES = 128, REACHES = KZ_MAX_PATH_REACH + 1 };

static bool has_seasons(const kz_quantity *quantity) {
    for (int i = 0; i < quantity->factor_count; i++)
        if (quantity->factors[i].idle_months)
            return true;
    return false;
}

bool kz_is_one_number(const kz_quantity *permeability) {
    return !has_seasons(permeability) && !kz_has_layer(permeability);
}

bool kz_has_even_permeability(const kz_kernel *kernel) {
    return kernel->permeability.given && kz_is_one_number(&kernel->permeability) &&
           !kernel->attraction.given && !kz_only_jumps(kernel);
}

/* How far along its row a cell's nearest barrier is. A cell that no one can enter needs no tree,
 * and counts as far from any. */
static int distance_to_barrier(const kz_product *product, const float *const *maps,
                               const kz_grid *grid, int row, int col) {
    int west = col < REACHES ? 0 : col - REACHES + 1;
    int end = col + REACHES < grid->cols ? col + REACHES : grid->cols;
    double values[2 * REACHES];
    kz_product_values(product, maps, (size_t)row * grid->cols + west, (size_t)(end - west), values);
    int nearest = REACHES;
    for (int at = west; at < end && values[col - west] > 0; at++)
        if (values[at - west] < 1 - 1e-13 && abs(at - col) < nearest)
            nearest = abs(at - col);
    return nearest;
}

/* About what share of the cells need the tree at each reach. All, if that changes with time. */
static void estimate_flagged(const kz_quantity *permeability, const kz_world *world,
                             double flagged[REACHES]) {
    kz_product product = kz_quantity_in_month(permeability, 1);
    const float *maps[KZ_MAX_FACTORS];
    bool known = !has_seasons(permeability);
    for (int i = 0; i < product.term_count; i++) {
        const kz_layer *layer = &world->layers[product.terms[i].layer];
        maps[i] = layer->values;
        known &= layer->values && !layer->timeline;
    }
    /* A row misses about a third of the barriers that a square has, and the samples a thin line. */
    for (int reach = 0; reach < REACHES; reach++)
        flagged[reach] = known ? 0.02 : 1;
    for (int i = 0; known && i < SAMPLES; i++) {
        const kz_grid *grid = &world->grid;
        int row = (int)((i + 0.5) / SAMPLES * grid->rows);
        int col = (int)(fmod(i * 0.6180339887, 1) * grid->cols);
        for (int reach = distance_to_barrier(&product, maps, grid, row, col); reach < REACHES;
             reach++)
            flagged[reach] = fmin(flagged[reach] + 1.5 / SAMPLES, 1);
    }
}

/* A tree's nodes grow with the cube of its reach. A GPU has short trees unrolled. */
static double tree_cost(int rows, int cols) {
    double nodes = KZ_QUADRANTS * (rows + 1.0) * (cols + 1) * (1 + 0.2 * (rows + cols));
    bool is_short = rows < KZ_SHORT_PATH_SIDE && cols < KZ_SHORT_PATH_SIDE;
    return nodes * (is_short ? KZ_SHORT_PATH_COST : KZ_PATH_COST);
}

double kz_choose_barrier_reach(kz_entry *entry, const kz_world *world, double output) {
    double flagged[REACHES];
    estimate_flagged(&entry->kernel->permeability, world, flagged);
    double least = INFINITY;
    kz_reach best = {0, 0};
    for (int rows = 0; rows < REACHES; rows++)
        for (int cols = 0; cols < REACHES; cols++) {
            entry->own_reach = (kz_reach){rows, cols};
            double share = kz_jump_share(entry, rows, cols);
            double cost = kz_stencil_cost(rows, cols) +
                          flagged[rows > cols ? rows : cols] * tree_cost(rows, cols) +
                          (share > 0 ? KZ_JUMP_COUNT_COST : 0) +
                          KZ_BARRIER_JUMP_COST * output * share;
            if (cost < least) {
                least = cost;
                best = entry->own_reach;
            }
        }
    entry->own_reach = best;
    return least;
}
