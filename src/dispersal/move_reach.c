#include "dispersal/move_reach.h"

#include "world/routes/routes.h"

/* In instructions for a cell: a jump, a stencil beyond the eight neighbours, and each cell of its
 * reach. */
enum { JUMP = 500, WIDE_STENCIL = 200, CELL_OF_REACH = 4 };

/* Under attraction every hop is weighed, and a jump is proposed many times over where the
 * attraction is low. */
enum { WEIGHED_HOP = 4, ATTRACTED_JUMP = 150 * JUMP };

static bool has_near_field(const kz_kernel *kernel) {
    return kernel->kind != KZ_KERNEL_UNIFORM && !kz_has_routes(kernel);
}

/* A stencil costs movers little, so it holds all of a matrix that it can. */
static int least_reach(const kz_kernel *kernel) {
    if (kernel->kind != KZ_KERNEL_MATRIX)
        return 1;
    int side =
        kernel->weight_rows > kernel->weight_cols ? kernel->weight_rows : kernel->weight_cols;
    return side / 2 < KZ_MAX_REACH ? side / 2 : KZ_MAX_REACH;
}

/* For the entries that have no stencil of their own yet. */
static int choose_reach(const kz_entry *entries, int count, double crowd, bool attracted) {
    double cost = crowd * (attracted ? ATTRACTED_JUMP : JUMP);
    double costs[KZ_MAX_REACH + 1] = {0};
    int reach = 1;
    for (const kz_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->has_own_stencil || !has_near_field(entry->kernel))
            continue;
        for (int cells = 1; cells <= KZ_MAX_REACH; cells++)
            costs[cells] += cost * entry->kernel->share * entry->jumping[cells][cells];
        reach = least_reach(entry->kernel) > reach ? least_reach(entry->kernel) : reach;
    }
    for (int cells = reach; cells <= KZ_MAX_REACH; cells++) {
        costs[cells] += WIDE_STENCIL * (cells > 1) + CELL_OF_REACH * cells;
        costs[cells] += attracted ? WEIGHED_HOP * (2.0 * cells + 1) * (2 * cells + 1) : 0;
        reach = costs[cells] < costs[reach] ? cells : reach;
    }
    return reach;
}

int kz_choose_move_reaches(kz_entry *entries, int count, double crowd) {
    for (kz_entry *entry = entries; entry < entries + count; entry++) {
        const kz_kernel *kernel = entry->kernel;
        if (!has_near_field(kernel) || !(kernel->permeability.given || kernel->attraction.given))
            continue;
        int reach = choose_reach(entry, 1, crowd, kernel->attraction.given);
        entry->own_reach = (kz_stencil_reach){reach, reach};
        entry->has_own_stencil = true;
    }
    return choose_reach(entries, count, crowd, false);
}
