#include "dispersal/plan.h"

#include "dispersal/move_reach.h"
#include "dispersal/near.h"
#include "dispersal/paths.h"
#include "dispersal/pyramid.h"
#include "dispersal/rings.h"
#include "dispersal/split.h"
#include "dispersal/tables.h"
#include "kernels/model/dispersal/jump_pyramid.h"
#include "scenario/quantity.h"
#include "world/routes/routes.h"

#include <stdlib.h>

static kz_stencil_reach near_reach(const kz_plan *plan, const kz_entry *entry) {
    return kz_near_reach(entry, plan->reach_rows, plan->reach_cols);
}

static bool in_stencil(const kz_plan *plan, const kz_entry *entry, kz_shift shift) {
    kz_stencil_reach reach = near_reach(plan, entry);
    return llabs(shift.rows) <= reach.rows && llabs(shift.cols) <= reach.cols;
}

/* `weights` have the reach of `stencil`. The entry's is the same, or 0. */
static bool add_weights(const kz_plan *plan, const kz_entry *entry, kz_offsets stencil,
                        double *weights, kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    kz_stencil_reach reach = near_reach(plan, entry);
    double *centre = weights + kz_offset_count(stencil) / 2;
    if (kz_is_radial(kernel))
        return kz_near_add(&entry->radial, reach.rows, reach.cols, kernel->share,
                           reach.rows || reach.cols ? weights : centre, error);
    double sum = kz_matrix_sum(kernel);
    for (size_t i = 0; i < kernel->weights.count; i++) {
        kz_shift shift = kz_offset_shift(kz_matrix_offsets(kernel), i);
        if (in_stencil(plan, entry, shift))
            centre[shift.rows * (2 * stencil.reach_cols + 1) + shift.cols] +=
                kernel->share * (kernel->weights.values[i] / sum);
    }
    return true;
}

static bool add_own_stencil(kz_plan *plan, const kz_entry *entry, int index, kz_error *error) {
    kz_offsets stencil = {0, entry->own_reach.rows, entry->own_reach.cols};
    kz_own_stencil *own = &plan->own[plan->own_count++];
    *own = (kz_own_stencil){index, stencil.reach_rows, stencil.reach_cols,
                            kz_allocate(kz_offset_count(stencil), sizeof(double), error)};
    return own->weights && add_weights(plan, entry, stencil, own->weights, error);
}

static bool add_even_weights(kz_plan *plan, const kz_entry *entry, kz_offsets stencil,
                             kz_error *error) {
    double *open = kz_allocate(kz_offset_count(stencil), sizeof *open, error);
    bool ok = open && add_weights(plan, entry, stencil, open, error);
    if (ok)
        kz_weigh_by_paths(open, stencil,
                          kz_quantity_in_month(&entry->kernel->permeability, 1).number);
    for (size_t i = 0; ok && i < kz_offset_count(stencil); i++)
        plan->weights[i] += open[i];
    free(open);
    return ok;
}

static bool add_near(kz_plan *plan, const kz_entry *entry, int index, kz_error *error) {
    if (entry->has_own_stencil)
        return add_own_stencil(plan, entry, index, error);
    kz_offsets stencil = {0, plan->reach_rows, plan->reach_cols};
    if (entry->even)
        return add_even_weights(plan, entry, stencil, error);
    return kz_only_jumps(entry->kernel) || add_weights(plan, entry, stencil, plan->weights, error);
}

/* Adds the `whole` matrix or the weights that the stencil leaves out, as shares of the whole. */
static double *add_matrix(const kz_plan *plan, const kz_entry *entry, bool whole,
                          kz_jump_kernel *jump, kz_offsets *offsets, kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    *offsets = kz_matrix_offsets(kernel);
    double *shares = kz_table_extend(&jump->lookups[KZ_KERNEL_LOOKUP], kernel->weights.count,
                                     &offsets->at, error);
    double sum = kz_matrix_sum(kernel);
    for (size_t i = 0; shares && i < kernel->weights.count; i++)
        if (whole || !in_stencil(plan, entry, kz_offset_shift(*offsets, i)))
            shares[i] = kernel->weights.values[i] / sum;
    return shares;
}

static bool matrix_jump(const kz_plan *plan, const kz_entry *entry, kz_jump_kernel *jump,
                        kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    jump->kind = KZ_JUMP_MATRIX;
    double *chances = add_matrix(plan, entry, kernel->attraction.given, jump, &jump->matrix, error);
    if (!chances)
        return false;
    kz_weights_to_chances(chances, kernel->weights.count);
    return !kernel->attraction.given || add_matrix(plan, entry, true, jump, &jump->near, error);
}

static bool radial_jump(const kz_plan *plan, const kz_entry *entry, bool wrap, kz_jump_kernel *jump,
                        kz_error *error) {
    const kz_kernel *kernel = entry->kernel;
    kz_stencil_reach reach = near_reach(plan, entry);
    double radius = kz_near_radius(&entry->radial, reach.rows, reach.cols);
    return kz_radial_jump(&entry->radial, kz_only_jumps(kernel) ? -1 : radius, jump, error) &&
           (!kernel->attraction.given ||
            kz_rings_add(&entry->radial, &plan->world->grid, wrap,
                         entry->has_own_stencil ? radius : INFINITY, jump, error));
}

static bool add_pyramid(const kz_plan *plan, const kz_entry *entry, bool wrap, kz_jump_kernel *jump,
                        kz_error *error) {
    kz_far_part far = {0};
    kz_stencil_reach reach = entry->own_reach;
    if (entry->has_own_stencil && jump->kind == KZ_JUMP_RADIAL) {
        far.radius = kz_near_radius(&entry->radial, reach.rows, reach.cols);
        far.share = kz_distance_beyond(&entry->radial.distance, far.radius);
    } else if (entry->has_own_stencil) {
        kz_offsets offsets;
        double *chances = add_matrix(plan, entry, false, jump, &offsets, error);
        if (!chances)
            return false;
        far.chances = offsets.at;
        far.share = kz_weights_to_chances(chances, entry->kernel->weights.count);
    }
    /* No draw reaches a smaller part of a radial kernel. */
    if (jump->kind == KZ_JUMP_RADIAL && far.share < KZ_LEAST_CHANCE)
        far.share = 0;
    return kz_pyramid_make(jump, &plan->world->grid, wrap, far, error);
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
    bool ok = kernel->kind == KZ_KERNEL_MATRIX ? matrix_jump(plan, entry, jump, error)
                                               : kernel->kind == KZ_KERNEL_UNIFORM ||
                                                     radial_jump(plan, entry, wrap, jump, error);
    return ok && (!kernel->attraction.given || add_pyramid(plan, entry, wrap, jump, error));
}

typedef struct {
    double output;
    const kz_plan *near; /* for a plan of FFT dispersal, which takes its reaches from this one */
    bool of_movers;
} plan_options;

/* The others keep the reach that they have in the plan `near`. */
static void transform_one_entry(const kz_plan *near, kz_entry *entries, int count) {
    for (int i = 0; i < count; i++) {
        kz_entry *entry = &entries[i];
        if (!entry->has_own_stencil)
            entry->own_reach = (kz_stencil_reach){near->reach_rows, near->reach_cols};
        entry->transformed = i == near->blocking.entry;
        entry->has_own_stencil = !entry->transformed && !kz_only_jumps(entry->kernel);
    }
}

static void choose_reaches(kz_plan *plan, kz_entry *entries, int count, bool wrap,
                           plan_options options) {
    const kz_plan *near = options.near;
    for (int i = 0; !options.of_movers && i < count; i++)
        entries[i].even = kz_has_even_permeability(entries[i].kernel);
    if (near) {
        plan->reach_rows = plan->reach_cols = near->blocking.reach;
        for (const kz_own_stencil *own = near->own; own < near->own + near->own_count; own++) {
            entries[own->entry].has_own_stencil = true;
            entries[own->entry].own_reach = (kz_stencil_reach){own->reach_rows, own->reach_cols};
        }
        if (near->blocking.barred)
            transform_one_entry(near, entries, count);
        return;
    }
    if (options.of_movers) {
        plan->reach_rows = plan->reach_cols =
            kz_choose_move_reaches(entries, count, options.output);
        return;
    }
    for (int i = 0; i < count; i++)
        kz_choose_own_stencil(&entries[i], plan->world, wrap, options.output);
    kz_split split = kz_choose_split(&plan->world->grid, entries, count, options.output);
    plan->reach_rows = split.reach_rows;
    plan->reach_cols = split.reach_cols;
    plan->blocking = split.blocking;
}

static bool make(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                 plan_options options, kz_error *error) {
    *plan = (kz_plan){.world = world};
    kz_entry *entries = kz_allocate((size_t)kernels->count, sizeof *entries, error);
    bool ok = entries != NULL;
    for (int i = 0; ok && i < kernels->count; i++)
        ok = kz_measure_entry(&entries[i], &kernels->entries[i], world, error);
    if (ok) {
        choose_reaches(plan, entries, kernels->count, wrap, options);
        kz_offsets stencil = {0, plan->reach_rows, plan->reach_cols};
        plan->weights = kz_allocate(kz_offset_count(stencil), sizeof(double), error);
        ok = plan->weights != NULL;
    }
    if (ok && kernels->count == 0)
        plan->weights[0] = 1;
    for (int i = 0; ok && i < kernels->count; i++)
        if (!options.near || !kernels->entries[i].attraction.given)
            ok = add_near(plan, &entries[i], i, error) &&
                 add_jump(plan, &entries[i], i, wrap, error);
    free(entries);
    if (!ok)
        kz_plan_free(plan);
    return ok;
}

bool kz_plan_make_dispersal(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                            bool wrap, double output, kz_error *error) {
    return make(plan, kernels, world, wrap, (plan_options){.output = output}, error);
}

bool kz_plan_make_movement(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                           bool wrap, double crowd, kz_error *error) {
    return make(plan, kernels, world, wrap, (plan_options){crowd, .of_movers = true}, error);
}

bool kz_plan_make_fft(kz_plan *plan, const kz_kernels *kernels, const kz_plan *near, bool wrap,
                      kz_error *error) {
    return make(plan, kernels, near->world, wrap, (plan_options){.near = near}, error);
}

void kz_plan_free(kz_plan *plan) {
    if (!plan)
        return;
    free(plan->weights);
    for (int i = 0; i < plan->own_count; i++)
        free(plan->own[i].weights);
    for (int i = 0; i < plan->jump_count; i++) {
        const kz_jump_kernel *jump = &plan->jumps[i];
        free((void *)kz_kernel_table(jump));
        if (!kz_follows_routes(jump))
            free((void *)kz_places_table(jump));
    }
    *plan = (kz_plan){0};
}

const kz_own_stencil *kz_plan_own_stencil(const kz_plan *plan, int entry) {
    for (int i = 0; i < plan->own_count; i++)
        if (plan->own[i].entry == entry)
            return &plan->own[i];
    return NULL;
}

double kz_plan_plain_jump_share(const kz_plan *plan) {
    double share = 0;
    for (int i = 0; i < plan->jump_count; i++)
        if (!kz_is_attracted(&plan->jumps[i]) && !kz_plan_own_stencil(plan, plan->entry_of_jump[i]))
            share += plan->jumps[i].share;
    return share;
}
