#include "dispersal/plan.h"

#include "dispersal/near.h"
#include "dispersal/pyramid.h"
#include "dispersal/rings.h"
#include "dispersal/split.h"
#include "dispersal/tables.h"
#include "world/routes/routes.h"

#include <stdlib.h>

static bool in_stencil(const kz_plan *plan, const kz_kernel *kernel, kz_shift shift) {
    return !kz_only_jumps(kernel) && llabs(shift.rows) <= kz_own_reach(kernel, plan->reach_rows) &&
           llabs(shift.cols) <= kz_own_reach(kernel, plan->reach_cols);
}

static bool add_near(kz_plan *plan, const kz_entry *entry, kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    if (kz_only_jumps(kernel))
        return true;
    if (kz_is_radial(kernel) && kernel->permeability.given) {
        kz_offsets stencil = {0, plan->reach_rows, plan->reach_cols};
        return kz_near_add(&entry->radial, 0, 0, kernel->share,
                           plan->weights + kz_offset_count(stencil) / 2, error);
    }
    if (kz_is_radial(kernel))
        return kz_near_add(&entry->radial, plan->reach_rows, plan->reach_cols, kernel->share,
                           plan->weights, error);
    double sum = kz_matrix_sum(kernel);
    for (size_t i = 0; i < kernel->weights.count; i++) {
        kz_shift shift = kz_offset_shift(kz_matrix_offsets(kernel), i);
        if (in_stencil(plan, kernel, shift))
            plan->weights[(shift.rows + plan->reach_rows) * (2 * plan->reach_cols + 1) +
                          shift.cols + plan->reach_cols] +=
                kernel->share * (kernel->weights.values[i] / sum);
    }
    return true;
}

/* Adds the weights that the stencil leaves out, as shares of the whole matrix. */
static double *add_matrix(const kz_plan *plan, const kz_kernel *kernel, kz_jump_kernel *jump,
                          kz_offsets *offsets, kz_error *error) {
    *offsets = kz_matrix_offsets(kernel);
    double *shares = kz_table_extend(&jump->lookups[KZ_KERNEL_LOOKUP], kernel->weights.count,
                                     &offsets->at, error);
    double sum = kz_matrix_sum(kernel);
    for (size_t i = 0; shares && i < kernel->weights.count; i++)
        if (!in_stencil(plan, kernel, kz_offset_shift(*offsets, i)))
            shares[i] = kernel->weights.values[i] / sum;
    return shares;
}

static bool matrix_jump(const kz_plan *plan, const kz_kernel *kernel, kz_jump_kernel *jump,
                        kz_error *error) {
    jump->kind = KZ_JUMP_MATRIX;
    double *chances = add_matrix(plan, kernel, jump, &jump->matrix, error);
    if (!chances)
        return false;
    kz_weights_to_chances(chances, kernel->weights.count);
    return !kernel->attraction.given || add_matrix(plan, kernel, jump, &jump->near, error);
}

static bool radial_jump(const kz_plan *plan, const kz_entry *entry, bool wrap, kz_jump_kernel *jump,
                        kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    double radius = kz_near_radius(&entry->radial, kz_own_reach(kernel, plan->reach_rows),
                                   kz_own_reach(kernel, plan->reach_cols));
    return kz_radial_jump(&entry->radial, kz_only_jumps(kernel) ? -1 : radius, jump, error) &&
           (!kernel->attraction.given ||
            kz_rings_add(&entry->radial, &plan->world->grid, wrap, jump, error));
}

static bool route_jump(const kz_plan *plan, const kz_entry *entry, kz_jump_kernel *jump,
                       kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    jump->kind = kernel->links.file ? KZ_JUMP_LINKS : KZ_JUMP_NETWORK;
    return kz_routes_find(plan->world, kernel, &jump->lookups[KZ_PLACES_LOOKUP], error) &&
           (kernel->links.file ||
            kz_radial_distances(&entry->radial, -1, INFINITY, &jump->lookups[KZ_KERNEL_LOOKUP],
                                &jump->distance, error));
}

static bool add_jump(kz_plan *plan, const kz_entry *entry, int index, bool wrap, kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    double share = kz_jump_share(entry, plan->reach_rows, plan->reach_cols);
    if (share == 0)
        return true;
    plan->entry_of_jump[plan->jump_count] = index;
    kz_jump_kernel *jump = &plan->jumps[plan->jump_count++];
    *jump = (kz_jump_kernel){.share = share,
                             .permeability = kz_field_of(1, NULL),
                             .attraction = kz_field_of(1, NULL),
                             .kind = KZ_JUMP_UNIFORM};
    if (kz_has_routes(kernel))
        return route_jump(plan, entry, jump, error);
    if (kernel->attraction.given &&
        !kz_pyramid_make(&jump->lookups[KZ_PLACES_LOOKUP], &plan->world->grid, error))
        return false;
    if (kernel->kind == KZ_KERNEL_MATRIX)
        return matrix_jump(plan, kernel, jump, error);
    return kernel->kind == KZ_KERNEL_UNIFORM || radial_jump(plan, entry, wrap, jump, error);
}

/* A `reach` of 0 is chosen to suit the output. */
typedef struct {
    double output;
    bool allow_fft;
    int reach;
} plan_options;

static bool make(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                 plan_options options, kz_error *error) {
    *plan = (kz_plan){.reach_rows = options.reach, .reach_cols = options.reach, .world = world};
    kz_entry *entries = kz_allocate((size_t)kernels->count, sizeof *entries, error);
    bool ok = entries != NULL;
    for (int i = 0; ok && i < kernels->count; i++)
        ok = kz_measure_entry(&entries[i], &kernels->entries[i], world, error);
    if (ok) {
        if (!options.reach) {
            kz_split split = kz_choose_split(&world->grid, entries, kernels->count, options.output,
                                             options.allow_fft);
            plan->reach_rows = split.reach_rows;
            plan->reach_cols = split.reach_cols;
            plan->blocking = split.blocking;
        }
        kz_offsets stencil = {0, plan->reach_rows, plan->reach_cols};
        plan->weights = kz_allocate(kz_offset_count(stencil), sizeof(double), error);
        ok = plan->weights != NULL;
    }
    if (ok && kernels->count == 0)
        plan->weights[0] = 1;
    for (int i = 0; ok && i < kernels->count; i++)
        ok = add_near(plan, &entries[i], error) && add_jump(plan, &entries[i], i, wrap, error);
    free(entries);
    if (!ok)
        kz_plan_free(plan);
    return ok;
}

bool kz_plan_make(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                  double output, kz_error *error) {
    return make(plan, kernels, world, wrap, (plan_options){.output = output}, error);
}

bool kz_plan_make_dispersal(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                            bool wrap, double output, kz_error *error) {
    return make(plan, kernels, world, wrap, (plan_options){output, .allow_fft = true}, error);
}

bool kz_plan_make_fft(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                      int reach, kz_error *error) {
    return make(plan, kernels, world, wrap, (plan_options){.reach = reach}, error);
}

void kz_plan_free(kz_plan *plan) {
    if (!plan)
        return;
    free(plan->weights);
    for (int i = 0; i < plan->jump_count; i++) {
        const kz_jump_kernel *jump = &plan->jumps[i];
        free((void *)kz_kernel_table(jump));
        if (!kz_follows_routes(jump))
            free((void *)kz_places_table(jump));
    }
    *plan = (kz_plan){0};
}

bool kz_plan_sum_attraction(kz_plan *plan, const kz_kernels *kernels, const kz_landscape *landscape,
                            bool *changed, kz_error *error) {
    const kz_grid *grid = &plan->world->grid;
    *changed = false;
    for (int i = 0; i < plan->jump_count; i++) {
        const kz_kernel *kernel = &kernels->entries[plan->entry_of_jump[i]];
        if (!kernel->attraction.given)
            continue;
        kz_quantity_in_step reading = kz_landscape_read(landscape, &kernel->attraction);
        if (plan->attraction_summed && plan->map_versions[i] == reading.map_version)
            continue;
        float *map = kz_allocate(kz_grid_cells(grid), sizeof *map, error);
        if (!map)
            return false;
        if (reading.has_map)
            kz_landscape_map(landscape, &kernel->attraction, 0, grid->rows, map);
        for (size_t cell = 0; !reading.has_map && cell < kz_grid_cells(grid); cell++)
            map[cell] = 1;
        kz_pyramid_sum(&plan->jumps[i].lookups[KZ_PLACES_LOOKUP], grid, map);
        free(map);
        plan->map_versions[i] = reading.map_version;
        *changed = true;
    }
    plan->attraction_summed = true;
    return true;
}
